"""What picking needs to know of a photo's pixels, measured while it is decoded for the encoder."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

_GLANCE = 12


def measure(image: Image.Image) -> dict[str, float | bytes]:
    """The columns `sharpness` and `glance` of `features`."""
    # At one size for all, or a small copy would look sharper than its original.
    small = image.resize((224, 224), Image.Resampling.BOX)
    grey = np.asarray(small.convert("L"), np.float32)
    around = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:]
    laplacian = around - 4 * grey[1:-1, 1:-1]
    return {
        "sharpness": round(float(laplacian.std()), 2),
        "glance": small.resize((_GLANCE, _GLANCE), Image.Resampling.BOX).tobytes(),
    }


@dataclass
class Look:
    embedding: np.ndarray
    sharpness: float
    glance: bytes
    #: Whether it shows a document or a screen, not a scene.
    paperwork: bool = False

    def same_subject(self, other: "Look") -> float:
        """The cosine of the embeddings: near 0.5 for unrelated photos."""
        return float(self.embedding @ other.embedding)

    def same_layout(self, other: "Look") -> float:
        """The correlation of the glances, which blur and exposure hardly change."""
        return float(self._layout @ other._layout)

    @cached_property
    def _layout(self) -> np.ndarray:
        colours = np.frombuffer(self.glance, np.uint8).reshape(-1, 3).astype(np.float32)
        contrast = (colours - colours.mean(0)).ravel()
        # The floor makes a blank photo like no other, where its noise would decide.
        return contrast / max(float(np.linalg.norm(contrast)), 100)
