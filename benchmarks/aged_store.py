"""A store after a year of small runs, against the same data written at once.

    python benchmarks/aged_store.py PROFILE [--runs 365]

The stages run once, on one made-up album a day. Their results are then replayed through the
runner's commits, a day at a time. Each day also commits ten earlier albums' entries again, as
edits do, so that superseded entries pile up. `photale compact` is never called.
"""

import argparse
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.compute as pc
from timing import row, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from photos import make_album
from stages import run_stages

import photale
from photale.storage.repair import RESULTS
from photale.storage.store import Store
from photale.tasks import STAGES, runner
from photale.tasks.jobs import Change, open_job

QUERIES = ["FROM stories", "SELECT term, count(*) FROM terms GROUP BY term", "FROM photos"]


def replay(fresh, aged, profile):
    with fresh.connect() as db:
        tables = {name: db.sql(f"FROM parts.{name}").to_arrow_table() for name in RESULTS}
        heads = db.sql("SELECT * EXCLUDE (commit, run_id) FROM heads").to_arrow_table().to_pylist()
    days = {}
    for entry in heads:
        days.setdefault(entry["event"], []).append(entry)
    days = [days[event] for event in sorted(days)]
    with aged.lock():
        with aged.commit() as manifest:
            Change(profile, {}, []).apply(manifest)
        for number, day in enumerate(days):
            job = open_job(aged, profile, f"day-{number}")
            again = [entry for earlier in days[:number][-10:] for entry in earlier]
            for stage in STAGES:
                new, old = ([e for e in some if e["stage"] == stage] for some in (day, again))
                keys = pc.field("key").isin([entry["key"] for entry in new])
                rows = {name: whole.filter(keys) for name, whole in tables.items()}
                parts = {t: aged.write_part(t, some) for t, some in rows.items() if len(some)}
                run = {"started_at": datetime.now(UTC), "computed": len(new)}
                runner.commit(job, stage, runner.Receipt(new + old, parts), run)


def compare(label, action, stores):
    """In turn, and in CPU time, so that other work on the machine counts against neither."""
    seconds = [[], []]
    for _ in range(3):
        for store, times in zip(stores, seconds, strict=True):
            started = time.process_time()
            action(store.root)
            times.append(time.process_time() - started)
    fresh, aged = map(statistics.median, seconds)
    row(label, f"{fresh:.2f} s", f"{aged:.2f} s", f"{aged / fresh:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile")
    parser.add_argument("--runs", type=int, default=365)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        library, stores = Path(folder, "photos"), [Store(Path(folder, n)) for n in "ab"]
        for day in range(args.runs):
            make_album(library / f"day-{day:04}", [2 * day, 2 * day + 1])
        run_stages(library, profile=args.profile, store=stores[0].root)
        replay(*stores, args.profile)

        def no_change(store):
            assert not any(run_stages(library, profile=args.profile, store=store).values())

        same = "SELECT album, text FROM stories ORDER BY ALL"
        assert photale.sql(same, store=stores[0].root) == photale.sql(same, store=stores[1].root)
        for store in stores:
            entries = len(photale.sql("SELECT key FROM parts.ledger", store=store.root))
            print(f"{len(store.manifest().live_parts())} parts, {entries:,} ledger entries")
        table("", "written at once", f"after {args.runs} runs", "ratio")
        for query in QUERIES:
            compare(f"`{query}`", lambda store, q=query: photale.sql(q, store=store), stores)
        compare("a run with no change", no_change, stores)


if __name__ == "__main__":
    main()
