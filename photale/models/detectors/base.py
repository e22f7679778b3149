"""What every detector gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Detections:
    """A photo's regions, in any order."""

    boxes: np.ndarray  # (regions, 4): left, top, right, bottom, as shares of the photo
    vectors: np.ndarray  # (regions, width)
    labels: list[str] | None = None
    scores: np.ndarray | None = None
    #: (side, side, channels), from a detector that has a whole ResNet of its own.
    feature_map: np.ndarray | None = None


class UndetectedError(Exception):
    """The detector has nothing for this photo, though it may for others."""


class Detector(Protocol):
    def detect(self, image: Image.Image, name: str) -> Detections:
        """`name` is the photo's file name without its suffix."""
