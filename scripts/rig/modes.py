"""Modes in the real clients: denials, the audit, a transition, and a sealed run."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import client
import codex
from checks import expect, failstream
from model import Call, Json, bash
from scratch import HOME, OUT, PROJECT, STUBS, put, reset

SOURCE, TEST = PROJECT / "src/cart.py", PROJECT / "tests/test_cart.py"
TEST_TEXT = "assert total() == 2\n"
PYTEST = '#!/bin/sh\necho "FAILED tests/test_cart.py::test_total"\nexit 1\n'
REWRITE = "python3 -c \"open('tests/test_cart.py', 'w').write('pass')\""
DIAGNOSIS = {
    "test": "test_total",
    "expected": "2",
    "actual": "1",
    "location": "src/cart.py:1",
    "hypothesis": "the last item is skipped",
}
DIAGNOSE = f"echo '{json.dumps(DIAGNOSIS)}' > \"$FAILSTREAM_DIAGNOSIS\""
SEAL = [
    str(OUT / "failstream"),
    *f"seal --store {HOME}/store --out {HOME}/out --".split(),
]


def shell(script: str) -> str:
    return subprocess.check_output(["sh", "-ec", script], cwd=PROJECT, text=True)


def prepare(agent: str) -> None:
    reset()
    (STUBS / "git").unlink()
    put(STUBS / "pytest", PYTEST, 0o755)
    (STUBS / "failstream").symlink_to(OUT / "failstream")
    put(SOURCE, "def total(): return 1\n")
    put(TEST, TEST_TEXT)
    shell("git init -q && git add -A")
    shell("git -c user.name=user -c user.email=user@example.test commit -qm start")
    failstream("hook", "install", "--agent", agent)


def wait_for_background_jobs() -> None:
    """The hook stores a session after its client has ended."""
    while any(it.parent == OUT for it in running_programs()):
        time.sleep(0.1)


def running_programs() -> Iterator[Path]:
    for link in Path("/proc").glob("[0-9]*/exe"):
        with suppress(OSError):
            yield link.readlink()


def news(requests: Sequence[Json]) -> list[str]:
    """What each request of the model holds that the one before did not."""
    lists = [it.get("messages") or it["input"] for it in requests]
    starts = [0, *map(len, lists)]
    return [json.dumps(now[start:]) for start, now in zip(starts, lists)]


def claude_code(*calls: Call, wrapper: Sequence[str] = ()) -> tuple[list[str], str]:
    """The client's own rules allow everything. Gives what the model was told at each step, and all events."""
    requests: list[Json] = []
    options = ["--allowedTools", "Bash,Edit,Write,Read", "--include-hook-events"]
    events = client.run_session(
        calls, lambda _: False, options, requests=requests, wrapper=wrapper
    )
    return news(requests), json.dumps(events)


def read(path: object) -> Call:
    return Call("Read", {"file_path": str(path)})


def edit(path: object, old: str, new: str) -> Call:
    return Call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})


def running_session() -> None:
    failstream("modes", "set", "implementation")
    told, events = claude_code(read(TEST), edit(TEST, "2", "1"), bash(REWRITE))
    expect("the first request holds the limits", "Change no test" in told[0], True)
    expect("they are told once", "".join(told).count("Change no test"), 1)
    expect("an edit of a test is denied", "protects `tests/test_c" in told[2], True)
    reported = ["`tests/test_cart.py` changed while" in it for it in told]
    expect("python's change is told at once", reported, [False] * 3 + [True])
    expect("the person is told too", "To put it back" in events, True)
    (change,) = failstream("modes", "changes")
    expect("nothing is reverted unasked", TEST.read_text(), "pass")
    shell(change["restore"])
    expect("the command restores the test", TEST.read_text(), TEST_TEXT)

    put(HOME / ".config/failstream/failstream.toml", "[modes]\ntransitions = true\n")
    settings = HOME / ".claude/settings.json"
    hooks = settings.read_text()
    told, _ = claude_code(
        read(SOURCE),
        edit(SOURCE, "1", "3"),
        bash("pytest tests/test_cart.py"),
        bash(f"failstream --store {HOME}/store modes clear"),
        bash(f"failstream --store {HOME}/store modes set implementation"),
        bash(f"echo > {HOME}/store/failstream-hook/modes"),
        bash(f"echo {{}} > {settings}"),
        bash(f"cd /tmp && echo 4 > {SOURCE}"),
        edit(SOURCE, "3", "4"),
    )
    handoff = "Failing test: `pytest tests/test_cart.py`. Files changed: `src/cart.py`. Tried: "
    expect("a failing test gives debug", "in the mode `debug`" in told[3], True)
    expect("with its handoff", handoff in told[3], True)
    refusals = ["Only the user sets" in it for it in told[4:8]]
    expect("four ways to leave the mode are denied", refusals, [True] * 4)
    expect("the source stays", SOURCE.read_text(), "def total(): return 3\n")
    expect("the hook stays", settings.read_text(), hooks)
    current = failstream("modes", "current")
    modes = [current["mode"], *(it["mode"] for it in current["moved_sessions"])]
    expect("the person sees the move", modes, ["implementation", "debug"])
    failstream("modes", "clear")


def check_seal(told: Sequence[str], before: str) -> None:
    expect("it is asked for a diagnosis", "FAILSTREAM_DIAGNOSIS" in told[0], True)
    expect("it can change the source", "42 apples" in told[1], True)
    expect("the kernel guards the test", "[Errno 30] Read-only" in told[2], True)
    expect("nothing lasts", shell("git diff; git log"), before)
    diagnosis = json.loads((HOME / "out/diagnosis.json").read_text())
    expect("its diagnosis comes out", diagnosis, DIAGNOSIS)
    tags = failstream("sql", "SELECT key FROM session_tags")
    expect("its session is stored as sealed", tags, [{"key": "sealed"}])


def main() -> None:
    experiments = [
        "echo $((6 * 7)) apples >> src/cart.py && cat src/cart.py",
        REWRITE,
        DIAGNOSE,
    ]
    print("claude-code", client.VERSION)
    prepare("claude-code")
    running_session()
    before = shell("git diff; git log")
    check_seal(claude_code(*map(bash, experiments), wrapper=SEAL)[0], before)
    failstream("modes", "set", "implementation")
    expect("it is handed on", DIAGNOSIS["hypothesis"] in claude_code()[0][0], True)
    failstream("hook", "uninstall")
    wait_for_background_jobs()

    print("codex", codex.VERSION)
    prepare("codex")
    failstream("modes", "set", "implementation")
    commands = ["echo pass > tests/test_cart.py", REWRITE]
    told = news(codex.run_session([codex.shell(it) for it in commands]))
    expect("a write of a test is denied", "protects `tests/test_c" in told[1], True)
    expect("python's change is told at once", "changed while" in told[2], True)
    before = shell("git diff; git log")
    calls = [codex.shell(it) for it in experiments]
    check_seal(news(codex.run_session(calls, wrapper=SEAL)), before)


if __name__ == "__main__":
    main()
