"""Put photos from several clocks and time zones in the order that they were taken."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, timedelta

from natsort import natsorted, ns

from photale.library.metadata import IN_UTC
from photale.library.photo import Photo

_EPOCH = datetime(1970, 1, 1)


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
                sun = round((photo.longitude or 0) / 15) * 60
                photo.taken_at += timedelta(minutes=sun if offset is None else offset)
            photo.instant = (photo.taken_at - _EPOCH).total_seconds() - 60 * (offset or 0)

    if photos[0].given_position is not None:
        return sorted(photos, key=lambda photo: photo.given_position or 0)
    by_time = {photo.instant: photo for photo in photos}
    if len(by_time) == len(photos) and None not in by_time:  # Names are slow to sort.
        return sorted(photos, key=lambda photo: photo.instant or 0)
    photos = natsorted(photos, lambda photo: photo.path, alg=ns.PATH | ns.IGNORECASE)
    time = min((instant for instant in by_time if instant is not None), default=0)
    times = {photo: (time := photo.instant or time) for photo in photos}
    return sorted(photos, key=times.__getitem__)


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
