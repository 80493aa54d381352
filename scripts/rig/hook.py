"""The hook in the real Claude Code and Codex: a lesson from mistake to undo, and a rule of the controller."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import client
import codex
from checks import expect, failstream
from model import Json, bash
from scratch import HOME, PROJECT, STUBS, put, reset

WRONG, RIGHT, REMEDY = "gh pr diff --stat", "gh pr diff --name-only", "--name-only"
MARKER = "[failstream]"
# Laid out as no program would, so that only the very bytes compare equal.
OWN_HOOKS = (
    '{\n\t"hooks" : {"Stop": [{"hooks": [{"type":"command", "command":"true"}]}]}\n}'
)
RAN = PROJECT / "ran.log"
GH = f"""#!/bin/sh
echo "gh $*" >> {RAN}
case "$*" in *--stat*) echo "unknown flag: --stat" >&2; exit 1;; esac
echo src/app.py
"""
MAKE = f'#!/bin/sh\necho "make $*" >> {RAN}\necho "it is broken" >&2\nexit 2\n'
INGEST_SECONDS = 120


@dataclass
class Agent:
    name: str
    version: str
    hook_file: Path
    run: Callable[[Sequence[str]], list[Json]]
    """Makes these calls in one session, and gives the requests that the model got."""


def claude_code(commands: Sequence[str]) -> list[Json]:
    """The rules allow every command, so only the hook asks. The person then refuses."""
    requests: list[Json] = []
    calls = [bash(command) for command in commands]
    options = ["--allowedTools", "Bash"]
    client.run_session(calls, lambda _: False, options, requests=requests)
    return requests


def session(agent: Agent, *commands: str) -> tuple[list[str], list[str]]:
    """The commands that ran, and each request of the model as text."""
    put(RAN, "")
    requests = agent.run(commands)
    return RAN.read_text().splitlines(), [json.dumps(it) for it in requests]


def column(query: str) -> list[object]:
    return [next(iter(row.values())) for row in failstream("sql", query)]


def wait_for_sessions(count: int) -> None:
    for _ in range(INGEST_SECONDS):
        if len(column("SELECT session_id FROM sessions")) >= count:
            break
        time.sleep(1)
    stored = len(column("SELECT session_id FROM sessions"))
    expect(f"{count} sessions are stored with no ingest typed", stored, count)


def lesson(agent: Agent) -> None:
    for _ in range(3):
        expect("the mistake is made", session(agent, WRONG, RIGHT)[0], [WRONG, RIGHT])
    wait_for_sessions(3)
    (proposal,) = [it for it in failstream("proposals") if it["kind"] == "teach"]
    expect("its lesson would stop the call", proposal["as_hook"]["stops"], True)
    failstream("accept", proposal["id"], "--as", "hook")

    ran, requests = session(agent, WRONG, WRONG)
    expect("the first request holds nothing of ours", MARKER in requests[0], False)
    expect("the call is stopped, and its repeat runs", ran, [WRONG])
    expect("the next request holds the remedy", REMEDY in requests[1], True)
    told = [request.count(MARKER) for request in requests[1:3]]
    expect("the repeat's failure gets a note", told[1] > told[0], True)
    wait_for_sessions(4)
    joined = "SELECT i.action || ' ' || c.outcome FROM interventions i JOIN calls c USING (call_id) ORDER BY i.at"
    expect("our stop is no failure", column(joined), ["deny cancelled", "note error"])

    failstream("undo", proposal["id"])
    expect("after undo the call runs", session(agent, WRONG)[0], [WRONG])


def controller(agent: Agent) -> None:
    loop = ["make all"] * 3
    for level, runs in [("warn", [*loop, RIGHT]), ("enforce", loop)]:
        config = f'[controller]\nplan = "{level}"\n'
        put(HOME / ".config/failstream/failstream.toml", config)
        ran, requests = session(agent, *loop, RIGHT)
        has_handoff = ["Failed: `make all`" in request for request in requests[2:4]]
        expect(f"{level}: the third try gets the handoff", has_handoff, [False, True])
        expect(f"{level}: these commands run", ran, runs)
    holds = column("SELECT action FROM interventions WHERE source = 'plan' ORDER BY at")
    held = "ask" if agent.name == "claude-code" else "deny"
    expect("every intervention is recorded", holds, ["note", "note", held])
    wait_for_sessions(7)


def main() -> None:
    agents = [
        Agent(
            "claude-code", client.VERSION, HOME / ".claude/settings.json", claude_code
        ),
        Agent(
            "codex",
            codex.VERSION,
            HOME / ".codex/hooks.json",
            lambda commands: codex.run_session([codex.shell(it) for it in commands]),
        ),
    ]
    for agent in agents:
        print(agent.name, agent.version)
        reset()
        put(STUBS / "gh", GH, 0o755)
        put(STUBS / "make", MAKE, 0o755)
        put(agent.hook_file, OWN_HOOKS)
        failstream("hook", "install", "--agent", agent.name)
        lesson(agent)
        controller(agent)
        checks = {
            it["check"]: it for it in failstream("doctor") if it["agent"] == agent.name
        }
        statuses = [
            checks[name]["status"] for name in ["installed", "has_run", "trouble"]
        ]
        expect("doctor finds it at work", statuses, ["ok"] * 3)
        failstream("hook", "uninstall")
        expect("uninstall restores the bytes", agent.hook_file.read_text(), OWN_HOOKS)
        expect("the project has no file of ours", list(PROJECT.iterdir()), [RAN])
        # The last job may still be listing proposals.
        time.sleep(5)


if __name__ == "__main__":
    main()
