"""The SQL that turns a manifest's parts into views."""

from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Database

from photale.storage import corrections
from photale.storage.files import open_to
from photale.storage.manifest import Manifest
from photale.storage.schemas import SCHEMAS

VIEWS = (Path(__file__).parent / "views.sql").read_text(encoding="utf-8")

#: The ledger's profile for `scan`, whose results every profile shares.
SHARED = "*"

_defined: dict[str, Database] = {}


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def views_sql(manifest: Manifest, root: str) -> str:
    """The store's own `views.sql`, which must follow the store when it is copied."""
    place = f"coalesce(getvariable('store'), (SELECT '.' FROM glob('views.sql')), {literal(root)})"
    return _variables(manifest, place, None) + _definitions(manifest)


def open_views(manifest: Manifest, root: Path, profile: str | None, private: bool) -> Database:
    """A connection that sees one commit. Only a `private` one may change more than itself.

    Defining the views takes longer than most queries, and a run connects dozens of times. So they
    are defined once in a process, and find their parts in variables, which are a connection's own.
    """
    variables = _variables(manifest, literal(str(root)), profile)
    definitions = _definitions(manifest)
    database = None if private else _defined.get(definitions)
    if database is None:
        # Without the first, a query that names a URL would download an extension.
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
        database = duckdb.connect(config=config | {"enable_external_file_cache": False})
        for table in filter(manifest.lacks_columns, SCHEMAS):
            database.execute("CREATE SCHEMA IF NOT EXISTS blank")
            database.from_arrow(SCHEMAS[table].empty_table()).create(f"blank.{table}")
        open_to(root, database)
        database.execute(variables + definitions)
        if not private:
            _defined[definitions] = database
    db = database if private else database.cursor()
    open_to(root, db)
    return db.execute(variables + "SET enable_progress_bar = false")


def focus(db: Database, picks: str = "true", *parameters: object) -> None:
    """From now on this connection has results only for the albums whose `picks` meet a condition.

    Each view of an album's results starts by reading the ledger several times over. Here that is
    done once: a view looks for what it names among the connection's temporary tables first.
    """
    db.execute(f"CREATE TEMP TABLE picks AS FROM picks WHERE {picks}", parameters)
    db.execute("CREATE TEMP TABLE album_heads AS FROM album_heads")


def _variables(manifest: Manifest, place: str, profile: str | None) -> str:
    values = {
        "root": place,
        # DuckDB takes a file's name for a glob.
        "escaped_root": r"regexp_replace(getvariable('root'), '[*?[]', '[\0]', 'g')",
        "profile": literal(profile) if profile else "NULL",
        "corrections": literal(corrections.as_json(manifest)[0]),
    }
    lists = []
    for table, parts in manifest.parts.items():
        if table == "edges":
            parts = parts + [part for graph in manifest.graphs.values() for part in graph["parts"]]
        lists.append(f"{literal(table)}: [{', '.join(map(literal, parts))}]")
    values["parts"] = f"{{{', '.join(lists)}}}"  # One statement, since every connection pays.
    return "".join(f"SET VARIABLE {name} = {value};\n" for name, value in values.items())


def _definitions(manifest: Manifest) -> str:
    lines = ["", "CREATE SCHEMA parts;"]
    lines += [f"CREATE VIEW parts.{table} AS {_rows(manifest, table)};" for table in SCHEMAS]
    made = f"from_json(getvariable('corrections'), {literal(corrections.as_json(manifest)[1])})"
    some = "getvariable('corrections') <> '[]'"  # With none, the planner drops the joins to them.
    lines.append(f"CREATE VIEW corrections AS SELECT unnest({made}, max_depth := 2) WHERE {some};")
    return "\n".join([*lines, "", VIEWS])


def _rows(manifest: Manifest, table: str) -> str:
    parts = f"getvariable('parts')['{table}']"
    files = f"list_transform({parts}, lambda part: getvariable('escaped_root') || '/' || part)"
    # Or a folder named like `year=2020` above the store would become a column.
    source = f"read_parquet({files}, hive_partitioning = false"
    # A reader may not write, so what an older store lacks comes from an empty table.
    if table not in manifest.parts:
        return f"FROM blank.{table}"
    if manifest.lacks_columns(table):
        rows = f"FROM (FROM blank.{table} UNION ALL BY NAME FROM {source}, union_by_name = true))"
    else:
        rows = f"FROM {source})"
    if table == "ledger":
        rows += f" WHERE profile IN (coalesce(getvariable('profile'), profile), '{SHARED}')"
    return rows
