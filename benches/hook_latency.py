"""Times the hook as a whole process, with 500 lessons and every rule on, through a session of 2,000 calls."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import Any

Json = dict[str, Any]

LESSONS, CALLS, SESSIONS_PER_LESSON = 500, 2000, 3
RULES = "debug tighten plan change_approach compact replan stop suggest_loosening"
TEST_OUTPUT = "test cart::totals ... ok\n" * 60


def records(session: str, cwd: Path, number: int, call: Json, text: str) -> str:
    """A call and its result, as Claude Code logs them."""
    key = f"{session}_{number}"
    use = {"type": "tool_use", "id": f"toolu_{key}", **call}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": text}
    result["is_error"] = text.startswith("Exit code")
    usage = {
        "input_tokens": 400,
        "cache_read_input_tokens": 50_000,
        "output_tokens": 90,
    }
    reply = {"id": f"msg_{key}", "model": "claude-sonnet-4-5", "usage": usage}
    clock = f"2026-06-01T{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}Z"
    common = {"sessionId": session, "cwd": str(cwd), "timestamp": clock}
    messages: dict[str, Json] = {
        "assistant": {**reply, "content": [use]},
        "user": {"content": [result]},
    }
    return "".join(
        json.dumps(
            {
                **common,
                "type": role,
                "uuid": key + role,
                "message": {"role": role, **message},
            }
        )
        + "\n"
        for role, message in messages.items()
    )


def bash(command: str) -> Json:
    return {"name": "Bash", "input": {"command": command}}


def mistake(lesson: int) -> list[tuple[Json, str]]:
    return [
        (bash(f"tool{lesson} pack --brisk"), "Exit code 2\nunknown flag: --brisk"),
        (bash(f"tool{lesson} pack --swift"), "packed"),
    ]


def work(project: Path) -> Iterator[tuple[Json, str]]:
    for round_ in range(CALLS // 8):
        file = {"file_path": f"{project}/src/part{round_}.rs"}
        yield {"name": "Read", "input": file}, "fn main() {}\n" * 300
        yield bash(f"grep -rn total{round_} src | head -20"), "src/a.rs:1:total\n" * 20
        yield (
            {"name": "Edit", "input": {**file, "old_string": "a", "new_string": "b"}},
            "done",
        )
        yield (
            bash("cargo test --workspace"),
            f"Exit code 101\n{TEST_OUTPUT}test result: FAILED",
        )
        yield bash("cd api && cargo test 2>&1 | tail -60"), TEST_OUTPUT
        yield bash("git commit -qam \"$(cat <<'E'\nFix the total\nE\n)\""), ""
        yield from mistake(round_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of failstream")
    program = parser.parse_args().program.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        home, project, log = (
            Path(scratch),
            Path(scratch, "project"),
            Path(scratch, "live.jsonl"),
        )
        env = {"HOME": scratch, "FAILSTREAM_MANAGED_DIR": scratch}

        def run(*command: str | Path, text: str = "") -> tuple[float, str]:
            start = time.perf_counter()
            done = subprocess.run(
                command, env=env, input=text, capture_output=True, text=True, check=True
            )
            return (time.perf_counter() - start) * 1000, done.stdout

        for session in map(str, range(SESSIONS_PER_LESSON)):
            calls = (call for lesson in range(LESSONS) for call in mistake(lesson))
            lines = (records(session, project, n, *it) for n, it in enumerate(calls))
            (home / f"{session}.jsonl").write_text("".join(lines))
            run(program, "ingest", home / f"{session}.jsonl")
        proposals = json.loads(run(program, "proposals", "--format=json")[1])
        lessons = [it["id"] for it in proposals if it["as_hook"]]
        run(program, "accept", "--as=hook", *lessons)
        config = home / ".config/failstream/failstream.toml"
        config.parent.mkdir(parents=True)
        levels = "".join(f'{rule} = "warn"\n' for rule in RULES.split())
        config.write_text(f"[controller]\nbudget_usd = 20\n{levels}")

        hook = program.with_name("failstream-hook")
        times: dict[str, list[float]] = {}
        answers = 0
        for number, (call, text) in enumerate(work(project)):
            with log.open("a") as file:
                file.write(records("live", project, number, call, text))
            common = {
                "session_id": "live",
                "cwd": str(project),
                "transcript_path": str(log),
            }
            told = {
                "tool_name": call["name"],
                "tool_input": call["input"],
                "tool_use_id": f"toolu_live_{number}",
            }
            after = (
                ("PostToolUseFailure", "error")
                if text.startswith("Exit")
                else ("PostToolUse", "tool_response")
            )
            events: dict[str, Json] = {
                "PreToolUse": told,
                after[0]: {**told, after[1]: text},
                "PostToolBatch": {"tool_calls": [{**told, "tool_response": text}]},
            }
            for name, fields in events.items():
                payload = json.dumps({**common, "hook_event_name": name, **fields})
                took, answer = run(hook, "run", "--agent=claude-code", text=payload)
                times.setdefault(name, []).append(took)
                times.setdefault("every event", []).append(took)
                answers += bool(answer)
            if number % 10 == 0:
                payload = json.dumps(
                    {**common, "hook_event_name": "PreToolUse", **told}
                )
                took = run(program, "hook", "run", "--agent=claude-code", text=payload)[
                    0
                ]
                times.setdefault("failstream hook run", []).append(took)
                times.setdefault("empty Python script", []).append(
                    run(sys.executable, "-c", "")[0]
                )
        print(f"{len(lessons)} lessons, {CALLS} calls, {answers} answers")
        for name, runs in sorted(times.items()):
            print(
                f"{name:20} median {median(runs):5.1f} ms, 99th percentile {quantiles(runs, n=100)[98]:5.1f} ms"
            )


if __name__ == "__main__":
    main()
