"""Run any stage: find the missing keys, compute them a batch at a time, and commit.

An item's key hashes its inputs, the stage's settings and its model. Computing only the missing
keys gives incremental runs, resume, staleness and reruns.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Database
from tqdm import tqdm

from photale.storage.compaction import append
from photale.storage.schemas import SCHEMAS
from photale.storage.views import SHARED, focus
from photale.tasks import STAGES
from photale.tasks.jobs import Job
from photale.tasks.settled import Basis
from photale.tasks.stage import Failure, Stage

#: A row of the ledger, less what the committer adds.
Entry = dict[str, Any]


@dataclass
class Work:
    batches: list[list[Entry]]
    reused: list[Entry]
    retired: list[Entry]
    #: Given if doing this work leaves the stage nothing to do, under any root.
    basis: Basis | None = None


@dataclass
class Receipt:
    """Parts that a worker has written, and the entries that will make them current."""

    entries: list[Entry] = field(default_factory=list)
    parts: dict[str, str] = field(default_factory=dict)


@dataclass
class Counts:
    computed: int = 0
    reused: int = 0
    failed: int = 0
    retired: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{what: count + vars(other)[what] for what, count in vars(self).items()})


def survey(job: Job, stage: Stage, db: Database, items: str) -> None:
    """Fill the table `survey` with each item's key and, unless it is current, `why` not."""
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE survey AS
        WITH wanted AS (
            SELECT *, $roots::VARCHAR[] IS NULL OR under(event, $roots::VARCHAR[]) AS asked
            FROM ({items})
        )
        SELECT w.item, w.event, w.path, w.inputs, w.asked, h.cause,
            $settings AS settings, $model AS model, h.settings AS old_settings,
            md5(concat_ws(chr(0), $stage, w.item, w.inputs, $settings, $model, $salt)) AS key,
            CASE WHEN h.key IS NULL THEN 'not computed yet'
                 WHEN h.settings <> $settings THEN 'settings changed'
                 WHEN h.model <> $model THEN 'model changed'
                 WHEN h.inputs <> w.inputs THEN 'inputs changed' END AS why
        FROM wanted w LEFT JOIN (FROM heads WHERE stage = $stage) h USING (item)
        """,
        {
            "roots": job.roots,
            "stage": stage.name,
            "settings": job.recipe(stage.name),
            "model": stage.fingerprint(),
            "salt": "" if stage.reusable else job.run_id,
        },
    )


def find_work(job: Job, name: str) -> Work:
    stage = job.stage(name)
    basis = Basis(stage)
    with job.store.connect(job.profile) as db:
        if stage.after and basis.is_settled(db):
            return Work([], [], [])
        survey(job, stage, db, stage.items(db, job.roots))
        undone = db.sql(
            """
            SELECT DISTINCT ON (item) item, s.path, event, key, s.settings, s.model, s.inputs, asked
            FROM survey s
            WHERE why IS NOT NULL OR item IN (
                SELECT item FROM failures WHERE stage = $1 AND passing)
            ORDER BY item, asked DESC, s.path
            """,
            params=[name],
        ).to_arrow_table()
        due = undone.filter(undone["asked"]).drop_columns("asked")
        retired = db.sql(
            """
            (SELECT item FROM heads WHERE stage = $1
             UNION SELECT item FROM failures WHERE stage = $1)
            EXCEPT SELECT item FROM survey
            """,
            params=[name],
        ).to_arrow_table()
    missing: list[Entry] = []
    reused: list[Entry] = []
    if len(due):
        with job.store.connect() as db:  # Any profile's result will do.
            db.register("due", due)
            entries = db.sql(
                """
                SELECT DISTINCT ON (key) due.*, l.digest, l.cause
                FROM due LEFT JOIN (FROM parts.ledger WHERE NOT passing) l USING (key)
                ORDER BY key
                """
            ).order("event, path")
            for entry in entries.to_arrow_table().to_pylist():
                (reused if entry["digest"] else missing).append(entry)
    size = stage.batch_size or len(missing) or 1
    batches = [missing[start : start + size] for start in range(0, len(missing), size)]
    return Work(batches, reused, retired.to_pylist(), basis if len(due) == len(undone) else None)


def compute(job: Job, name: str, batch: list[Entry]) -> Receipt:
    """Compute one batch and write its parts. Runs on any worker; commits nothing."""
    stage, entries = job.stage(name), pa.Table.from_pylist(batch)
    with job.store.connect(job.profile) as db:
        db.register("batch", entries)
        if stage.item == "album_id":
            focus(db, "album_id IN (SELECT item FROM batch)")
        output = stage.compute(db)
        receipt, digests = Receipt(), dict.fromkeys(entries["item"].to_pylist(), "")
        for table, rows in output.tables.items():
            if len(rows):
                keys = entries["key"].take(pc.index_in(rows[stage.item], entries["item"]))
                receipt.parts[table] = job.store.write_part(table, rows.append_column("key", keys))
                for item, digest in _digests(db, rows, stage.item):
                    digests[item] += digest
    failures: dict[str, Failure] = {failure.item: failure for failure in output.failures}
    for entry in batch:
        entry = entry | {"digest": digests[entry["item"]] or "empty"}
        if failure := failures.get(entry["item"]):
            entry |= {"cause": failure.cause, "passing": failure.passing}
        receipt.entries.append(entry)
    return receipt


def _digests(db: Database, rows: pa.Table, item: str) -> list[tuple[str, str]]:
    """Hash each item's rows: later stages redo nothing if a recomputed result is the same."""
    query = f"SELECT {item}, md5(string_agg(r::VARCHAR ORDER BY r::VARCHAR)) FROM rows r GROUP BY 1"
    return db.register("rows", rows).sql(query).fetchall()


