"""Commands that should stay quick on a large library, each as a whole process, best of three.

    python benchmarks/corners.py [--scale 1]

A `tell` with nothing to do over 20,000 files is set against Prefect's start-up: a process that runs
one empty flow. The other commands run on a store of 100,000 files, and on one of a single album,
since `explain` needs one. The first run generates the libraries and their stores.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from albums import deal
from large_store import large_store, run_stages
from timing import PHOTALE, row, table, timed

import photale

EMPTY_FLOW = """
from photale.flows.connection import prefect_server
with prefect_server():
    from prefect import flow
    flow(lambda: None, name="empty")()
"""


def best(*command):
    return min(timed(*command) for _ in range(3)).seconds


def lookups(store):
    query = "SELECT album_id, album FROM picks ORDER BY album_id LIMIT 1"
    (album,) = photale.sql(query, store=store).to_pylist()
    story = f"SELECT title, text FROM stories WHERE album_id = '{album['album_id']}'"
    commands = {"status": [], "explain": [album["album_id"]], "sql": [story]}
    return {name: best(*PHOTALE, name, *rest, "--store", store) for name, rest in commands.items()}


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of the full sizes")
    args = parser.parse_args()
    told, looked_up = round(20_000 * args.scale), round(100_000 * args.scale)
    (photos, store), (_, large) = large_store(told), large_store(looked_up)
    run_stages(*deal(None, folder, 1), profile="default", store=folder / "store")

    table("command", "seconds", "against", "result", "target")
    start = best(sys.executable, "-c", EMPTY_FLOW)
    tell = best(*PHOTALE, "tell", photos, "--store", store)
    name = f"`tell` with no change, {told:,} files"
    row(name, f"{tell:.2f}", f"{start:.2f}", f"{tell - start:.1f} s more", "at most 3 s more")
    small = lookups(folder / "store")
    for name, seconds in lookups(large).items():
        figures = f"{seconds:.2f}", f"{small[name]:.2f}", f"{seconds / small[name]:.1f} times"
        row(f"`{name}`, {looked_up:,} files", *figures, "at most 2 times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
