"""Turn a graph's file or address into one Parquet table of edges between terms."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import duckdb
import pyarrow as pa

from photale.errors import PhotaleError, UsageError
from photale.graphs import phrases
from photale.graphs.download import RefusedError, downloaded, is_url, without_secrets
from photale.graphs.files import GraphFile
from photale.graphs.kinds import KINDS, Reader
from photale.graphs.layouts import Layout, recognise
from photale.graphs.statements import Statements
from photale.graphs.visual_genome import apply_aliases

SHOWN = 5


@dataclass(frozen=True)
class Origin:
    given: str
    label: str  # the same from any folder, and without a URL's secrets


@dataclass(frozen=True)
class Imported:
    digest: str
    rows: int
    edges: int
    left_out: int  # good rows that can carry no bridge, such as other languages and synonyms
    bad: int
    examples: list[str]  # the first bad rows, each with its place and problem
    aliases: list[str]  # the lists of aliases that were found and applied


def locate(kind: str, origin: str | None) -> Origin:
    """Where a graph comes from: the file or URL that the user gave, or else its publisher."""
    if kind not in KINDS:
        raise UsageError(f"unknown kind of graph {kind!r}; choose from {', '.join(KINDS)}")
    given = KINDS[kind].url if origin is None else origin
    if not given:
        raise UsageError(f"name the file or URL to add: photale graph add {kind} FILE")
    if is_url(given):
        return Origin(given, without_secrets(given))
    if not (path := Path(given).expanduser()).is_file():
        raise PhotaleError(f"{given} is a folder" if path.is_dir() else f"no such file: {given}")
    return Origin(given, str(path.resolve()))


def import_graph(kind: str, origin: str, name: str, edges: Path, cache: Path) -> Imported:
    """Write the graph in the file or URL `origin` to the Parquet file `edges`.

    Its edges' source is `name`. Downloads and scratch files go under `cache`.
    """
    cache.mkdir(parents=True, exist_ok=True)
    with (
        _fetched(origin, cache) as file,
        tempfile.TemporaryDirectory(dir=cache) as spill,
        duckdb.connect(config={"memory_limit": "1GB", "temp_directory": spill}) as db,
    ):
        db.execute("SET enable_progress_bar = false")
        statements = Statements(db)
        _reader(kind, file)(file, statements)
        bad, examples = _check(file, statements)
        aliases = _apply_aliases(kind, origin, cache, statements)
        _make_edges(db, name, KINDS[kind].merge)
        ((used, count, digest),) = db.sql("""
            SELECT sum(rows), count(*),
                   hex(bit_xor(md5_number(concat_ws('|', head, relation, tail, weight))))
            FROM edges""").fetchall()
        if not count:
            cause = f"{file.name} has no English edge that could carry a bridge"
            raise PhotaleError("; ".join([cause, *examples[:1]]))
        db.sql("SELECT * EXCLUDE rows FROM edges ORDER BY head, tail").write_parquet(str(edges))
    left_out = statements.rows - bad - used
    return Imported(digest, statements.rows, count, left_out, bad, examples, aliases)


@contextmanager
def _fetched(origin: str, cache: Path) -> Iterator[GraphFile]:
    if is_url(origin):
        with downloaded(origin, cache) as path:
            yield GraphFile(path, without_secrets(origin), cache)
    else:
        yield GraphFile(Path(origin).expanduser(), origin, cache)


def _reader(kind: str, file: GraphFile) -> Reader:
    layout = recognise(file)
    if layout in KINDS[kind].readers:
        return KINDS[kind].readers[layout]
    others = [other for other in KINDS if layout in KINDS[other].readers]
    advice = f"; try: photale graph add {others[-1]}" if others else ""
    if (kind, layout) == ("triples", Layout.PROSE):
        advice = f" (that needs columns for head, relation and tail){advice}"
    raise PhotaleError(f"{file.name} looks like {layout.value}, not {kind}{advice}")


def _check(file: GraphFile, statements: Statements) -> tuple[int, list[str]]:
    """Take out the bad rows. Return their number and the first few, unless most rows are bad."""
    db = statements.db
    db.execute(r"""
        CREATE TABLE bad AS
        SELECT rowid AS id, place, concat_ws(' | ', head, relation, tail) AS text,
               CASE WHEN problem IS NOT NULL THEN problem
                    WHEN coalesce(trim(head), '') = '' THEN 'the head is missing'
                    WHEN coalesce(trim(relation), '') = '' THEN 'the relation is missing'
                    WHEN coalesce(trim(tail), '') = '' THEN 'the tail is missing'
                    WHEN NOT regexp_matches(relation, '\pL') THEN 'the relation has no letters'
                    WHEN NOT coalesce(weight > 0 AND isfinite(weight), false)
                        THEN 'the weight is not a positive number'
               END AS cause
        FROM statements WHERE cause IS NOT NULL;
        DELETE FROM statements WHERE rowid IN (SELECT id FROM bad)""")
    bad = db.table("bad").shape[0]
    first = db.sql(f"SELECT place, cause, text FROM bad ORDER BY place LIMIT {SHOWN}").fetchall()
    examples = [
        f"{statements.unit} {place}: {cause}: {text.strip()[:80]!r}" for place, cause, text in first
    ]
    if 2 * bad > statements.rows:
        raise PhotaleError(
            f"{file.name}: {bad:,} of {statements.rows:,} rows are bad; {examples[0]}"
        )
    return bad, examples


def _apply_aliases(kind: str, origin: str, cache: Path, statements: Statements) -> list[str]:
    applied, done = [], set()
    for name, columns in KINDS[kind].aliases.items():
        if is_url(origin):
            beside = urljoin(origin, name)
        else:
            beside = str(Path(origin).expanduser().with_name(name))
        if columns not in done and (is_url(beside) or Path(beside).is_file()):
            with suppress(RefusedError), _fetched(beside, cache) as file:
                apply_aliases(file, columns, statements)
                applied.append(name)
                done.add(columns)
    return applied


def _make_edges(db: duckdb.DuckDBPyConnection, name: str, merge: str) -> None:
    """Fill the table `edges`: match phrases to terms, and merge the rows that become equal.

    Python sees each distinct phrase once; the rows themselves stay in DuckDB.
    """
    found = db.sql("""
        SELECT head, head_is_action FROM statements
        UNION SELECT tail, tail_is_action FROM statements""").fetchall()
    schema = {"phrase": pa.string(), "action": pa.bool_(), "lead": pa.string(), "term": pa.string()}
    db.register("phrases", _table([(*it, *phrases.split(*it)) for it in found], schema))
    # What leads up to the tail belongs to the relation: (dog, can, chase a ball) is
    # (dog, chase, ball).
    db.execute("""
        CREATE TABLE matched AS
        SELECT h.term AS head, relation, t.lead, t.term AS tail, weight
        FROM statements
        JOIN phrases h ON h.phrase = head AND h.action = head_is_action
        JOIN phrases t ON t.phrase = tail AND t.action = tail_is_action
        WHERE h.term <> t.term""")

    found = db.sql("SELECT DISTINCT relation, lead FROM matched").fetchall()
    schema = dict.fromkeys(["relation", "lead", "words"], pa.string())
    db.register(
        "relations", _table([(*it, phrases.relation(" ".join(it))) for it in found], schema)
    )
    # Rounded, so that the order of a sum cannot make the same graph look changed.
    db.execute(
        f"""CREATE TABLE edges AS
        SELECT ?::VARCHAR AS source, head, words AS relation, tail,
               printf('%.9g', {merge}(weight))::DOUBLE AS weight, count(*) AS rows
        FROM matched JOIN relations USING (relation, lead) WHERE words IS NOT NULL
        GROUP BY head, words, tail""",
        [name],
    )


def _table(rows: list[tuple], schema: dict[str, pa.DataType]) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table(columns, schema=pa.schema(schema))
