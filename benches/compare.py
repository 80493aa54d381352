"""Times failstream against DuckDB on a folder of Claude Code logs, on Linux."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

IDS = re.compile(
    rb"toolu_|msg_|req_|(?=[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})[0-9a-f]"
)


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


def multiply(logs: Path, into: Path, times: int) -> None:
    """Copies of the logs with ids of their own, in the same projects."""
    for path in logs.rglob("*.jsonl"):
        template = IDS.sub(rb"\g<0>" + b"\0", path.read_bytes())
        name = IDS.sub(rb"\g<0>" + b"\0", bytes(path.relative_to(logs)))
        for copy in range(times):
            mark = str(copy).encode()
            target = into / str(copy) / os.fsdecode(name.replace(b"\0", mark))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(template.replace(b"\0", mark))


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of failstream")
    parser.add_argument("logs", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--times", type=int, default=10, help="0 skips the large run")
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
        if args.times:
            multiply(logs, home / "many", args.times)
            command = [program, "run", home / "many", "--store", home / "large"]
            seconds, peak = measure(command, home)
            ratio = seconds / median(run[0] for run in results["run"])
            print(
                f"run, {args.times}-fold {seconds:6.2f} s {ratio:5.2f} x run {peak:9.0f} MB"
            )


if __name__ == "__main__":
    main()
