"""Read a filled-in ranking sheet back, and check it against the sheet's key."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from photale.errors import PhotaleError
from photale.spreadsheet import decode, find_table

COLUMNS = ("sheet", "album", "story", "rank")

#: A story's place on a sheet: the sheet's id, the album's number and the story's letter.
Place = tuple[str, int, str]

# A spreadsheet may write 1 as 1.0 or 1,00.
_WHOLE = re.compile(r"(\d+)(?:[.,]0*)?")


@dataclass(frozen=True)
class Vote:
    sheet: str
    number: int
    letter: str
    rank: int


def read_votes(path: Path, key: set[Place]) -> list[Vote]:
    """An album is ranked whole or not at all. Any fault refuses the file."""
    sizes = Counter(place[:2] for place in key)
    ranks: dict[Place, int] = {}
    for line, (sheet, album, story, rank) in _rows(path):
        if not rank:
            continue
        where, place = f"{path}, line {line}", (sheet.lower(), _whole(album), story.upper())
        if place not in key:
            raise PhotaleError(
                f"{where}: this store has no key for story {story!r} of album {album!r} on"
                f" {sheet!r}; read votes into the store that made the sheet"
            )
        if not 1 <= _whole(rank) <= sizes[place[:2]]:
            raise PhotaleError(f"{where}: the rank {rank!r} is not 1 to {sizes[place[:2]]}")
        if place in ranks:
            raise PhotaleError(f"{where}: story {story} of album {album} is ranked twice")
        ranks[place] = _whole(rank)
    if not ranks:
        raise PhotaleError(f"{path} holds no votes: its `rank` column is empty")
    for item, ranked in Counter(place[:2] for place in ranks).items():
        if ranked < sizes[item]:
            raise PhotaleError(f"{path}: rank every story of album {item[1]}, or none of them")
    return [Vote(*place, rank) for place, rank in ranks.items()]


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    # The columns that matter are ASCII, whatever code page a spreadsheet saved the stories in.
    text = decode(path.read_bytes(), errors="replace")
    try:
        header, rows = find_table(text, lambda row: set(COLUMNS) <= set(_names(row)))
        if not header:
            raise PhotaleError(f"{path}: expected CSV with the columns {', '.join(COLUMNS)}")
        for row in rows:
            cells = dict(zip(_names(header), row, strict=False))
            yield rows.line_num, [cells.get(name, "").strip() for name in COLUMNS]
    except csv.Error as error:
        raise PhotaleError(f"{path}: {error}") from error


def _names(header: list[str]) -> list[str]:
    return [name.strip().lower() for name in header]


def _whole(text: str) -> int:
    """0, which is no album's number and no rank, for anything else."""
    return int(match[1]) if (match := _WHOLE.fullmatch(text)) else 0
