"""Bring a store back to a state that a run can finish from."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from photale.storage.manifest import Manifest
from photale.storage.parts import fault_in, read_part, write_part
from photale.storage.schemas import SCHEMAS, TEXT, conform

#: The tables that stages fill, and so can fill again.
RESULTS = [table for table in SCHEMAS if table != "ledger" and "key" in SCHEMAS[table].names]
#: A ledger entry's digest holds one MD5 for each table in which its key has rows.
DIGEST_LENGTH = 32


def faults(root: Path, manifest: Manifest) -> dict[str, str]:
    return {part: fault for part in manifest.live_parts() if (fault := fault_in(root, part))}


def mend(root: Path, manifest: Manifest) -> None:
    """Give up damaged parts, and add the tables and columns that an older store lacks."""
    lost = faults(root, manifest)
    for name, graph in list(manifest.graphs.items()):
        for part in lost.keys() & graph["parts"]:
            remedy = "`photale graph add` restores one that you imported"
            _say(f"{root / part} is {lost[part]}: the graph {name} is dropped; {remedy}")
            manifest.graphs.pop(name, None)
    for table, parts in manifest.parts.items():
        for part in lost.keys() & parts:
            again = table == "ledger" or table in RESULTS
            fate = "will be computed again" if again else "cannot be computed again, and is lost"
            _say(f"{root / part} is {lost[part]}: what it held {fate}")
            parts.remove(part)
    _add_columns(root, manifest)
    if lost:
        _drop_partial_results(root, manifest)


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _add_columns(root: Path, manifest: Manifest) -> None:
    for table, schema in SCHEMAS.items():
        # An empty part gives a table its columns before it has rows.
        parts = manifest.parts.get(table) or [write_part(root, table, schema.empty_table())]
        manifest.parts[table] = parts
        if manifest.lacks_columns(table):
            for part, rows in _read(root, manifest, table):
                if not set(schema.names) <= set(rows.column_names):
                    _swap(root, manifest, table, part, conform(table, rows))
            manifest.columns[table] = schema.names


def _drop_partial_results(root: Path, manifest: Manifest) -> None:
    """Keep a key only if it has its ledger entry and all of its rows.

    The stages then find the others missing, and no leftover row doubles one that they write.
    """
    tables_with: Counter[str] = Counter()
    for table in RESULTS:
        tables_with.update(set(_columns(root, manifest, table, "key")["key"].to_pylist()))
    ledger = _columns(root, manifest, "ledger", "key", "digest").drop_null().to_pydict()
    whole = pa.array(
        {
            key
            for key, digest in zip(ledger["key"], ledger["digest"], strict=True)
            if tables_with[key] >= len(digest) // DIGEST_LENGTH
        },
        TEXT,
    )
    for table in ["ledger", *RESULTS]:
        for part, rows in _read(root, manifest, table):
            kept = pc.or_(pc.is_in(rows["key"], whole), pc.is_null(rows["key"]))
            if kept.to_numpy().all():
                continue
            # An entry without a key retires its item. Deleting it would bring an older one back.
            blanked = rows.filter(pc.invert(kept)).drop_columns("key")
            rows = rows.filter(kept)
            if table == "ledger":
                rows = pa.concat_tables([rows, conform(table, blanked)])
            _swap(root, manifest, table, part, rows)


def _columns(root: Path, manifest: Manifest, table: str, *names: str) -> pa.Table:
    return pa.concat_tables(read_part(root, part, list(names)) for part in manifest.parts[table])


def _read(root: Path, manifest: Manifest, table: str) -> Iterator[tuple[str, pa.Table]]:
    return ((part, read_part(root, part)) for part in list(manifest.parts[table]))


def _swap(root: Path, manifest: Manifest, table: str, part: str, rows: pa.Table) -> None:
    parts = manifest.parts[table]
    parts[parts.index(part)] = write_part(root, table, rows)
