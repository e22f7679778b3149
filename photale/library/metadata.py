"""When and where a photo was taken."""

from datetime import datetime
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base


def describe(image: Image.Image) -> dict[str, Any]:
    """Upright size, time and place; None for what the file does not say."""
    facts: dict[str, Any] = {"width": image.width, "height": image.height}
    try:
        exif = image.getexif()
        if exif.get(Base.Orientation) in (5, 6, 7, 8):
            facts = {"width": image.height, "height": image.width}
        facts["taken_at"] = _time(exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal))
        gps = exif.get_ifd(IFD.GPSInfo)
        facts["latitude"] = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef])
        facts["longitude"] = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef])
    except Exception:  # Broken EXIF is no reason to lose the photo.
        pass
    return facts


def _time(text: Any) -> datetime | None:
    try:
        return datetime.strptime(str(text).strip("\0 "), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None


def _degrees(parts: tuple[float, ...], side: str) -> float:
    degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    return -degrees if side in "SW" else degrees
