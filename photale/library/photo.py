"""A scanned file, as events are formed and photos picked from it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import TypeVar

from photale.library.places import Position

T = TypeVar("T")

#: The most photos that a story can have.
LONGEST_STORY = 30


@dataclass(slots=True, eq=False)
class Photo:
    """The fields before `instant` are columns of `photos`."""

    file: str
    path: str
    photo_id: str
    digest: str = ""
    bytes: int | None = None
    width: int | None = None
    taken_at: datetime | None = None
    utc_offset: int | None = None
    dated_by: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    screenshot: bool | None = None
    given_album: str | None = None
    given_position: int | None = None
    #: Seconds on one clock for all time zones, once `in_order` has seen the photo.
    instant: float | None = None

    @property
    def position(self) -> Position | None:
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude


def distinct(photos: list[Photo]) -> list[Photo]:
    """The first of each set of identical files."""
    firsts: dict[str, Photo] = {}
    for photo in photos:
        firsts.setdefault(photo.photo_id, photo)
    return list(firsts.values())


def pause(earlier: Photo, later: Photo) -> float | None:
    """The seconds between two photos, if both are dated."""
    if earlier.instant is None or later.instant is None:
        return None
    return abs(later.instant - earlier.instant)


def seconds_apart(earlier: Photo, later: Photo) -> float:
    """0 unless both are dated."""
    return pause(earlier, later) or 0


def runs(items: list[T], parted: Callable[[T, T], bool]) -> list[list[T]]:
    """Cut a list between the neighbours that are `parted`."""
    cuts = [at for at, pair in enumerate(pairwise(items), 1) if parted(*pair)]
    return [items[start:end] for start, end in pairwise([0, *cuts, len(items)]) if items]
