"""CSV as spreadsheets save it, and CSV that is safe to open in one."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-16, UTF-8 or Windows-1252. A detector would take some UTF-8, such as "A→B", for 1252."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors)


def find_table(text: str, is_header: Callable[[list[str]], bool]) -> tuple[list[str], Any]:
    """The header, empty if there is none, and a `csv.reader` of the rows below it.

    The header shows the delimiter. A title or notes may come before it.
    """
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        if header := next(filter(is_header, rows), []):
            break
    return header, rows


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(value: object) -> object:
    # A spreadsheet would run such text as a formula. A leading quote keeps it text.
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value
