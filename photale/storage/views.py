"""The SQL that turns a manifest's parts into views."""

import glob
from pathlib import Path

from photale.storage import corrections
from photale.storage.manifest import Manifest

VIEWS = (Path(__file__).parent / "views.sql").read_text(encoding="utf-8")

#: The ledger's profile for `scan`, whose results every profile shares.
SHARED = "*"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def views_sql(
    manifest: Manifest, root: str, profile: str | None = None, movable: bool = False
) -> str:
    """`movable` is for the copy in the store, which must follow the store when it is copied."""
    place = literal(glob.escape(root))
    if movable:
        place = f"coalesce(getvariable('store'), (SELECT '.' FROM glob('views.sql')), {place})"
    lines = [f"SET VARIABLE root = {place};", "CREATE SCHEMA parts;"]
    for table, parts in manifest.parts.items():
        if table == "edges":
            parts = parts + [part for graph in manifest.graphs.values() for part in graph["parts"]]
        names = ", ".join(map(literal, parts))
        files = f"list_transform([{names}], lambda part: getvariable('root') || '/' || part)"
        # Or a folder named like `year=2020` above the store would become a column.
        rows = f"FROM read_parquet({files}, hive_partitioning = false)"
        if table == "ledger" and profile:
            rows += f" WHERE profile IN ({literal(profile)}, '{SHARED}')"
        lines.append(f"CREATE VIEW parts.{table} AS {rows};")
    made = ", ".join(map(literal, corrections.as_json(manifest)))
    lines.append(f"CREATE VIEW corrections AS SELECT unnest(from_json({made}), max_depth := 2);")
    return "\n".join([*lines, "", VIEWS])
