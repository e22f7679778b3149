"""CPU-seconds for each stage and bytes for each photo, on one core, to size a large library.

    python benchmarks/sizing.py PHOTOS [--count 100]

The folder's first photos are told in albums of five. One more album goes first, to load the models.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from stages import run_stages

from photale.storage.store import Store
from photale.storybook.build import build_book
from photale.tasks import STAGES, runner
from photale.tasks.jobs import open_job

ALBUM = 5


def lay_out(photos, folder):
    for number, photo in enumerate(photos):
        (album := folder / f"album-{number // ALBUM}").mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, album)
    return folder


def sizes(store):
    parts = sum((store.root / part).stat().st_size for part in store.manifest().live_parts())
    return parts, sum(file.stat().st_size for file in store.root.glob("book/**/*.*"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=100)
    args = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # Threads that wait would count too.
    first, photos = (found := sorted(args.photos.glob("*.jpg")))[-ALBUM:], found[: args.count]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store"))
        run_stages(lay_out(first, Path(folder, "first")), profile="default", store=store.root)
        build_book(store, "default")
        before, library = sizes(store), lay_out(photos, Path(folder, "library"))
        run_stages(library, profile="default", store=store.root, stages=[])
        job = open_job(store, "default", "sizing", [str(library.resolve())])

        print("| stage | CPU-seconds | ms a photo | core-hours a million |")
        with store.lock():
            for name in [*STAGES, "book"]:
                started = time.process_time()
                build_book(store, "default") if name == "book" else runner.run_stage(job, name)
                each = (seconds := time.process_time() - started) / len(photos)
                print(f"| {name} | {seconds:.2f} | {each * 1e3:.1f} | {each * 1e6 / 3600:.1f} |")
        for what, old, new in zip(["Parquet", "book"], before, sizes(store), strict=True):
            print(f"{what}: {(new - old) / len(photos):,.0f} bytes a photo")


if __name__ == "__main__":
    main()
