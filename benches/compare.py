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

LARGE: dict[str, Callable[[Path, Path], None]] = {
    "ten-fold": inputs.multiply,
    "one session": inputs.one_session,
    "small files": inputs.small_files,
}


def measure(command: list[str | Path], home: Path) -> tuple[float, float]:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of failstream")
    parser.add_argument("logs", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="skips the large inputs")
    args = parser.parse_args()
    program, logs = args.program.resolve(), args.logs.resolve()
    yardstick = Path(__file__).with_name("duckdb_extract.py")
    with tempfile.TemporaryDirectory() as scratch:
        home, store = Path(scratch), Path(scratch, "store")
        jobs: dict[str, list[str | Path]] = {
            "DuckDB": [sys.executable, yardstick, logs, home / "calls.parquet"],
            "run": [program, "run", logs, "--store", store],
            "ingest": [program, "ingest", logs, "--store", store],
            "ingest again": [program, "ingest", logs, "--store", store],
        }
        results: dict[str, list[tuple[float, float]]] = {name: [] for name in jobs}
        # In turn, so that a machine which slows down slows all alike.
        for _ in range(args.rounds):
            for name, command in jobs.items():
                if name != "ingest again":
                    shutil.rmtree(store, ignore_errors=True)
                results[name].append(measure(command, home))
        for name, runs in results.items():
            seconds = median(run[0] for run in runs)
            ratio = median(a[0] / b[0] for a, b in zip(runs, results["DuckDB"]))
            peak = max(run[1] for run in runs)
            print(f"{name:13} {seconds:6.2f} s {ratio:5.2f} x DuckDB {peak:6.0f} MB")
        print(f"store: {size(store) / size(logs):.1%} of the logs", flush=True)
        usual = median(run[0] for run in results["run"])
        for name, make in ({} if args.quick else LARGE).items():
            large = home / "large"
            make(logs, large)
            shutil.rmtree(store)
            seconds, peak = measure([program, "run", large, "--store", store], home)
            print(
                f"{name:13} {seconds:6.2f} s {seconds / usual:5.2f} x run {peak:9.0f} MB"
            )
            shutil.rmtree(large)


if __name__ == "__main__":
    main()
