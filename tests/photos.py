"""Made-up photos."""

from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base


def make_photo(path: Path, seed: int, taken: str | None = None) -> Path:
    """A sharp patchwork of colours that differs with `seed`. `taken` is as EXIF spells it."""
    colours = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = taken
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(colours).resize((320, 240), Image.Resampling.NEAREST).save(path, exif=exif)
    return path


def make_album(folder: Path, seeds) -> Path:
    for number, seed in enumerate(seeds, 1):
        make_photo(folder / f"{number}.jpg", seed)
    return folder
