"""Times failstream against DuckDB on a folder of Claude Code logs, on Linux."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import inputs

Command = list[str | Path]
Runs = list[tuple[float, float]]

LARGE_ROUNDS = 3
LARGE: dict[str, Callable[[Path, Path], None]] = {
    "ten-fold": inputs.multiply,
    "one session": inputs.one_session,
    "small files": inputs.small_files,
}


@dataclass
class Job:
    command: Command
    is_first: bool = False
    """It starts with no store."""
    before: Command | None = None
    """Runs before it, and is not timed."""


def environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "FAILSTREAM_MANAGED_DIR": str(home)}


def measure(command: Command, home: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    env = environment(home)
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    child = subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def in_turn(jobs: dict[str, Job], rounds: int, home: Path) -> dict[str, Runs]:
    """In turn, so that a machine which slows down slows all alike."""
    results: dict[str, Runs] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            if job.is_first:
                shutil.rmtree(home / "store", ignore_errors=True)
            if job.before:
                measure(job.before, home)
            results[name].append(measure(job.command, home))
    return results


def a_proposal(program: Path, logs: Path, home: Path) -> str:
    """The id of the best one that changes a file."""
    command: Command = [program, "run", logs, "--store", home / "store"]
    run = subprocess.run(
        [*command, "--format", "json"],
        env=environment(home),
        capture_output=True,
        check=True,
    )
    proposals = json.loads(run.stdout)["proposals"]
    return str(next(it["id"] for it in proposals if it["files"]))


def show(results: dict[str, Runs], name: str, base: str) -> None:
    runs = results[name]
    seconds = median(run[0] for run in runs)
    ratio = median(a[0] / b[0] for a, b in zip(runs, results[base]))
    peak = max(run[1] for run in runs)
    print(
        f"{name:13} {seconds:6.2f} s {peak:5.0f} MB {ratio:5.2f} x {base}", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of failstream")
    parser.add_argument("logs", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--quick", action="store_true", help="skips the large inputs")
    args = parser.parse_args()
    program, logs = args.program.resolve(), args.logs.resolve()
    yardstick = Path(__file__).with_name("duckdb_extract.py")
    with tempfile.TemporaryDirectory() as scratch:
        home, store = Path(scratch), Path(scratch, "store")
        earlier, newest = (
            home / "earlier",
            inputs.all_but_newest(logs, home / "earlier"),
        )
        proposal = a_proposal(program, logs, home)

        def failstream(*words: str | Path) -> Command:
            return [program, *words, "--store", store]

        jobs = {
            "DuckDB": Job([sys.executable, yardstick, logs, home / "calls.parquet"]),
            "ingest": Job(failstream("ingest", logs), is_first=True),
            "ingest again": Job(failstream("ingest", logs)),
            "one more": Job(
                failstream("run", earlier, newest),
                is_first=True,
                before=failstream("run", earlier),
            ),
            "run": Job(failstream("run", logs), is_first=True),
            "proposals": Job(failstream("proposals")),
            "show": Job(failstream("show", proposal)),
            "accept": Job(failstream("accept", "--dry-run", proposal)),
        }
        results = in_turn(jobs, args.rounds, home)
        for name in jobs:
            show(results, name, "DuckDB")
        for folder in ["data", "cache"]:
            share = size(store / folder) / size(logs)
            print(f"the store's {folder}: {share:.1%} of the logs", flush=True)
        pair = {"run": jobs["run"], "taxonomy": Job(failstream("taxonomy"))}
        show(in_turn(pair, 1 if args.quick else LARGE_ROUNDS, home), "taxonomy", "run")
        for name, make in ({} if args.quick else LARGE).items():
            large = home / "large"
            make(logs, large)
            # Writing the input out would otherwise compete with the run.
            os.sync()
            pair = {
                "run": jobs["run"],
                name: Job(failstream("run", large), is_first=True),
            }
            show(in_turn(pair, LARGE_ROUNDS, home), name, "run")
            shutil.rmtree(large)


if __name__ == "__main__":
    main()
