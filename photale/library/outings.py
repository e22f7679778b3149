"""Cut dated photos into outings and trips, by time and place.

No one gap does it: lunch and an evening concert lie closer than two days of one trip. So photos
are first cut into outings, and then the outings between leaving home and coming back are joined.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from photale.library.photo import Photo, runs, seconds_apart
from photale.library.places import Position, kilometres

HOUR, DAY = 3600, 86_400
#: An outing ends with a pause this long, or with a shorter one and a change of place.
LONG_PAUSE, SHORT_PAUSE, MOVED_KM = 4 * HOUR, 1.5 * HOUR, 3
#: A trip stays this far from home, has no longer pause, and lasts no longer.
AWAY_KM, TRIP_PAUSE, LONGEST_TRIP = 60, 2.5 * DAY, 31 * DAY


@dataclass(eq=False)
class Outing:
    photos: list[Photo]
    centre: Position | None
    #: None if no photo says where it was.
    away: bool | None = None

    @property
    def start(self) -> float:
        return self.photos[0].instant or 0


def outings_and_trips(photos: list[Photo]) -> Iterator[list[Outing]]:
    """Each trip's outings, and each other outing alone. `photos` are dated and in order."""
    outings = _outings(photos)
    _mark_away([outing for outing in outings if outing.centre])
    return _join_trips(outings)


def _outings(photos: list[Photo]) -> list[Outing]:
    def centre(some: list[Photo]) -> Position | None:
        positions = sorted(photo.position for photo in some if photo.position)
        return positions[len(positions) // 2] if positions else None

    def parted(before: list[Photo], after: list[Photo]) -> bool:
        if seconds_apart(before[-1], after[0]) > LONG_PAUSE:
            return True
        left, reached = centre(before[-5:]), centre(after[:5])
        return bool(left and reached and kilometres(left, reached) > MOVED_KM)

    stops = runs(photos, lambda a, b: seconds_apart(a, b) > SHORT_PAUSE)
    joined = ([photo for stop in run for photo in stop] for run in runs(stops, parted))
    return [Outing(some, centre(some)) for some in joined]


def _mark_away(outings: list[Outing]) -> None:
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


def _join_trips(outings: list[Outing]) -> Iterator[list[Outing]]:
    """An outing without GPS is part of a trip if the trip goes on after it."""

    def parted(before: Outing, after: Outing) -> bool:
        at_home = False in (before.away, after.away)
        return at_home or seconds_apart(before.photos[-1], after.photos[0]) > TRIP_PAUSE

    for spell in runs(outings, parted):
        away = [at for at, outing in enumerate(spell) if outing.away]
        if not away or spell[away[-1]].start - spell[away[0]].start > LONGEST_TRIP:
            yield from _join_busy_days(spell)
        else:
            yield from _join_busy_days(spell[: away[0]])
            yield spell[away[0] : away[-1] + 1]
            yield from _join_busy_days(spell[away[-1] + 1 :])


def _join_busy_days(outings: list[Outing]) -> Iterator[list[Outing]]:
    """With no place to go by, a trip shows as three days or more on end with photos all day."""
    for spell in runs(outings, lambda a, b: seconds_apart(a.photos[-1], b.photos[0]) > 20 * HOUR):
        hours = {int((p.instant or 0) // HOUR) for outing in spell for p in outing.photos}
        days = {p.taken_at.date() for outing in spell for p in outing.photos if p.taken_at}
        if 3 <= len(days) <= LONGEST_TRIP / DAY and len(hours) >= 4 * len(days):
            yield spell
        else:
            yield from ([outing] for outing in spell)
