"""Times failstream against DuckDB on a folder of Claude Code logs, on Linux."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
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


def measure(command: Command, home: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    env = {"HOME": str(home), "FAILSTREAM_MANAGED_DIR": str(home)}
    quiet = subprocess.DEVNULL
    start = time.perf_counter()
    child = subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def in_turn(jobs: dict[str, Command], rounds: int, home: Path) -> dict[str, Runs]:
    """In turn, so that a machine which slows down slows all alike."""
    results: dict[str, Runs] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, command in jobs.items():
            if name != "ingest again":
                shutil.rmtree(home / "store", ignore_errors=True)
            results[name].append(measure(command, home))
    return results


def show(results: dict[str, Runs], name: str, base: str) -> None:
    runs = results[name]
    seconds = median(run[0] for run in runs)
    ratio = median(a[0] / b[0] for a, b in zip(runs, results[base]))
    peak = max(run[1] for run in runs)
    print(f"{name:13} {seconds:6.2f} s {peak:5.0f} MB {ratio:5.2f} x {base}")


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
        jobs: dict[str, Command] = {
            "DuckDB": [sys.executable, yardstick, logs, home / "calls.parquet"],
            "run": [program, "run", logs, "--store", store],
            "ingest": [program, "ingest", logs, "--store", store],
            "ingest again": [program, "ingest", logs, "--store", store],
        }
        results = in_turn(jobs, args.rounds, home)
        for name in jobs:
            show(results, name, "DuckDB")
        print(f"store: {size(store) / size(logs):.1%} of the logs", flush=True)
        for name, make in ({} if args.quick else LARGE).items():
            large = home / "large"
            make(logs, large)
            # Writing the input out would otherwise compete with the run.
            os.sync()
            pair = {"run": jobs["run"], name: [program, "run", large, "--store", store]}
            show(in_turn(pair, LARGE_ROUNDS, home), name, "run")
            shutil.rmtree(large)


if __name__ == "__main__":
    main()
