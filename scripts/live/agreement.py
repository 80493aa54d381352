"""Feeds logs of Claude Code and Codex to the hook, event by event, and compares its firings with the replay's."""

import argparse
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from events import Json, Store, events

RULES = "debug tighten plan change_approach compact replan stop suggest_loosening"
REPLAYED = "SELECT session_id, rule, thread_id, step FROM controller"
LIVE = "SELECT i.session_id, source AS rule, thread_id, step FROM interventions i LEFT JOIN calls c USING (call_id)"


def firings(store: Store, query: str) -> dict[str, set[tuple[str, str, int]]]:
    found = defaultdict(set)
    for row in store.run("sql", query):
        found[row["session_id"]].add(
            (row["rule"], row["thread_id"] or "", row["step"] or 0)
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of failstream")
    parser.add_argument("logs", type=Path, nargs="+")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(args.program, Path(scratch), args.logs)
        config = store.home / ".config/failstream/failstream.toml"
        config.parent.mkdir(parents=True)
        config.write_text(
            "[controller]\n" + "".join(f'{it} = "warn"\n' for it in RULES.split())
        )
        sessions = store.sessions()

        def feed(calls: list[Json]) -> None:
            for event in events(calls, store.home):
                store.hook(calls[0]["agent"], event)

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(feed, sessions.values()))
        replayed, live = firings(store, REPLAYED), firings(store, LIVE)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for session, calls in sessions.items():
        ours, theirs = live[session], replayed[session]
        totals[calls[0]["agent"]].update(
            {
                "sessions": 1,
                "agreeing": int(ours == theirs),
                "with a firing": int(bool(ours | theirs)),
                "replayed firings": len(theirs),
                "also live": len(ours & theirs),
                "only live": len(ours - theirs),
            }
        )
        if ours != theirs:
            print(
                calls[0]["agent"],
                session,
                "live:",
                sorted(ours - theirs),
                "replayed:",
                sorted(theirs - ours),
            )
    for agent, counts in totals.items():
        print(agent, dict(counts))


if __name__ == "__main__":
    main()
