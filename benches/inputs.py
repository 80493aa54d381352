"""Large inputs for the benchmark, made from a folder of Claude Code logs."""

import itertools
import json
import os
import re
import shutil
from pathlib import Path

IDS = re.compile(
    rb"toolu_|msg_|req_|(?=[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})[0-9a-f]"
)
SESSION = re.compile(rb'"sessionId": ?"[^"]*"')
TIME = re.compile(rb'"timestamp": ?"(\d{4}-[^"]*)"')


def all_but_newest(logs: Path, into: Path) -> Path:
    """Copies the logs less the newest session that made a call, and gives its file."""

    def last_time(path: Path) -> bytes:
        text = path.read_bytes()
        is_session = b'"tool_use"' in text and not path.name.startswith("agent-")
        return max(TIME.findall(text), default=b"") if is_session else b""

    newest = max(sorted(logs.rglob("*.jsonl")), key=last_time)
    shutil.copytree(logs, into)
    (into / newest.relative_to(logs)).unlink()
    return newest


def multiply(logs: Path, into: Path, times: int = 10) -> None:
    """Copies of the logs with ids of their own, in the same projects."""
    for path in logs.rglob("*.jsonl"):
        template = IDS.sub(rb"\g<0>" + b"\0", path.read_bytes())
        name = IDS.sub(rb"\g<0>" + b"\0", bytes(path.relative_to(logs)))
        for copy in range(times):
            mark = str(copy).encode()
            target = into / str(copy) / os.fsdecode(name.replace(b"\0", mark))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(template.replace(b"\0", mark))


def one_session(logs: Path, into: Path, size: int = 700_000_000) -> None:
    """All the logs as one session, repeated with new ids up to the size."""
    into.mkdir()
    with (into / "long.jsonl").open("wb") as session:
        for copy, path in enumerate(itertools.cycle(sorted(logs.rglob("*.jsonl")))):
            text = IDS.sub(rb"\g<0>%d" % copy, path.read_bytes())
            session.write(SESSION.sub(b'"sessionId":"long"', text) + b"\n")
            if session.tell() >= size:
                break


def small_files(_: Path, into: Path, count: int = 100_000) -> None:
    """Made-up sessions of one call each, of which one in ten fails."""
    for number in range(count):
        call, command = f"toolu_{number}", {"command": f"cat notes-{number}.txt"}
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": command}
        fails = number % 10 == 0
        output = "Exit code 1\ncat: No such file or directory" if fails else "notes"
        result = {"type": "tool_result", "tool_use_id": call, "is_error": fails}
        blocks = {"assistant": use, "user": result | {"content": output}}
        records = [
            {
                "type": role,
                "uuid": f"{role}-{number}",
                "sessionId": f"session-{number}",
                "cwd": f"/work/project-{number % 97}",
                "timestamp": "2026-01-31T12:00:00Z",
                "message": {"id": f"msg_{number}", "role": role, "content": [block]},
            }
            for role, block in blocks.items()
        ]
        path = into / str(number % 97) / f"{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
