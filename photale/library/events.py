"""Divide a folder's photos into candidate events: the folder whole, or a roll's parts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

import numpy as np

from photale.library.outings import DAY, LONGEST_TRIP, outings_and_trips
from photale.library.photo import Photo, distinct, runs, seconds_apart
from photale.library.timeline import in_order

#: A folder with no more distinct photos than this was put together by hand.
HANDPICKED = 12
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


def _is_one_event(name: str, taken: list[Photo], dated: list[Photo]) -> bool:
    """Small; or named by its owner and, but for a few wrong clocks, taken in one spell of days."""
    if len(distinct(taken)) <= HANDPICKED or not dated:
        return True
    spell = main_spell(dated)
    short = bool(spell) and seconds_apart(spell[0], spell[-1]) <= LONGEST_TRIP
    return short and not _ROLL.fullmatch(name)


def main_spell(dated: list[Photo]) -> list[Photo]:
    """The run of days on end that has nine in ten of the photos, if there is one."""
    spell = max(runs(dated, lambda a, b: seconds_apart(a, b) > 1.75 * DAY), key=len, default=[])
    return spell if len(spell) >= 0.9 * len(dated) else []


def _split(folder: str, photos: list[Photo]) -> Iterator[Event]:
    keys = set()
    for group in outings_and_trips(photos):
        own = [photo for outing in group for photo in outing.photos]
        key = f"{folder}/#{own[0].taken_at:%Y-%m-%dT%H:%M:%S}"
        while key in keys:  # Flying west, the same time comes twice.
            key += "+"
        keys.add(key)
        yield Event(key, name_by_time(own), "trip" if len(group) > 1 else "outing", own)
