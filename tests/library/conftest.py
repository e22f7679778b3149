from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageFilter
from PIL.ExifTags import GPS, IFD, Base


@pytest.fixture
def shoot():
    """Save a patchwork that differs with `seed`, as a camera would. `taken` may be any text."""

    def save(path, seed, taken=None, at=None, zone=None, blur=0, shift=0, size=(320, 240), **tags):
        colours = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
        image = Image.fromarray(colours).resize(size, Image.Resampling.NEAREST)
        image = Image.fromarray(np.roll(image, shift, 1)).filter(ImageFilter.GaussianBlur(blur))
        if isinstance(taken, datetime):
            taken = f"{taken:%Y:%m:%d %H:%M:%S}"
        tags |= {"DateTimeOriginal": taken, "OffsetTimeOriginal": zone}
        exif = Image.Exif()
        exif.get_ifd(IFD.Exif).update({Base[k]: v for k, v in tags.items() if v is not None})
        if at:
            exif.get_ifd(IFD.GPSInfo).update(
                {
                    GPS.GPSLatitudeRef: "NS"[at[0] < 0],
                    GPS.GPSLatitude: (abs(at[0]), 0, 0),
                    GPS.GPSLongitudeRef: "EW"[at[1] < 0],
                    GPS.GPSLongitude: (abs(at[1]), 0, 0),
                }
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, exif=exif.tobytes())
        return path

    return save


@pytest.fixture
def outing(shoot):
    """Save `count` photos ten minutes apart, named for their seeds."""

    def save(folder, seed, start, count=5, at=None):
        times = [datetime.fromisoformat(start) + timedelta(minutes=10 * n) for n in range(count)]
        return [shoot(folder / f"{seed + n}.jpg", seed + n, t, at) for n, t in enumerate(times)]

    return save
