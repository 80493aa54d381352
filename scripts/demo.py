"""Writes the made-up sessions of docs/walkthrough.md.

    python3 scripts/demo.py before /tmp/demo
    python3 scripts/demo.py after /tmp/demo

`before` makes the folder, with an empty project and a home that holds `sample-logs/scripted` as
that project's history. `after` adds sessions that start now, in which the agent heeds the lesson on
`gh pr diff` and a rule allows `npm run lint`. No agent runs, and no setting is read.
"""

import argparse
import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Record = dict[str, Any]

SAMPLES = Path(__file__).resolve().parent.parent / "sample-logs" / "scripted"
SAMPLE_PROJECT = "/home/user/shop"
PROJECT = "shop"
LOGS = "home/.claude/projects/shop"
MISTAKE = "gh pr diff 7 --stat"
ALLOWED = "npm run lint"
ALLOWED_BY_RULE = {"decision": "accept", "source": "config", "reasonType": "rule"}


def load(sample: Path, demo: Path, session: str) -> list[Record]:
    """Each id in a sample holds the sample's name, so a new name makes them all new."""
    project = json.dumps(str(demo / PROJECT))[1:-1]
    text = sample.read_text().replace(sample.stem, session)
    lines = text.replace(SAMPLE_PROJECT, project).splitlines()
    return [json.loads(line) for line in lines]


def time_of(record: Record) -> datetime:
    return datetime.fromisoformat(record["timestamp"])


def save(records: list[Record], demo: Path, shift: timedelta) -> None:
    moved = ({**it, "timestamp": (time_of(it) + shift).isoformat()} for it in records)
    path = demo / LOGS / f"{records[0]['sessionId']}.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in moved))


def heeding(records: list[Record]) -> list[Record]:
    """Without the mistake and its result, and with no prompt for the allowed command."""
    kept, command = [], None
    for record in records:
        if record["type"] == "assistant":
            command = record["message"]["content"][0]["input"]["command"]
        elif command == ALLOWED:
            record["permissionDecision"] = ALLOWED_BY_RULE
        if command != MISTAKE:
            kept.append(record)
    return kept


def before(demo: Path) -> int:
    for folder in (PROJECT, LOGS, "managed"):
        (demo / folder).mkdir(parents=True)
    sessions = [load(sample, demo, sample.stem) for sample in SAMPLES.glob("*.jsonl")]
    newest = max(time_of(records[-1]) for records in sessions)
    # By whole days, so that the history ends yesterday or the day before.
    shift = timedelta(days=(datetime.now(UTC) - newest).days - 1)
    for records in sessions:
        save(records, demo, shift)
    return len(sessions)


def after(demo: Path) -> int:
    samples = list(SAMPLES.glob("review-*.jsonl"))
    for sample in samples:
        records = heeding(load(sample, demo, f"later-{uuid.uuid4().hex[:8]}"))
        save(records, demo, datetime.now(UTC) - time_of(records[0]))
    return len(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes made-up sessions.")
    parser.add_argument("stage", choices=["before", "after"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    demo: Path = arguments.folder.resolve()
    if arguments.stage == "before" and demo.exists():
        parser.error(f"{demo} exists; name a new folder")
    if arguments.stage == "after" and not (demo / LOGS).is_dir():
        parser.error(f"{demo} holds no demo; run `before` first")
    count = before(demo) if arguments.stage == "before" else after(demo)
    print(f"Wrote {count} made-up sessions to {demo / LOGS}")


if __name__ == "__main__":
    main()
