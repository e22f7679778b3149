"""Albums of five photos for timing: from a folder or zip of JPEGs, or scikit-image's samples."""

import io
import random
import sys
import zipfile
from importlib.resources import files
from itertools import count, islice

from PIL import Image

SAMPLES = "astronaut.png camera.png chelsea.png coffee.png motorcycle_left.png rocket.jpg".split()


def crops():
    """Endless different 800 by 600 JPEGs. No two of any five on end are from one sample."""
    dice = random.Random(0)
    samples = [Image.open(files("skimage") / "data" / name).convert("RGB") for name in SAMPLES]
    for number in count():
        image = samples[number % len(samples)]
        width = min(image.width, image.height * 4 / 3) * dice.uniform(0.6, 1)
        left = dice.uniform(0, image.width - width)
        top = dice.uniform(0, image.height - width * 3 / 4)
        box = (left, top, left + width, top + width * 3 / 4)
        image.resize((800, 600), box=box).save(file := io.BytesIO(), "JPEG", quality=90)
        yield file.getvalue()


def jpegs(source):
    if source.is_dir():
        yield from (p.read_bytes() for p in sorted(source.rglob("*.[jJ][pP]*[gG]")))
    else:
        with zipfile.ZipFile(source) as archive:
            names = (name for name in sorted(archive.namelist()) if name.lower().endswith(".jpg"))
            yield from map(archive.read, names)


def deal(source, folder, albums):
    """Gives the albums' folders. `source` may be None."""
    photos = list(islice(jpegs(source) if source else crops(), 5 * albums))
    if len(photos) < 5 * albums:
        sys.exit(f"{source} has {len(photos)} JPEGs, and this run needs {5 * albums}")
    folders = [folder / f"{number:04}" for number in range(albums)]
    for index, photo in enumerate(photos):
        folders[index // 5].mkdir(parents=True, exist_ok=True)
        (folders[index // 5] / f"{index % 5}.jpg").write_bytes(photo)
    return folders
