"""Turns stored sessions back into the events that their client would have sent to the hook."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CALLS = """
    SELECT agent, session_id, project, native_id, thread_id, step, is_delegate, outcome, source_path, started_at, cwd, command
    FROM calls WHERE agent IN ('claude-code', 'codex') ORDER BY started_at, position
"""
# The client runs no hook after these.
NEVER_RAN = {"denied", "declined", "cancelled"}
CLIENT_TAGS = (
    "<bash-",
    "<local-command-",
    "<system-reminder",
    "<teammate-message",
    "<ide_",
)


class Store:
    """A new store, with a home of its own."""

    def __init__(self, program: Path, home: Path, logs: list[Path]) -> None:
        self.program, self.home = program.resolve(), home
        self.env = {"HOME": str(home), "FAILSTREAM_MANAGED_DIR": str(home)}
        self.run("ingest", *(str(it.resolve()) for it in logs))

    def run(self, *args: str) -> Any:
        command = [str(self.program), *args, "--format=json"]
        return json.loads(
            subprocess.check_output(command, env=self.env, stderr=subprocess.DEVNULL)
        )

    def sessions(self) -> dict[str, list[Json]]:
        """The calls of each, the earliest session first."""
        sessions = defaultdict(list)
        for call in self.run("sql", CALLS):
            sessions[call["session_id"]].append(call)
        return sessions

    def hook(self, agent: str, payload: Json) -> str:
        command = [
            str(self.program.with_name("failstream-hook")),
            "run",
            "--agent",
            agent,
        ]
        return subprocess.check_output(
            command, env=self.env, input=json.dumps(payload), text=True
        )


def read(path: str) -> Iterator[tuple[str, Json]]:
    with open(path, errors="replace") as file:
        for line in file:
            try:
                yield line, json.loads(line)
            except ValueError:
                continue


def words(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(it.get("text", "") for it in content or [] if isinstance(it, dict))


@dataclass
class Step:
    id: str
    calls: dict[str, Json] = field(default_factory=dict)

    def end(self) -> Json:
        return {
            "hook_event_name": "PostToolBatch",
            "tool_calls": list(self.calls.values()),
        }


def claude_code(calls: list[Json], log: Path) -> Iterator[Json]:
    """Also writes the replies to `log` as they come. A step ends with its last result, or with its reply if that ends later."""
    own = {call["native_id"]: call for call in calls}
    records = []
    for path in {call["source_path"] for call in calls}:
        clock = ""
        for _, outer in read(path):
            relayed = (
                outer.get("data", {}).get("message")
                if outer.get("type") == "progress"
                else None
            )
            record = relayed if isinstance(relayed, dict) else outer
            clock = max(clock, record.get("timestamp") or "")
            records.append((clock, path, outer, record))
    records.sort(key=lambda it: it[0])
    # A client may run a reply's first call before the reply has ended.
    unanswered: dict[str, set[str]] = defaultdict(set)
    for _, _, _, record in records:
        for block in blocks(record, "tool_use"):
            if block["id"] in own:
                unanswered[record["message"].get("id", block["id"])].add(block["id"])
    steps: dict[str, Step] = {}
    seen: set[str] = set()
    for _, path, outer, record in records:
        for block in blocks(record, "tool_use") + blocks(record, "tool_result"):
            native_id = block.get("id") or block["tool_use_id"]
            call = own.get(native_id)
            if (
                not call
                or call["source_path"] != path
                or native_id + block["type"] in seen
            ):
                continue
            seen.add(native_id + block["type"])
            delegate = (
                call["thread_id"].rsplit("/", 1)[-1] if call["is_delegate"] else ""
            )
            common = {"cwd": call["cwd"], "agent_id": delegate}
            step = steps.get(delegate)
            if block["type"] == "tool_use":
                step_id = record["message"].get("id", native_id)
                if step and step.id != step_id:
                    yield {**common, **steps.pop(delegate).end()}
                file = (
                    log.with_suffix("") / f"subagents/agent-{delegate}.jsonl"
                    if delegate
                    else log
                )
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("a") as out:
                    print(
                        json.dumps({"message": {**record["message"], "content": []}}),
                        file=out,
                    )
                told = {
                    "tool_name": block["name"],
                    "tool_input": block.get("input"),
                    "tool_use_id": native_id,
                }
                steps.setdefault(delegate, Step(step_id)).calls[native_id] = told
                yield {**common, "hook_event_name": "PreToolUse", **told}
            elif step and native_id in step.calls:
                told, text = step.calls[native_id], words(block.get("content"))
                told["tool_response"] = text
                if call["outcome"] not in NEVER_RAN and not text.startswith(
                    "<tool_use_error>"
                ):
                    yield {**common, **told, **ending(record, block, call)}
                unanswered[step.id].discard(native_id)
                if not unanswered[step.id]:
                    yield {**common, **steps.pop(delegate).end()}
        if not outer.get("isSidechain") and outer is record:
            yield from spoken(record)


def blocks(record: Json, kind: str) -> list[Json]:
    content = (
        record["message"].get("content")
        if isinstance(record.get("message"), dict)
        else None
    )
    return (
        [it for it in content if it.get("type") == kind]
        if isinstance(content, list)
        else []
    )


def ending(record: Json, block: Json, call: Json) -> Json:
    if block.get("is_error"):
        failure = {
            "error": words(block.get("content")),
            "is_interrupt": call["outcome"] == "interrupted",
        }
        return {"hook_event_name": "PostToolUseFailure", **failure}
    result = record.get("toolUseResult")
    is_command = isinstance(result, dict) and "stdout" in result
    return {
        "hook_event_name": "PostToolUse",
        **({"tool_response": result} if is_command else {}),
    }


def spoken(record: Json) -> Iterator[Json]:
    if record.get("subtype") == "compact_boundary":
        yield {"hook_event_name": "SessionStart", "source": "compact"}
    elif record.get("attachment", {}).get("type") == "queued_command":
        yield {
            "hook_event_name": "UserPromptSubmit",
            "prompt": words(record["attachment"].get("prompt")),
        }
    elif record.get("type") == "user" and not blocks(record, "tool_result"):
        texts = [it["text"] for it in blocks(record, "text")] or [
            words(record["message"].get("content"))
        ]
        if not (
            record.get("isMeta")
            or record.get("isCompactSummary")
            or texts[-1].lstrip().startswith(CLIENT_TAGS)
        ):
            yield {"hook_event_name": "UserPromptSubmit", "prompt": texts[-1]}


def codex(calls: list[Json], log: Path) -> Iterator[Json]:
    """Also copies each rollout to a file beside `log`, line by line."""
    own = {call["native_id"]: call for call in calls}
    for number, (path, first) in enumerate(
        {it["source_path"]: it for it in reversed(calls)}.items()
    ):
        copy = log.with_suffix(f".{number}.jsonl")
        delegate = first["thread_id"] if first["is_delegate"] else ""
        common = {
            "cwd": first["cwd"],
            "agent_id": delegate,
            "transcript_path": str(copy),
        }
        prompt = {**common, "hook_event_name": "UserPromptSubmit"}
        for line, record in read(path):
            item = record.get("payload") or {}
            kind, call = item.get("type", ""), own.get(item.get("call_id"))
            told = (
                {"tool_name": "Bash", "tool_input": {"command": call["command"]}}
                if call and call["command"]
                else None
            )
            if (
                kind == "user_message"
                or item.get("item", {}).get("type") == "UserMessage"
            ):
                yield prompt
            elif told and kind.endswith("_output"):
                text = words(item.get("output")).partition("Output:\n")[2]
                yield {
                    **common,
                    **told,
                    "hook_event_name": "PostToolUse",
                    "tool_use_id": item["call_id"],
                    "tool_response": text,
                }
            with copy.open("a") as out:
                out.write(line)
            if told and kind.endswith("_call"):
                yield {
                    **common,
                    **told,
                    "hook_event_name": "PreToolUse",
                    "tool_use_id": item["call_id"],
                }
        yield prompt


def events(calls: list[Json], folder: Path) -> Iterator[Json]:
    session_id = calls[0]["session_id"]
    log = folder / f"{session_id}.jsonl"
    for event in (codex if calls[0]["agent"] == "codex" else claude_code)(calls, log):
        yield {
            "session_id": session_id,
            "transcript_path": str(log),
            "cwd": calls[0]["cwd"],
            **event,
        }
