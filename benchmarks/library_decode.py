"""Time `scan` and `extract` on 12-megapixel photos, beside small ones. The encoder is the real one.

The large photos are a real one, enlarged and given a sensor's grain until its JPEG has the 3 MB of
a phone's. The files are generated on the first run and kept in the cache.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from generated import cached
from PIL import Image
from skimage import data
from timing import row, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from stages import run_stages

import photale

_FAST = {"quality": 50, "enc_params": {"preset": "ultrafast"}}
#: Name to (file, size, how it is saved). Phones store a thumbnail in each HEIC.
KINDS = {
    "small JPEG": ("small.jpg", (640, 480), {"quality": 90}),
    "12 MP JPEG": ("large.jpg", (4032, 3024), {"quality": 92}),
    "12 MP HEIC": ("phone.heic", (4032, 3024), _FAST | {"thumbnails": [320]}),
    "12 MP HEIC, no thumbnail": ("bare.heic", (4032, 3024), _FAST),
}


def original(name: str, size: tuple[int, int], options: dict) -> Path:
    def write(path: Path) -> None:
        pixels = np.asarray(Image.fromarray(data.coffee()).resize(size), np.int16)
        grain = np.random.default_rng(0).integers(-7, 8, (*pixels.shape[:2], 1), np.int16)
        image = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))
        image.save(path, Image.registered_extensions()[Path(name).suffix], **options)

    return cached(f"library-{name}", write)


def seconds(photo: Path, count: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "photos")).mkdir()
        content = photo.read_bytes()
        for number in range(count):
            # A box that decoders skip makes each a distinct photo. Albums of 12 embed them all.
            (album := folder / str(number // 12)).mkdir(exist_ok=True)
            box = (12).to_bytes(4) + b"free" + number.to_bytes(4)
            (album / f"{number}{photo.suffix}").write_bytes(content + box)
        store, start = Path(scratch, "store"), time.perf_counter()
        done = run_stages(folder, profile="default", stages=["scan", "extract"], store=store)
        elapsed = time.perf_counter() - start
        assert done == {"scan": count, "extract": count}
        assert not len(photale.sql("FROM failures", store=store))
    return elapsed / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of 24 photos a kind")
    count = max(2, round(24 * parser.parse_args().scale))
    photos = {kind: original(*recipe) for kind, recipe in KINDS.items()}
    seconds(photos["small JPEG"], 1)  # Loads the encoder.
    times = {kind: seconds(photo, count) for kind, photo in photos.items()}
    table("photos", "file", "a photo", "ratio")
    for kind, each in times.items():
        size, ratio = photos[kind].stat().st_size / 1e6, each / times["small JPEG"]
        row(kind, f"{size:.2f} MB", f"{1000 * each:.0f} ms", f"{ratio:.2f}x")


if __name__ == "__main__":
    main()
