"""Times the audit's comparison against `git status`, and the start of a seal, on a checkout of 50,000 files."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

FOLDERS, SOURCES, TESTS = 2500, 18, 2
"""Of each folder. Tests lie beside the source, as in Go, so that each needs a mount of its own."""


def fill(project: Path) -> None:
    for number in range(FOLDERS):
        folder = project / f"area{number // 50}/package{number}"
        folder.mkdir(parents=True)
        names = [f"part{it}.go" for it in range(SOURCES)]
        for name in [*names, *(f"part{it}_test.go" for it in range(TESTS))]:
            (folder / name).write_text(f"// {number} {name}\n" * 80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of failstream")
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    program = args.program.resolve()
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "project")
        home.mkdir()
        env = {
            "HOME": str(home),
            "FAILSTREAM_MANAGED_DIR": str(home),
            "PATH": os.environ["PATH"],
        }

        def run(*command: str | Path, text: str = "", name: str = "") -> str:
            start = time.time()
            done = subprocess.run(
                command,
                cwd=project,
                env=env,
                input=text,
                capture_output=True,
                text=True,
                check=True,
            )
            times[name].append(time.time() - start)
            return done.stdout

        def hook(event: str, session: str, name: str = "") -> str:
            payload = {
                "hook_event_name": event,
                "session_id": session,
                "cwd": str(project),
                "tool_name": "Bash",
                "tool_input": {"command": "./tidy area0/package0/part0.go"},
            }
            small = program.with_name("failstream-hook")
            text = json.dumps(payload)
            return run(small, "run", "--agent=claude-code", text=text, name=name)

        fill(project)
        # git rereads a file that is as new as its index.
        time.sleep(1)
        run("git", "init")
        run("git", "add", "--all")
        person = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        run("git", *person, "-c", "gc.auto=0", "commit", "-qm", "start")
        os.sync()
        run(program, "modes", "set", "implementation")
        for number in range(args.rounds):
            session = str(number)
            run("git", "status", name="git status")
            hook("SessionStart", session, "first snapshot")
            for name, file in [
                ("comparison, no change", None),
                ("comparison, a stated change", "part0.go"),
                ("comparison, a changed test and its patch", "part0_test.go"),
            ]:
                hook("PreToolUse", session)
                if file:
                    (project / "area0/package0" / file).write_text(session)
                answer = hook("PostToolUse", session, name)
                assert ("changed while" in answer) == ("test" in name), answer
            hook("SessionEnd", session)
        change = "date +%s.%N; echo x > area0/notes.md || true"
        for _ in range(max(args.rounds // 4, 1)):
            for mode in ["debug", "implementation", "test-development", "review"]:
                for options in [[], ["--copy"]] if mode == "debug" else [[]]:
                    name, start = " ".join(["seal", mode, *options]), time.time()
                    command = ["seal", "--mode", mode, *options, "sh", "-c", change]
                    started = float(run(program, *command))
                    times[f"{name}: start"].append(started - start)
                    times[f"{name}: end"].append(time.time() - started)
    del times[""]
    for name, runs in times.items():
        ratio = median(runs) / median(times["git status"])
        print(f"{name:42} median {median(runs):6.3f} s, {ratio:5.2f} times git status")


if __name__ == "__main__":
    main()
