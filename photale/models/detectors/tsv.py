"""Regions that bottom-up attention (Anderson et al., 2018) has already found, from its TSV files.

A line is one photo. Its arrays are base64 of raw bytes, and its boxes are in pixels.
"""

import base64
import hashlib
import re
from pathlib import Path

import numpy as np
from PIL import Image

from photale.errors import PhotaleError
from photale.models.detectors.base import Detections, UndetectedError

#: Fields by their number: the original's, and LXMERT's, which adds labels and swaps the sides.
LAYOUTS = {
    6: "id width height count boxes vectors".split(),
    10: "id height width classes scores attributes attribute_scores count boxes vectors".split(),
}


class TsvFeatures:
    def __init__(self, path: Path, labels: list[str] | None) -> None:
        self.path, self.labels = path, labels
        self.offsets: dict[str, int] = {}  # Such a file is tens of gigabytes.
        with path.open("rb") as file:
            for line in filter(bytes.strip, file):
                id = line.partition(b"\t")[0].decode(errors="replace")
                self.offsets[_plain(id)] = file.tell() - len(line)
            file.seek(0)
            if file.readline().count(b"\t") + 1 not in LAYOUTS:
                raise PhotaleError(f"{path} is not bottom-up attention's TSV, of 6 or 10 fields")

    def detect(self, image: Image.Image, name: str) -> Detections:
        if _plain(name) not in self.offsets:
            raise UndetectedError(f"{self.path.name} has no line for {name}")
        with self.path.open("rb") as file:
            file.seek(self.offsets[_plain(name)])
            fields = file.readline().rstrip().split(b"\t")
        try:
            return self._parse(dict(zip(LAYOUTS[len(fields)], fields, strict=True)))
        except (ValueError, KeyError) as error:
            raise UndetectedError(f"its line in {self.path.name} is damaged") from error

    def _parse(self, line: dict[str, bytes]) -> Detections:
        def array(field: str, kind: type, *shape: int) -> np.ndarray:
            # Python 3's csv module writes bytes as b'...'.
            data = base64.b64decode(line[field].removeprefix(b"b'"))
            return np.frombuffer(data, kind).reshape(int(line["count"]), *shape)

        width, height = float(line["width"]), float(line["height"])
        boxes = array("boxes", np.float32, 4) / (width, height, width, height)
        vectors = array("vectors", np.float32, -1)
        if "classes" not in line:
            return Detections(boxes, vectors)
        classes = array("classes", np.int64)
        if self.labels and classes.max() >= len(self.labels):
            raise PhotaleError(f"{self.path} has more classes than regions.labels has lines")
        labels = [self.labels[each] for each in classes] if self.labels else None
        return Detections(boxes, vectors, labels, array("scores", np.float32))


def identify(path: Path) -> str:
    """Its size and its start, since every command would otherwise read it all."""
    with path.open("rb") as file:
        return f"{path.stat().st_size}:{hashlib.sha256(file.read(1 << 20)).hexdigest()[:16]}"


def _plain(name: str) -> str:
    """The original's ids are numbers: COCO_val2014_000000000042 is 42."""
    number = re.fullmatch(r"(?:COCO_\w+_)?(\d+)", name)
    return str(int(number[1])) if number else name
