"""When and where a photo was taken, and whether it is a screenshot.

The file's own dates and EXIF's DateTime are never used: they say when it was copied or edited.
"""

import re
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from photale.library.dates import parse_offset, parse_time, plausible, text_of, time_in_name
from photale.library.images import read_exif, upright_size
from photale.library.takeout import Sidecar

Tags = dict[int, Any]

#: The values of `dated_by` whose times are UTC, not the local clock's.
IN_UTC = ("takeout", "gps")

_XMP_TIME = re.compile(r"""(?:exif:DateTimeOriginal|photoshop:DateCreated)(?:=["']|>)([^"'<]+)""")
_XMP_SCREENSHOT = re.compile(r"""[>"]Screenshot[<"]""")
_SCREENSHOT = re.compile(
    r"screen[ _-]?(shot|cap)|bildschirmfoto|capture d.{1,3}cran|captura de (pantalla|tela)"
    r"|schermata|schermafbeelding|снимок экрана|スクリーンショット|截屏|屏幕截图|스크린샷",
    re.IGNORECASE,
)


def describe(image: Image.Image, path: PurePath, sidecar: Sidecar) -> dict[str, Any]:
    """The columns of `photos` that come from inside the file, its name and its sidecar."""
    exif = read_exif(image)
    tags, gps = _tags(exif, None) | _tags(exif, IFD.Exif), _tags(exif, IFD.GPSInfo)
    xmp = text_of(image.info.get("xmp", ""))
    width, height = upright_size(image)
    latitude, longitude = next(filter(_on_earth, (_position(gps), sidecar.position)), (None, None))
    screenshot = (
        _SCREENSHOT.search(path.name)
        or path.parent.name.lower() == "screenshots"
        or "Screenshot" in text_of(tags.get(Base.UserComment))
        or _XMP_SCREENSHOT.search(xmp)
    )
    return _time(tags, xmp, path.name, sidecar.utc, _gps_time(gps)) | {
        "width": width,
        "height": height,
        "latitude": latitude,
        "longitude": longitude,
        "screenshot": bool(screenshot),
    }


def _tags(exif: Image.Exif, directory: IFD | None) -> Tags:
    try:
        return dict(exif.get_ifd(directory) if directory else exif)
    except Exception:  # One broken directory leaves the others readable.
        return {}


def _time(
    tags: Tags, xmp: str, name: str, takeout: datetime | None, gps: datetime | None
) -> dict[str, Any]:
    for source, text, zone in (
        ("exif", tags.get(Base.DateTimeOriginal), tags.get(Base.OffsetTimeOriginal)),
        ("exif", tags.get(Base.DateTimeDigitized), tags.get(Base.OffsetTimeDigitized)),
        *(("xmp", text, None) for text in _XMP_TIME.findall(xmp)),
    ):
        time, offset = parse_time(text)
        if time:
            offsets = (parse_offset(zone), offset, parse_offset(tags.get(Base.OffsetTime)))
            offset = next((known for known in offsets if known is not None), None)
            return {"taken_at": time, "utc_offset": offset, "dated_by": source}
    for source, time in (("takeout", takeout), ("name", time_in_name(name)), ("gps", gps)):
        if time and plausible(time):
            return {"taken_at": time, "dated_by": source}
    return {}


def _gps_time(gps: Tags) -> datetime | None:
    day, _ = parse_time(gps.get(GPS.GPSDateStamp))
    try:
        return day and day + timedelta(seconds=round(3600 * _sexagesimal(gps[GPS.GPSTimeStamp])))
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return None


def _position(gps: Tags) -> tuple[float, float]:
    try:
        north, east = _sexagesimal(gps[GPS.GPSLatitude]), _sexagesimal(gps[GPS.GPSLongitude])
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return 0, 0
    south = text_of(gps.get(GPS.GPSLatitudeRef)).upper().startswith("S")
    west = text_of(gps.get(GPS.GPSLongitudeRef)).upper().startswith("W")
    return -abs(north) if south else north, -abs(east) if west else east


def _sexagesimal(value: Any) -> float:
    parts = value if isinstance(value, tuple) else (value,)
    # Seconds that a camera leaves out are written 0/0.
    return sum(float(p) / 60**place for place, p in enumerate(parts) if getattr(p, "numerator", p))


def _on_earth(position: tuple[float, float]) -> bool:
    """A receiver without a fix writes 0, 0."""
    return position != (0, 0) and abs(position[0]) <= 90 and abs(position[1]) <= 180
