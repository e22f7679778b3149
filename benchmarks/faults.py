"""The full fault suite, on the tests' tiny models. The first loss stops it with a traceback.

    python benchmarks/faults.py PROFILE_FOLDER [--kills 100] [--small-disk DIR]

PROFILE_FOLDER holds the tiny models, or gets them. `--small-disk` is a folder on a file system of
a few megabytes, which is filled for real; without it, only failing writes are simulated.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import tiny_models
from fault_trials import Trials, cut_short, flip_a_bit

from photale.storage.store import Store

#: A run makes more writes than this.
WRITES = 83


def fill_disk(trials, folder, chance):
    with tempfile.TemporaryDirectory(dir=folder) as place:
        store, ballast = trials.copy(folder=Path(place)), Path(place, "ballast")
        ballast.write_bytes(bytes(shutil.disk_usage(place).free - chance.randrange(200_000)))
        (run := trials.start(store)).join()
        assert run.exitcode == 1 and "No space left" in run.log.read_text(), run.log.read_text()
        ballast.unlink()
        trials.recover(store)


def stop_command(trials, how):
    """Signal the real command, Prefect and all. Gives the seconds until its last process ends."""
    store = trials.copy()
    arguments = ["tell", trials.library, "--store", store, "--profile", trials.profile]
    command = [sys.executable, "-m", "photale", *arguments]
    environment = {name: it for name, it in os.environ.items() if name != "PREFECT_API_URL"}
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as run:
        assert any(line.startswith("extract") for line in run.stderr)
        family, started = run.children(recursive=True), time.monotonic()
        run.send_signal(how)
        said = run.stderr.read()
    assert family and not psutil.wait_procs(family, timeout=30)[1]
    seconds = time.monotonic() - started
    assert run.returncode in (130, -signal.SIGKILL) and "Traceback" not in said, said
    trials.recover(store)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--others", type=int, default=10, help="trials of each other fault")
    parser.add_argument("--small-disk", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.small_disk and shutil.disk_usage(args.small_disk).total > 1 << 28:
        parser.error("--small-disk is filled, so it must be under 256 MB")
    profile, chance = args.models.resolve() / "tiny.toml", random.Random(args.seed)
    if not profile.exists():
        tiny_models.build(profile.parent)

    with tempfile.TemporaryDirectory() as folder:
        trials, others = Trials(Path(folder), str(profile)), range(args.others)
        for how in (signal.SIGINT, signal.SIGKILL) if others else ():
            print(f"{how.name} to `tell`: no process after {stop_command(trials, how):.1f} s")
        for _ in others:
            if args.small_disk:
                fill_disk(trials, args.small_disk, chance)
            else:
                assert trials.strike("full", chance.randint(1, WRITES)).exitcode == 1
        print(f"full disk ({'real' if args.small_disk else 'simulated'}): {len(others)}")
        reads = sum(trials.crowd() for _ in others)
        print(f"two runs and compact at once: {len(others)}, under {reads} reads")
        parts = sorted(Store(trials.after).manifest().live_parts())
        parts = chance.sample(parts, min(len(parts), 4 * args.others))
        for part in parts:
            trials.lose(part, chance.choice([Path.unlink, cut_short, flip_a_bit]))
        print(f"a missing, cut or altered part: {len(parts)}")
        for kill in range(1, args.kills + 1):
            while not trials.kill(chance.random()):
                pass
            if kill % 5 == 0 or kill == args.kills:
                print(f"kill -9: {kill}", flush=True)


if __name__ == "__main__":
    main()
