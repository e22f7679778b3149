"""Run `photale tell` on generated rolls of 2,000 and 20,000 files: first story and peak memory.

The time is from the command's start until it says that the storybook has the first wave. The run
is stopped there, unless --whole is given. Memory is the command's own, without Prefect's server.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from library_data import library
from processes import apart
from timing import row, table


def tell(folder: Path, profile: str, whole: bool) -> tuple[float, float, float]:
    """Seconds to the first story, seconds in all, and peak gigabytes."""
    with tempfile.TemporaryDirectory() as store:
        command = ["-m", "photale", "tell", str(folder), "--store", store, "--profile", profile]
        start, first = time.perf_counter(), None
        process = subprocess.Popen(
            [sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        for line in process.stderr or ():
            print(f"{time.perf_counter() - start:6.1f} s  {line}", end="", file=sys.stderr)
            if first is None and "the newest stories are in" in line:
                first = time.perf_counter() - start
                if not whole:
                    os.kill(process.pid, signal.SIGKILL)
                    break
        _, status, usage = os.wait4(process.pid, 0)
        if status and (whole or first is None):
            sys.exit(f"failed: {command}")
        total = time.perf_counter() - start
    return first or total, total, usage.ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of the full sizes")
    parser.add_argument("--profile", default="default")
    parser.add_argument("--whole", action="store_true", help="tell every event")
    args = parser.parse_args()
    table("files", "first story", "run for", "peak memory")
    for files in (round(2_000 * args.scale), round(20_000 * args.scale)):
        folder, _ = apart(library, files)
        first, total, memory = tell(folder, args.profile, args.whole)
        row(f"{files:,}", f"{first:.0f} s", f"{total:.0f} s", f"{memory:.2f} GB")


if __name__ == "__main__":
    main()
