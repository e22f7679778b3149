"""CPU-seconds for each stage and bytes for each photo, on one core, to size a large library.

    python benchmarks/sizing.py PHOTOS [--count 100]

PHOTOS is a folder or zip of JPEGs. Its first are told in albums of five. One more album goes first,
to load the models.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from albums import deal
from timing import row, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from stages import run_stages

from photale.storage.store import Store
from photale.storybook.build import build_book
from photale.tasks import STAGES, runner
from photale.tasks.jobs import open_job

ALBUM = 5


def sizes(store):
    parts = sum((store.root / part).stat().st_size for part in store.manifest().live_parts())
    return parts, sum(file.stat().st_size for file in store.root.glob("book/**/*.*"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=100)
    args = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # Threads that wait would count too.
    with tempfile.TemporaryDirectory() as folder:
        store, library = Store(Path(folder, "store")), Path(folder, "library")
        *albums, first = deal(args.photos, library, args.count // ALBUM + 1)
        photos, first = ALBUM * len(albums), first.rename(Path(folder, "first"))
        run_stages(first, profile="default", store=store.root)
        build_book(store, "default")
        before = sizes(store)
        run_stages(library, profile="default", store=store.root, stages=[])
        job = open_job(store, "default", "sizing", [str(library.resolve())])

        table("stage", "CPU-seconds", "ms a photo", "core-hours a million")
        with store.lock():
            for name in [*STAGES, "book"]:
                started = time.process_time()
                build_book(store, "default") if name == "book" else runner.run_stage(job, name)
                each = (seconds := time.process_time() - started) / photos
                row(name, f"{seconds:.2f}", f"{each * 1e3:.1f}", f"{each * 1e6 / 3600:.1f}")
        for what, old, new in zip(["Parquet", "book"], before, sizes(store), strict=True):
            print(f"{what}: {(new - old) / photos:,.0f} bytes a photo")


if __name__ == "__main__":
    main()
