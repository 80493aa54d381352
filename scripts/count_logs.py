"""Counts the logs of seven agents in the plainest way, and compares failstream's counts with these.

Usage: count_logs.py FAILSTREAM FOLDER

FOLDER has a subfolder of JSONL files for each agent, named as the agent is. It prints a Markdown
table, and fails if a count differs. A call has failed if it ended in an error or a timeout. A dash
stands for what a log does not record. No file may be a fork of another, or a delegate's own.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Counts = dict[str, int]

TOKENS = ["input", "cache_read", "cache_write", "output"]
COLUMNS = ["sessions", "calls", "failed", "refused", *TOKENS]
QUERY = f"""
SELECT s.*, c.* EXCLUDE (agent), r.* EXCLUDE (agent)
FROM (SELECT agent, count(*) AS sessions FROM sessions GROUP BY agent) s
LEFT JOIN (SELECT agent, count(*) AS calls,
                  sum(CASE WHEN outcome <> 'unknown' THEN CAST(outcome IN ('error', 'timeout') AS INT) END) AS failed,
                  sum(CASE WHEN outcome <> 'unknown' THEN CAST(outcome = 'denied' AS INT) END) AS refused
           FROM calls GROUP BY agent) c ON c.agent = s.agent
LEFT JOIN (SELECT agent, {", ".join(f"sum({it}_tokens) AS {it}" for it in TOKENS)}
           FROM requests GROUP BY agent) r ON r.agent = s.agent"""


def endings(results: list[Any], failure: str, refusal: str) -> Counts:
    """Counts the results whose JSON holds each pattern. A refusal is no failure."""
    texts = [json.dumps(it) for it in results]
    others = [it for it in texts if not re.search(refusal, it)]
    failed = sum(bool(re.search(failure, it)) for it in others)
    return {"failed": failed, "refused": len(texts) - len(others)}


def tokens(usages: list[Json], names: str) -> Counts:
    pairs = zip(TOKENS, names.split(), strict=True)
    return {ours: sum(it[theirs] for it in usages) for ours, theirs in pairs}


def copilot(records: list[Json]) -> Counts:
    events = list({it["id"]: it for it in records}.values())
    totals: dict[str, Json] = {}
    for event in events:
        if event["type"] == "session.start":
            session = event["data"]["sessionId"]
            totals[session] = {}
        if event["type"] == "session.shutdown":
            totals[session] = event["data"]["modelMetrics"]
    usages = [it["usage"] for models in totals.values() for it in models.values()]
    used = tokens(usages, "inputTokens cacheReadTokens cacheWriteTokens outputTokens")
    used["input"] -= used["cache_read"] + used["cache_write"]
    results = [it for it in events if it["type"] == "tool.execution_complete"]
    return {
        "sessions": len(totals),
        "calls": sum(len(it["data"].get("toolRequests", [])) for it in events),
        **endings(
            results, r'"success": false|exit code [1-9]', '"code": "(denied|rejected)"'
        ),
        **used,
    }


def pi(records: list[Json]) -> Counts:
    messages = [it["message"] for it in records if it["type"] == "message"]
    replies = [it for it in messages if it["role"] == "assistant"]
    blocks = [block for it in replies for block in it["content"]]
    results = [it for it in messages if it["role"] == "toolResult"]
    return {
        "sessions": sum(it["type"] == "session" for it in records),
        "calls": sum(it["type"] == "toolCall" for it in blocks),
        **endings(results, '"isError": true', '"text": "Tool execution was blocked"'),
        **tokens([it["usage"] for it in replies], "input cacheRead cacheWrite output"),
    }


def kimi(records: list[Json]) -> Counts:
    events = [it["event"] for it in records if "event" in it]
    results = [it for it in events if it["type"] == "tool.result"]
    usages = [it["usage"] for it in records if it["type"] == "usage.record"]
    return {
        "sessions": 1,
        "calls": sum(it["type"] == "tool.call" for it in events),
        **endings(results, '"isError": true', "user rejected|denied by permission"),
        **tokens(usages, "inputOther inputCacheRead inputCacheCreation output"),
    }


def kiro(records: list[Json]) -> Counts:
    blocks = [block for it in records for block in it["data"].get("content", [])]
    results = [it for it in blocks if it["kind"] == "toolResult"]
    failure = r'"status": "error"|exit status: [1-9]'
    return {
        "sessions": 1,
        "calls": sum(it["kind"] == "toolUse" for it in blocks),
        **endings(results, failure, "Tool use was (denied|rejected)"),
    }


def antigravity(records: list[Json]) -> Counts:
    steps = [it for it in records if it["source"] == "MODEL"]
    results = [it for it in steps if it["type"] != "PLANNER_RESPONSE"]
    failure = '"status": "ERROR"|The command failed'
    return {
        "sessions": 1 + sum(it["step_index"] == 0 for it in records[1:]),
        "calls": sum(len(it.get("tool_calls", [])) for it in records),
        **endings(results, failure, "permission check failed"),
    }


def vibe(records: list[Json]) -> Counts:
    results = [it["content"] for it in records if it["role"] == "tool"]
    refusal = '^"(<user_cancellation>User|Command denied|Tool execution not permitted)'
    return {
        "sessions": 1,
        "calls": sum(len(it.get("tool_calls", [])) for it in records),
        **endings(results, '^"<tool_error>', refusal),
    }


def cursor(records: list[Json]) -> Counts:
    blocks = [
        block for it in records if "role" in it for block in it["message"]["content"]
    ]
    return {"sessions": 1, "calls": sum(it["type"] == "tool_use" for it in blocks)}


def count(counter: Callable[[list[Json]], Counts], folder: Path) -> Counts:
    total: Counts = {}
    for path in sorted(folder.rglob("*.jsonl")):
        records = [json.loads(line) for line in path.read_bytes().splitlines() if line]
        for column, number in counter(records).items():
            total[column] = total.get(column, 0) + number
    return total


def ingested(program: str, folder: Path) -> dict[str, Json]:
    with tempfile.TemporaryDirectory() as home:
        scratch = {"HOME": home, "FAILSTREAM_STORE": f"{home}/store"}
        env = {"PATH": os.environ["PATH"], "FAILSTREAM_MANAGED_DIR": home, **scratch}
        subprocess.run(
            [program, "ingest", folder], env=env, check=True, stdout=sys.stderr
        )
        rows = subprocess.check_output(
            [program, "sql", "--format", "json", QUERY], env=env
        )
    return {row["agent"]: row for row in json.loads(rows)}


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[2])
    rows, differences = ingested(sys.argv[1], folder), []
    print(f"| agent | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for counter in (copilot, pi, kiro, antigravity, vibe, kimi, cursor):
        agent = counter.__name__
        counts, row = count(counter, folder / agent), rows.pop(agent, {})
        cells = [f"{counts[it]:,}" if it in counts else "-" for it in COLUMNS]
        print(f"| {agent} | {' | '.join(cells)} |")
        differences += [
            f"{agent}: {it} is {counts.get(it)}, but failstream has {row.get(it)}"
            for it in COLUMNS
            if counts.get(it) != row.get(it)
        ]
    differences += [f"failstream also has the agent {agent}" for agent in rows]
    sys.exit("\n".join(differences) or 0)


if __name__ == "__main__":
    main()
