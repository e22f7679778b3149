"""Turn a graph's file or address into one Parquet table of edges between terms."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import duckdb

from photale.errors import PhotaleError, UsageError
from photale.graphs.download import RefusedError, downloaded, is_url, without_secrets
from photale.graphs.edges import drop_bad_rows, make_edges
from photale.graphs.files import GraphFile
from photale.graphs.kinds import KINDS, Reader
from photale.graphs.layouts import Layout, recognise
from photale.graphs.statements import Statements
from photale.graphs.visual_genome import apply_aliases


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
        bad, examples = drop_bad_rows(file, statements)
        aliases = _apply_aliases(kind, origin, cache, statements)
        make_edges(db, name, KINDS[kind].merge)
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
