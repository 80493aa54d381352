"""Puts OUT/cases.jsonl to Gemini CLI or OpenCode, and writes their decisions to OUT/verdicts.jsonl."""

import json
import subprocess
import sys
from pathlib import Path

from native import CLIENTS
from scratch import OUT, PROJECT, put, reset


def main(agent: str) -> None:
    client = CLIENTS[agent]
    print(agent, client.version())
    with (OUT / "verdicts.jsonl").open("w", buffering=1) as verdicts:
        for line in (OUT / "cases.jsonl").read_text().splitlines():
            setup = json.loads(line)
            reset()
            subprocess.run(["git", "init", "--quiet", PROJECT], check=True)
            put(PROJECT / "src/a.txt", "text\n")
            for name, content in setup["files"].items():
                put(PROJECT / Path(name).expanduser(), content)
            # OpenCode may ask about a folder first, and deny the command afterwards.
            decisions = client.decide(
                setup["cases"], lambda _: agent == "opencode", setup.get("mode")
            )
            for case, decision in zip(setup["cases"], decisions, strict=True):
                if case.get("decision", decision) != decision:
                    print(f"{setup['name']}: now {decision}: {case}")
                case["decision"] = decision
            print(json.dumps(setup), file=verdicts)


if __name__ == "__main__":
    main(sys.argv[1])
