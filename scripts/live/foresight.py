"""Goes through logs in time order. It accepts each lesson that the past suggests, and counts what the hook then does."""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from events import Store, events

# A pipe hides some failures. These views list those that the output gives away.
FAILED = """
    SELECT native_id FROM calls WHERE outcome = 'error'
    UNION SELECT native_id FROM calls JOIN misuses USING (call_id)
    UNION SELECT native_id FROM calls JOIN setbacks USING (call_id)
"""
ANSWERS = {
    "PreToolUse": "stopped",
    "PostToolUse": "noted",
    "PostToolUseFailure": "noted",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of failstream")
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument(
        "--every", type=int, default=15, help="sessions between two reviews"
    )
    args = parser.parse_args()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(args.program, Path(scratch), args.logs)
        failed = {row["native_id"] for row in store.run("sql", FAILED)}
        sessions = [
            calls for calls in store.sessions().values() if calls[0]["started_at"]
        ]
        for number, calls in enumerate(sessions):
            if number and number % args.every == 0:
                past = f"--until={calls[0]['started_at']}"
                if lessons := [
                    it["id"] for it in store.run("proposals", past) if it["as_hook"]
                ]:
                    store.run("accept", "--as=hook", past, *lessons)
            answered: dict[str, str] = {}
            for event in events(calls, store.home):
                name = event["hook_event_name"]
                # Of a step, only the calls that the client itself turned down are news.
                own = [
                    it
                    for it in event.get("tool_calls", [])
                    if it.get("tool_response", "").startswith("<tool_use_error>")
                ]
                if (name in ANSWERS or own) and store.hook(calls[0]["agent"], event):
                    answered.setdefault(
                        (own or [event])[0]["tool_use_id"], ANSWERS.get(name, "noted")
                    )
            for call in calls:
                ending = "failed" if call["native_id"] in failed else call["outcome"]
                keys = [ending, f"{answered.get(call['native_id'])} {ending}"]
                for name in ["all", call["project"] or ""]:
                    totals[name].update(
                        key
                        for key in keys
                        if key == "failed" or key.startswith(("stopped", "noted"))
                    )
                if answered.get(call["native_id"]) and ending != "failed":
                    print(
                        answered[call["native_id"]],
                        ending,
                        call["source_path"],
                        call["native_id"],
                    )
    for project, counts in totals.items():
        print(project, dict(sorted(counts.items())))


if __name__ == "__main__":
    main()
