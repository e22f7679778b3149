"""Divide a folder's photos into candidate events, by time and place.

No one gap does it: lunch and an evening concert lie closer than two days of one trip. So photos
are first cut into outings, and then the outings between leaving home and coming back are joined.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath
from typing import Literal, TypeVar

import numpy as np

from photale.library.photo import Photo, distinct, pause
from photale.library.places import Position, kilometres
from photale.library.timeline import in_order

T = TypeVar("T")

HOUR, DAY = 3600, 86_400
#: A folder with no more distinct photos than this was put together by hand.
HANDPICKED = 12
#: An outing ends with a pause this long, or with a shorter one and a change of place.
LONG_PAUSE, SHORT_PAUSE, MOVED_KM = 4 * HOUR, 1.5 * HOUR, 3
#: A trip stays this far from home, has no longer pause, and lasts no longer.
AWAY_KM, TRIP_PAUSE, LONGEST_TRIP = 60, 2.5 * DAY, 31 * DAY
#: Names that say how photos got into a folder, not what they are of.
_ROLL = re.compile(
    r"(my |all |google |icloud )?(camera|roll|dcim|pictures|photos|images|library|i?phone|imports?"
    r"|downloads)([ _-](roll|uploads|photos|backup|library|from \d{4}))?|(19|20)\d\d",
    re.IGNORECASE,
)


@dataclass
class Event:
    #: Lies under the folder's path, and is that path for a whole folder.
    key: str
    name: str
    #: `given` and `folder` are the user's own albums. The others are parts of a roll.
    kind: Literal["given", "folder", "outing", "trip", "undated", "screenshots"]
    photos: list[Photo]

    @property
    def ended(self) -> float:
        return max((p.instant for p in self.photos if p.instant is not None), default=-np.inf)


def form_events(folder: str, photos: list[Photo], given: bool = False) -> list[Event]:
    """`given` photos were named one by one, and are one album whatever their dates."""
    photos, name = in_order(photos), photos[0].given_album or PurePath(folder).name
    taken = [photo for photo in photos if not photo.screenshot]
    dated = [photo for photo in taken if photo.instant is not None]
    events = [] if given or _is_one_event(name, taken, dated) else list(_split(folder, dated))
    if len(events) == 1 and len(dated) == len(photos):
        return [Event(folder, name, events[0].kind, photos)]
    if all(len(event.photos) == 1 for event in events):  # Odds and ends are best left together.
        return [Event(folder, name, "given" if given else "folder", photos)]
    undated = [photo for photo in taken if photo.instant is None]
    screenshots = [photo for photo in photos if photo.screenshot]
    events.append(Event(f"{folder}/#undated", f"{name} undated", "undated", undated))
    events.append(
        Event(f"{folder}/#screenshots", f"{name} screenshots", "screenshots", screenshots)
    )
    return [event for event in events if event.photos]


def name_by_time(photos: list[Photo]) -> str:
    return f"{photos[0].taken_at:%Y-%m-%d %H.%M}"


def runs(items: list[T], parted: Callable[[T, T], bool]) -> list[list[T]]:
    """Cut a list between the neighbours that are `parted`."""
    cuts = [at for at, pair in enumerate(pairwise(items), 1) if parted(*pair)]
    return [items[start:end] for start, end in pairwise([0, *cuts, len(items)]) if items]


def _is_one_event(name: str, taken: list[Photo], dated: list[Photo]) -> bool:
    """Small; or named by its owner and, but for a few wrong clocks, taken in one spell of days."""
    if len(distinct(taken)) <= HANDPICKED or not dated:
        return True
    spell = main_spell(dated)
    short = bool(spell) and _seconds(spell[0], spell[-1]) <= LONGEST_TRIP
    return short and not _ROLL.fullmatch(name)


def main_spell(dated: list[Photo]) -> list[Photo]:
    """The run of days on end that has nine in ten of the photos, if there is one."""
    spell = max(runs(dated, lambda a, b: _seconds(a, b) > 1.75 * DAY), key=len, default=[])
    return spell if len(spell) >= 0.9 * len(dated) else []


def _seconds(earlier: Photo, later: Photo) -> float:
    return pause(earlier, later) or 0


@dataclass(eq=False)
class _Outing:
    photos: list[Photo]
    centre: Position | None
    #: None if no photo says where it was.
    away: bool | None = None

    @property
    def start(self) -> float:
        return self.photos[0].instant or 0


def _split(folder: str, photos: list[Photo]) -> Iterator[Event]:
    outings = _outings(photos)
    _mark_away([outing for outing in outings if outing.centre])
    keys = set()
    for group in _join_trips(outings):
        photos = [photo for outing in group for photo in outing.photos]
        key = f"{folder}/#{photos[0].taken_at:%Y-%m-%dT%H:%M:%S}"
        while key in keys:  # Flying west, the same time comes twice.
            key += "+"
        keys.add(key)
        yield Event(key, name_by_time(photos), "trip" if len(group) > 1 else "outing", photos)


def _outings(photos: list[Photo]) -> list[_Outing]:
    def centre(some: list[Photo]) -> Position | None:
        positions = sorted(photo.position for photo in some if photo.position)
        return positions[len(positions) // 2] if positions else None

    def parted(before: list[Photo], after: list[Photo]) -> bool:
        if _seconds(before[-1], after[0]) > LONG_PAUSE:
            return True
        left, reached = centre(before[-5:]), centre(after[:5])
        return bool(left and reached and kilometres(left, reached) > MOVED_KM)

    stops = runs(photos, lambda a, b: _seconds(a, b) > SHORT_PAUSE)
    joined = ([photo for stop in run for photo in stop] for run in runs(stops, parted))
    return [_Outing(some, centre(some)) for some in joined]


def _mark_away(outings: list[_Outing]) -> None:
    """Home is where one keeps coming back to. People move, so only the months around count."""
    centres = np.array([outing.centre for outing in outings])
    starts = np.array([outing.start for outing in outings])
    around = [slice(*np.searchsorted(starts, [s - 180 * DAY, s + 180 * DAY])) for s in starts]
    visits = np.zeros(len(outings))
    for at, months in enumerate(around):
        there = kilometres(centres[at], centres[months]) < AWAY_KM
        stayed = there[:-1] & (np.diff(starts[months]) < TRIP_PAUSE)
        visits[at] = there[0] + (there[1:] & ~stayed).sum()
    for outing, own, months in zip(outings, visits, around, strict=True):
        outing.away = bool(own < max(2, visits[months].max() / 2))


def _join_trips(outings: list[_Outing]) -> Iterator[list[_Outing]]:
    """An outing without GPS is part of a trip if the trip goes on after it."""

    def parted(before: _Outing, after: _Outing) -> bool:
        at_home = False in (before.away, after.away)
        return at_home or _seconds(before.photos[-1], after.photos[0]) > TRIP_PAUSE

    for spell in runs(outings, parted):
        away = [at for at, outing in enumerate(spell) if outing.away]
        if not away or spell[away[-1]].start - spell[away[0]].start > LONGEST_TRIP:
            yield from _join_busy_days(spell)
        else:
            yield from _join_busy_days(spell[: away[0]])
            yield spell[away[0] : away[-1] + 1]
            yield from _join_busy_days(spell[away[-1] + 1 :])


def _join_busy_days(outings: list[_Outing]) -> Iterator[list[_Outing]]:
    """With no place to go by, a trip shows as three days or more on end with photos all day."""
    for spell in runs(outings, lambda a, b: _seconds(a.photos[-1], b.photos[0]) > 20 * HOUR):
        hours = {int((p.instant or 0) // HOUR) for outing in spell for p in outing.photos}
        days = {p.taken_at.date() for outing in spell for p in outing.photos if p.taken_at}
        if 3 <= len(days) <= LONGEST_TRIP / DAY and len(hours) >= 4 * len(days):
            yield spell
        else:
            yield from ([outing] for outing in spell)
