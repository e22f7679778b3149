"""Read a date and time as cameras, editors and file names spell them."""

import re
from datetime import datetime

_TIME = re.compile(
    r"(\d{4})[-:/. ]+(\d\d?)[-:/. ]+(\d\d?)"
    r"(?:[ T_:,]+(\d\d?)[-:. ]+(\d\d?)(?:[-:. ]+(\d\d?))?(?:[.,]\d+)?\s*([AP]M)?)?",
    re.IGNORECASE,
)
_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)-?(\d\d)-?(\d\d)(?:[-_ T]| at )?"
    r"(\d\d|(?<= )\d(?=\.))[-_.:]?(\d\d)[-_.:]?(\d\d)"
    r"(?:\s(AM|PM|pm|am(?! \w))(?![A-Za-z]))?"  # "am See" is German.
)
_OFFSET = re.compile(r"Z|([-+])(\d\d):?([0-5]\d)")
#: What clocks show when they were never set.
_UNSET = {datetime(year, 1, 1) for year in (1904, 1970, 1980, 2000)}


def text_of(tag: object) -> str:
    text = tag.decode("latin-1") if isinstance(tag, bytes) else str(tag)
    return text.replace("\0", " ").strip()


def parse_time(tag: object) -> tuple[datetime | None, int | None]:
    """The time on the clock, and its minutes east of UTC if the text goes on to give them."""
    text = text_of(tag)
    if found := _TIME.match(text):
        return _clock(found), parse_offset(text[found.end() :])
    try:  # Some early digital cameras write C's asctime.
        return datetime.strptime(text, "%a %b %d %H:%M:%S %Y"), None
    except ValueError:
        return time_in_name(text), None


def time_in_name(name: str) -> datetime | None:
    """As in IMG_20230714_101500, or "2023-07-14 at 3.15.00 PM".

    A day alone is often the day that a photo was saved.
    """
    found = _NAME.search(name)
    return _clock(found) if found else None


def parse_offset(tag: object) -> int | None:
    if not (found := _OFFSET.fullmatch(text_of(tag))):
        return None
    sign, hours, minutes = found.groups("0")
    offset = int(hours) * 60 + int(minutes)
    return None if offset > 14 * 60 else -offset if sign == "-" else offset


def plausible(time: datetime) -> bool:
    return 1826 <= time.year < 2100 and time not in _UNSET


def _clock(found: re.Match[str]) -> datetime | None:
    *numbers, half = found.groups("")
    year, month, day, hour, minute, second = (int(number or 0) for number in numbers)
    if half:
        hour = hour % 12 + 12 * (half.upper() == "PM")
    try:  # Some phones write the hour after midnight as 24.
        time = datetime(year, month, day, 0 if hour == 24 else hour, minute, min(second, 59))
    except ValueError:
        return None
    return time if plausible(time) else None