def commit(
    job: Job, name: str, receipt: Receipt, run: Entry | None = None, basis: Basis | None = None
) -> None:
    """Make a receipt's results current. `run` is the stage's row of `runs`, if these end it."""
    with job.store.commit() as manifest:

        def add(table: str, rows: list[Entry]) -> None:
            append(job.store.root, manifest, table, pa.Table.from_pylist(rows, SCHEMAS[table]))

        manifest.add(receipt.parts)
        about: Entry = {"run_id": job.run_id, "profile": job.profile, "stage": name}
        stamp = about | {"commit": manifest.commit, "passing": False}
        if STAGES[name].shared:
            stamp["profile"] = SHARED
        if receipt.entries:
            add("ledger", [stamp | entry for entry in receipt.entries])
        if basis:
            with job.store.connect(job.profile, at=manifest) as db:
                about["basis"] = basis.digest(db)
        if run:
            add("runs", [about | run | {"settings": job.recipe(name)}])


def _in_turn(job: Job, name: str, batches: list[list[Entry]]) -> Iterator[Receipt]:
    return (compute(job, name, batch) for batch in batches)


def run_stage(
    job: Job,
    name: str,
    compute_all: Callable[[Job, str, list[list[Entry]]], Iterable[Receipt]] = _in_turn,
) -> Counts:
    """Bring a stage up to date, committing each batch. A flow's `compute_all` makes them tasks."""
    started_at, clock = datetime.now(UTC), time.monotonic()
    work = find_work(job, name)
    counts = Counts(reused=len(work.reused), retired=len(work.retired))
    total, unit = sum(map(len, work.batches)), STAGES[name].unit
    # What needs no computing goes with the first batch, so that readers see the change whole.
    pending, left = Receipt(work.reused + work.retired), total
    with tqdm(
        desc=name, total=total, unit=f" {unit}", leave=False, disable=None if total else True
    ) as bar:
        batches = work.batches
        for last_try in (False, True):  # A passing fault gets one more, then waits for a later run.
            unlucky: set[str] = set()
            for receipt in compute_all(job, name, batches) if batches else ():
                unlucky |= {e["item"] for e in receipt.entries if e.get("passing") and not last_try}
                entries = [entry for entry in receipt.entries if entry["item"] not in unlucky]
                failed = sum(entry["cause"] is not None for entry in entries)
                counts += Counts(computed=len(entries) - failed, failed=failed)
                pending = Receipt(pending.entries + entries, receipt.parts)
                if left := left - len(entries):  # The last batch waits for the run's own row.
                    commit(job, name, pending)
                    pending = Receipt()
                if any(entry.get("passing") for entry in entries):
                    work.basis = None
                bar.update(len(entries))
            batches = [some for b in batches if (some := [e for e in b if e["item"] in unlucky])]
    run = {"started_at": started_at, "seconds": time.monotonic() - clock} | vars(counts)
    commit(job, name, pending, run, work.basis)
    return counts
