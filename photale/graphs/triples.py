"""Read a user's own triples: CSV or TSV as spreadsheets save them, or Parquet."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice

import duckdb
import pyarrow as pa

from photale.errors import PhotaleError
from photale.graphs.files import GraphFile
from photale.graphs.statements import Statements

HEADINGS = {
    "head": ("head", "subject", "arg1", "start", "from", "source"),
    "relation": ("relation", "predicate", "relationship", "verb", "rel"),
    "tail": ("tail", "object", "arg2", "end", "to", "target"),
    "weight": ("weight", "count", "score", "confidence", "frequency"),
}
_NEEDED = "head, relation and tail (or subject, predicate and object)"
_ROWS = pa.schema({"place": pa.int64(), **dict.fromkeys([*HEADINGS, "problem"], pa.string())})


def read_parquet(file: GraphFile, statements: Statements) -> None:
    with file.unpacked() as path:
        try:
            table = statements.db.read_parquet(path)
            columns = _columns(table.columns)
            if columns is None:
                raise PhotaleError(f"{file.name} needs the columns {_NEEDED}")
            picked = {"weight": "NULL"} | {role: f"#{at + 1}" for role, at in columns.items()}
            table.query(
                "given",
                f"""INSERT INTO statements BY NAME
                SELECT row_number() OVER () AS place, {picked["head"]} AS head,
                       {picked["relation"]} AS relation, {picked["tail"]} AS tail,
                       try_cast(coalesce({picked["weight"]}::VARCHAR, '1') AS DOUBLE) AS weight
                FROM given""",
            )
            statements.rows, statements.unit = table.shape[0], "row"
        except duckdb.Error as error:
            raise PhotaleError(f"cannot read {file.name}: it is damaged or cut short") from error


def read_table(file: GraphFile, statements: Statements) -> None:
    text = file.text()
    start = text[: 1 << 16]
    delimiter = max("\t;|,", key=lambda it: sum(len(row) > 2 for _, row in _rows(file, start, it)))
    rows = _records(file, list(islice(_rows(file, start, delimiter), 50)), text, delimiter)

    db = statements.db
    db.from_arrow(_ROWS.empty_table()).create("cells")
    while batch := list(islice(rows, 100_000)):
        db.from_arrow(pa.table(list(zip(*batch, strict=True)), schema=_ROWS)).insert_into("cells")
        statements.rows += len(batch)
    weight = _weight(file, db, delimiter)
    db.execute(f"INSERT INTO statements BY NAME SELECT * REPLACE ({weight} AS weight) FROM cells")


def _rows(file: GraphFile, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line that it starts on."""
    # Tools write TSV without quoting, where a stray quote would swallow the lines after it.
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL,
    )
    line = 1
    try:
        for row in reader:
            cells = [cell.strip().strip('"') for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise PhotaleError(f"{file.name}, line {line}: a quotation mark is not closed") from error


def _records(
    file: GraphFile, first_rows: list[tuple[int, list[str]]], text: str, delimiter: str
) -> Iterator[tuple]:
    """The rows below the header, in the order of `_ROWS`."""
    header_line, columns, width = _header(file, first_rows)
    for line, row in _rows(file, text, delimiter):
        if line > header_line and _columns(row) != columns:  # Joined files repeat their header.
            cells = [row[at] if at < len(row) else "" for at in columns.values()]
            problem = None
            if any(row[width:]):
                problem = f"expected {width} fields, found {len(row)}"
            elif any(cell.count("\n") and cell.count(delimiter) > 1 for cell in cells):
                raise PhotaleError(f"{file.name}, line {line}: a quotation mark is not closed")
            yield line, *[*cells, ""][:4], problem


def _header(file: GraphFile, rows: list[tuple[int, list[str]]]) -> tuple[int, dict[str, int], int]:
    """The header's line (0 if there is none), each role's column, and the table's width."""
    for line, row in rows:  # A title or notes may come first.
        if columns := _columns(row):
            return line, columns, len(row)
    full = [(line, row) for line, row in rows if sum(map(bool, row)) > 2]
    used = sorted({at for _, row in full for at, cell in enumerate(row) if cell})
    known = {heading for headings in HEADINGS.values() for heading in headings}
    if len(used) not in (3, 4) or len(known & {cell.lower() for cell in full[0][1]}) > 1:
        raise PhotaleError(f"{file.name} needs a header that names {_NEEDED}")
    columns = dict(zip(HEADINGS, used, strict=False))
    if not any(char.isdigit() for _, row in full for char in "".join(row[used[2] + 1 :])):
        columns.pop("weight", None)  # A fourth column of words is a note.
    return full[0][0] - 1, columns, used[-1] + 1


def _columns(header: Sequence[str]) -> dict[str, int] | None:
    names = [name.strip().lower() for name in header]
    if not any(name in HEADINGS["relation"] for name in names):
        return None
    columns = {}
    for role, headings in HEADINGS.items():
        if found := [names.index(heading) for heading in headings if heading in names]:
            columns[role] = found[0]
    return columns if columns.keys() >= {"head", "relation", "tail"} else None


def _weight(file: GraphFile, db: duckdb.DuckDBPyConnection, delimiter: str) -> str:
    """SQL for the weight as a number. The column as a whole shows which mark is decimal."""

    def number(decimal: str, group: str) -> str:
        groups = f"[{group}'' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
        form = rf"\+?([1-9]\d{{0,2}}({groups}\d{{3}})+|\d*)([{decimal}]\d*)?([eE][+-]?\d+)?%?"
        digits = f"replace(regexp_replace(weight, '{groups}|%', '', 'g'), ',', '.')"
        return f"""CASE WHEN weight = '' THEN 1 WHEN regexp_full_match(weight, '{form}')
            THEN try_cast({digits} AS DOUBLE) / if(ends_with(weight, '%'), 100, 1) END"""

    point, comma = number(".", ","), number(",", ".")
    ((points, commas, line, value),) = db.sql(f"""
        SELECT count(point), count(comma),
               min(place) FILTER (point <> comma), arg_min(weight, place) FILTER (point <> comma)
        FROM (SELECT *, {point} AS point, {comma} AS comma FROM cells)""").fetchall()
    if points == commas and line and delimiter != "," and ("," in value or delimiter == ";"):
        raise PhotaleError(
            f"{file.name}, line {line}: the weight {value} may have decimals or thousands; "
            "save the weights without thousands separators, or with two decimals"
        )
    return comma if commas > points else point
