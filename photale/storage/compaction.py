"""Keep a store quick and small: merge small parts, and delete those that nothing names."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from photale.storage.files import entries, names_in, touch
from photale.storage.manifest import Manifest
from photale.storage.parts import read_part, write_part
from photale.storage.schemas import SCHEMAS, conform

#: A commit merges a table that has more small parts than this.
CROWD = 8
#: In bytes. A tiny part costs nothing to rewrite, and a full one has nothing to gain.
TINY, FULL = 1 << 19, 1 << 25
#: In bytes. New rows may join a part below this size.
SLIGHT = 1 << 16
#: In seconds: how long a reader may go on using the commit that it opened.
GRACE = 3600


def append(root: Path, manifest: Manifest, table: str, rows: pa.Table) -> None:
    """Add rows, in one part with the last if that is slight: every query opens every part."""
    parts = manifest.parts[table]
    if any(size < SLIGHT for size in _small(root, table, parts[-1:]).values()):
        rows = pa.concat_tables(conform(table, t) for t in (read_part(root, parts.pop()), rows))
    parts.append(write_part(root, table, rows))


def merge_crowded(root: Path, manifest: Manifest) -> None:
    for table, parts in manifest.parts.items():
        if len(parts) > CROWD and len(small := _small(root, table, parts)) > CROWD:
            # A part waits for the rest to match its size, so that a row is rewritten log n times.
            while small and max(small.values()) > max(TINY, sum(small.values()) / 2):
                del small[max(small, key=small.__getitem__)]
            _merge(root, manifest, table, list(small))


def merge_all(root: Path, manifest: Manifest) -> None:
    for table, parts in manifest.parts.items():
        if table == "ledger":  # Even a full part may hold entries that are now superseded.
            _merge(root, manifest, table, list(parts))
        elif len(small := _small(root, table, parts)) > 1:
            _merge(root, manifest, table, list(small))


def start_grace(root: Path, parts: Iterable[str]) -> None:
    """A part that has left the manifest keeps the time of that as its modification time."""
    for part in parts:
        with suppress(FileNotFoundError):
            touch(root / part)


def sweep(root: Path, manifest: Manifest, grace: float = GRACE) -> int:
    """Delete what was replaced, or left by a killed run, over `grace` ago. Returns its bytes."""
    live, deadline, freed = manifest.live_parts(), time.time() - grace, 0
    for table in names_in(root / "parts") & SCHEMAS.keys():
        for file in entries(root / "parts" / table):
            part = f"parts/{table}/{file.name}"
            unlisted = ".parquet" in file.name and part not in live
            if unlisted and (not grace or file.stat().st_mtime <= deadline):
                freed += file.stat().st_size
                (root / part).unlink()
    return freed


def _small(root: Path, table: str, parts: list[str]) -> dict[str, int]:
    files = {f"parts/{table}/{file.name}": file for file in entries(root / "parts" / table)}
    sizes = {part: files[part].stat().st_size for part in parts if part in files}
    return {part: size for part, size in sizes.items() if size < FULL}


def _merge(root: Path, manifest: Manifest, table: str, parts: list[str]) -> None:
    merged = []
    for group in _groups(root, parts):
        rows = pa.concat_tables(read_part(root, part) for part in group)
        pieces = _set_aside(root, manifest, rows) if table == "ledger" else [rows]
        merged += [write_part(root, table, piece) for piece in pieces]
    manifest.parts[table] = [part for part in manifest.parts[table] if part not in parts] + merged


def _groups(root: Path, parts: list[str]) -> Iterator[list[str]]:
    """Enough parts at a time to make a full one, so that memory does not grow with the store."""
    group, size = [], 0
    for part in parts:
        group.append(part)
        size += (root / part).stat().st_size
        if size >= FULL or part == parts[-1]:
            yield group
            group, size = [], 0


def _set_aside(root: Path, manifest: Manifest, rows: pa.Table) -> list[pa.Table]:
    """Mark superseded entries and give them their own part, which the views then skip unread."""
    columns = ["profile", "stage", "item", "commit", "passing", "superseded"]
    ledger = pa.concat_tables(read_part(root, part, columns) for part in manifest.parts["ledger"])
    with duckdb.connect() as db:
        db.register("ledger", ledger).register("entries", rows)
        marked = db.sql(
            """
            -- A mark stays, or losing a part would bring old entries back in the middle of a run.
            SELECT e.* REPLACE (
                nullif(e.superseded OR e.commit < if(e.passing, latest, head), false) AS superseded
            )
            FROM entries e LEFT JOIN (
                SELECT profile, stage, item, max(commit) AS latest,
                       max(commit) FILTER (NOT passing) AS head
                FROM ledger WHERE superseded IS NULL GROUP BY ALL
            ) USING (profile, stage, item)
            ORDER BY stage, e.commit, item
            """
        ).to_arrow_table()
    standing, superseded = marked.filter(pc.is_null(marked["superseded"])), marked["superseded"]
    return [standing, marked.filter(superseded)] if len(standing) < len(marked) else [standing]
