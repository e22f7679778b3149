"""Generate a phone's camera roll with known events.

The life behind it has what makes events hard to find: several in a day, some back to back in one
place, lulls within one, parties past midnight, trips with days off, a move to another city, and
photos or whole events without GPS. The pictures are patchworks, so content gives no clue.
"""

import io
import json
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from photale.models.hub import cache_folder

#: Latitude, longitude, hours east of UTC.
Place = tuple[float, float, int]
HOMES = [(51.45, -2.59, 0), (53.48, -2.24, 0)]
ABROAD = [
    (41.9, 12.5, 1),
    (35.68, 139.7, 9),
    (40.71, -74.0, -5),
    (55.95, -3.19, 0),
    (38.7, -9.1, 0),
]


class Shot(NamedTuple):
    event: int
    utc: datetime
    place: Place
    located: bool


def near(place: Place, km: float, dice: random.Random) -> Place:
    return place[0] + dice.gauss(0, km / 111), place[1] + dice.gauss(0, km / 70), place[2]


def session(
    event: int, start: datetime, place: Place, gps: bool, dice: random.Random
) -> list[Shot]:
    """Some photos minutes apart, with bursts and the odd lull of hours."""
    shots, time = [], start - timedelta(hours=place[2])
    for _ in range(2 + min(int(dice.lognormvariate(2.3, 0.9)), 120)):
        shots.append(Shot(event, time, near(place, 0.3, dice), gps and dice.random() < 0.9))
        roll = dice.random()
        wait = 1 if roll < 0.2 else dice.uniform(3600, 16_200) if roll > 0.985 else 0
        time += timedelta(seconds=round(wait or 5 + dice.expovariate(1 / 300)))
    return shots


def life(dice: random.Random) -> Iterator[Shot]:
    day, events = datetime(2017, 1, 1), count()
    while True:
        home, roll, gps = HOMES[day.year >= 2020], dice.random(), dice.random() < 0.8
        shots: list[Shot] = []
        if roll < 0.02:
            trip, base = next(events), dice.choice(ABROAD)
            for _ in range(dice.randint(2, 10)):
                day += timedelta(days=1)
                for hour in dice.sample([9, 13, 18], dice.choices(range(4), [1, 3, 4, 2])[0]):
                    start = day + timedelta(hours=hour + dice.random())
                    shots += session(trip, start, near(base, 20, dice), gps, dice)
            day += timedelta(days=1)
        elif roll < 0.3:
            start, place = day + timedelta(hours=dice.uniform(8, 21)), home
            for _ in range(dice.choices([1, 2, 3], [7, 2, 1])[0]):
                if dice.random() < 0.8:
                    place = near(home, 80 if dice.random() < 0.1 else 6, dice)
                shots += session(next(events), start, place, gps, dice)
                start = shots[-1].utc + timedelta(hours=dice.uniform(1, 7))
                if start.date() > day.date():
                    break
        elif roll < 0.4:  # A lone snapshot.
            shots = session(
                next(events), day + timedelta(hours=dice.uniform(8, 22)), home, gps, dice
            )[:1]
        yield from sorted(shots, key=lambda shot: shot.utc)
        day += timedelta(days=1)


def patchwork(seed: int) -> bytes:
    colours = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    image = Image.fromarray(colours).resize((320, 240), Image.Resampling.NEAREST)
    image.save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def with_exif(jpeg: bytes, number: int, shot: Shot | None) -> bytes:
    exif = Image.Exif()
    exif[Base.ImageDescription] = str(number)
    if shot:
        north, east, zone = shot.place
        exif[IFD.Exif] = {
            Base.DateTimeOriginal: f"{shot.utc + timedelta(hours=zone):%Y:%m:%d %H:%M:%S}",
            Base.OffsetTimeOriginal: f"{zone:+03}:00",
        }
        if shot.located:
            exif[IFD.GPSInfo] = {
                GPS.GPSLatitudeRef: "NS"[north < 0],
                GPS.GPSLatitude: (round(abs(north), 4), 0, 0),
                GPS.GPSLongitudeRef: "EW"[east < 0],
                GPS.GPSLongitude: (round(abs(east), 4), 0, 0),
            }
    segment = exif.tobytes()
    return jpeg[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + jpeg[2:]


def library(files: int, seed: int = 1) -> tuple[Path, dict[str, tuple[int, float]]]:
    """The roll's folder, and each dated photo's event and true time by name. Kept in the cache."""
    folder = cache_folder() / "benchmarks" / f"library-{files}-{seed}"
    if not (folder / "truth.json").exists():
        dice, truth = random.Random(seed), {}
        shots, pictures = life(dice), [patchwork(number) for number in range(499)]
        for number in range(files):
            path = folder / "DCIM" / f"{100 + number // 1000}APPLE" / f"IMG_{number:05}.JPG"
            path.parent.mkdir(parents=True, exist_ok=True)
            picture, roll = pictures[number % len(pictures)], dice.random()
            if roll < 0.04:
                path.with_suffix(".MOV").write_bytes(b"a video")
            elif roll < 0.08:  # Screenshots, and pictures saved from chats.
                name = f"Screenshot_{number}.jpg" if roll < 0.06 else path.name
                path.with_name(name).write_bytes(with_exif(picture, number, None))
            else:
                path.write_bytes(with_exif(picture, number, shot := next(shots)))
                truth[path.name] = shot.event, (shot.utc - datetime(1970, 1, 1)).total_seconds()
        (folder / "truth.json").write_text(json.dumps(truth))
    return folder / "DCIM", json.loads((folder / "truth.json").read_text())
