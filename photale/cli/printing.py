"""Print results as a table or as JSON."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, default=_plain))


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def draw(head: str, edges: list[dict[str, Any]]) -> str:
    """A path on one line, each arrow pointing as its edge does."""
    return head + "".join(
        f" -{e['relation']}-> {e['tail']}" if e["forward"] else f" <-{e['relation']}- {e['head']}"
        for e in edges
    )


def cell(value: object) -> str:
    """One line of text, in which a file's name cannot send the terminal commands."""
    text = "" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)
    return "".join(c if c >= " " and not "\x7f" <= c <= "\x9f" else repr(c)[1:-1] for c in text)


def _plain(value: object) -> object:
    if isinstance(value, Decimal):  # DuckDB's sum of integers is one.
        return int(value) if value == value.to_integral() else float(value)
    return str(value)
