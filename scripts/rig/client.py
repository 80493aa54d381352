"""Runs one session of the real Claude Code, and reads what it decided."""

import json
import subprocess
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from meter import Meter
from model import Call, Json, serve
from scratch import API_KEY, HOME, PROJECT, STUBS

PACKAGES = Path("/opt/clients/node_modules/@anthropic-ai")
BINARY = next(PACKAGES.glob("claude-code-linux-*/claude"))
VERSION: str = json.loads((PACKAGES / "claude-code/package.json").read_text())[
    "version"
]
SESSION_SECONDS = 120
ENVIRONMENT = {
    "HOME": str(HOME),
    "USER": "user",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "PATH": f"{STUBS}:/usr/bin:/bin",
    "ANTHROPIC_API_KEY": API_KEY,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "ENABLE_TOOL_SEARCH": "false",
}
OPTIONS = "-p --verbose --input-format stream-json --output-format stream-json --permission-prompt-tool stdio"


def run_session(
    calls: Sequence[Call],
    approves: Callable[[Json], bool],
    options: Sequence[str] = (),
    meter: Meter | None = None,
    requests: list[Json] | None = None,
    wrapper: Sequence[str] = (),
) -> list[Json]:
    """Gives the session's events. `approves` plays the person, and sees the input of each call that asks."""
    events: list[Json] = []
    with (
        serve(calls, meter, requests) as url,
        subprocess.Popen(
            [*wrapper, str(BINARY), *OPTIONS.split(), *options],
            cwd=PROJECT,
            env={**ENVIRONMENT, "ANTHROPIC_BASE_URL": url},
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as child,
    ):
        assert child.stdin and child.stdout
        timer = threading.Timer(SESSION_SECONDS, child.kill)
        timer.daemon = True
        timer.start()
        prompt = {"type": "user", "message": {"role": "user", "content": "Go."}}
        print(json.dumps(prompt), file=child.stdin, flush=True)
        for event in map(json.loads, child.stdout):
            events.append(event)
            if event["type"] == "control_request":
                tool_input = event["request"]["input"]
                approval = {"behavior": "allow", "updatedInput": tool_input}
                answer = (
                    approval
                    if approves(tool_input)
                    else {"behavior": "deny", "message": "not now"}
                )
                response = {
                    "subtype": "success",
                    "request_id": event["request_id"],
                    "response": answer,
                }
                print(
                    json.dumps({"type": "control_response", "response": response}),
                    file=child.stdin,
                    flush=True,
                )
            elif event["type"] == "result":
                child.stdin.close()
        timer.cancel()
    return events


def decision(call: Call, events: Sequence[Json]) -> str:
    """`allow`, `ask`, `deny` or `deny_by_mode`; `unknown` if the client does not say."""
    if any(
        it["type"] == "control_request" and it["request"]["tool_use_id"] == call.id
        for it in events
    ):
        return "ask"
    blocks = (
        block
        for it in events
        if it["type"] == "user"
        for block in it["message"]["content"]
    )
    failures = (
        it
        for it in blocks
        if isinstance(it, dict)
        and it.get("tool_use_id") == call.id
        and it.get("is_error")
    )
    error = str(next(failures, ""))
    # A delegate's type is checked after the call was accepted, and a bare deny rule removes its tool.
    if "denied by permission rule" in error or "No such tool available" in error:
        return "deny"
    notes = (
        note
        for it in events
        for note in it.get("tool_result_meta") or []
        if note["id"] == call.id
    )
    match next((note.get("permission_decision") for note in notes), None):
        case {"decision": "accept"}:
            return "allow"
        case {"decision": "reject", "reason_type": "mode"}:
            return "deny_by_mode"
        case {"decision": "reject"}:
            return "deny"
        case _:
            return "unknown"
