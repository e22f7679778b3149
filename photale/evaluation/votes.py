"""Read a filled-in ranking sheet back, and check it against the sheet's key."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from photale.errors import PhotaleError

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
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            headers = ([name.strip().lower() for name in row] for row in rows)
            if header := next((row for row in headers if set(COLUMNS) <= set(row)), None):
                for row in rows:
                    cells = dict(zip(header, row, strict=False))
                    yield rows.line_num, [cells.get(name, "").strip() for name in COLUMNS]
                return
        except csv.Error as error:
            raise PhotaleError(f"{path}, line {rows.line_num}: {error}") from error
    raise PhotaleError(f"{path}: expected CSV in UTF-8 with the columns {', '.join(COLUMNS)}")


def _whole(text: str) -> int:
    """0, which is no album's number and no rank, for anything else."""
    return int(match[1]) if (match := _WHOLE.fullmatch(text)) else 0
