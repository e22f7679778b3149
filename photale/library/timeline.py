"""Put photos from several clocks and time zones in the order that they were taken."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any

from natsort import natsort_keygen, ns

from photale.library.metadata import IN_UTC
from photale.library.photo import Photo

_EPOCH = datetime(1970, 1, 1)
_natural = natsort_keygen(alg=ns.IGNORECASE)
_natural_folder = cache(natsort_keygen(alg=ns.PATH | ns.IGNORECASE))


def in_order(photos: list[Photo]) -> list[Photo]:
    """As given; else by time, an undated photo following the file named before it.

    Gives each dated photo its `instant`, and moves a time known only in UTC to the local clock.
    """
    offset_on = _offsets(photos)
    for photo in photos:
        if photo.taken_at and photo.instant is None:
            offset = photo.utc_offset
            if offset is None:
                offset = offset_on(photo.taken_at.date())
            if photo.dated_by in IN_UTC:
                photo.taken_at += timedelta(minutes=_local_offset(offset, photo.longitude))
            photo.instant = (photo.taken_at - _EPOCH).total_seconds() - 60 * (offset or 0)

    if photos[0].given_position is not None:
        return sorted(photos, key=lambda photo: photo.given_position or 0)
    photos = sorted(photos, key=_by_name)
    time = min((photo.instant for photo in photos if photo.instant is not None), default=0)
    times = {photo: (time := photo.instant or time) for photo in photos}
    return sorted(photos, key=times.__getitem__)


def _by_name(photo: Photo) -> tuple[Any, ...]:
    # Parsing a whole path for each photo would cost more than all the rest of forming events.
    folder, _, name = photo.path.rpartition(os.sep)
    return _natural_folder(folder), _natural(name.rpartition(".")[0] or name), name


def _local_offset(borrowed: int | None, longitude: float | None) -> int:
    """The zone of the photos around, unless the sun says that this one was taken far from them."""
    if longitude is None:
        return borrowed or 0
    sun = round(longitude / 15) * 60
    return borrowed if borrowed is not None and abs(borrowed - sun) <= 180 else sun


def _offsets(photos: list[Photo]) -> Callable[[date], int | None]:
    """A camera that states no zone is taken to be in the zone of those that do, that day."""
    stated = Counter(
        (photo.taken_at.date(), photo.utc_offset)
        for photo in photos
        if photo.taken_at and photo.utc_offset is not None
    )
    commonest = dict(sorted(stated, key=lambda pair: (stated[pair], pair)))
    days = sorted(commonest)
    return lambda day: commonest[days[max(bisect_right(days, day) - 1, 0)]] if days else None
