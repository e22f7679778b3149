"""Tell documents and screens from scenes, by SigLIP's zero-shot classification.

The descriptions are embedded once, by `photale train`, so that `tell` needs no text tower.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

PAPERWORK = (
    "a scanned document", "a photo of a printed page of text", "a photo of a shop receipt",
    "an invoice", "a filled-in form", "a handwritten note on paper", "a business card",
    "a whiteboard with notes", "a boarding pass", "an identity card", "a qr code", "a spreadsheet",
    "a screenshot of a phone app", "a screenshot of a chat", "a screenshot of a website",
)  # fmt: skip
#: With the look-alikes that do belong in a story: signs, paintings, someone reading.
SCENES = (
    "a photo", "a photo of people", "a landscape", "a street", "a building", "a room", "an animal",
    "food", "a plant", "a vehicle", "an object on a table", "a sign", "a plaque", "a gravestone",
    "a poster on a wall", "a banner", "a painting", "a drawing", "a person reading",
    "a desk with a computer", "a birthday cake", "a pattern of colours", "a number", "a shape",
)  # fmt: skip
#: The lead in mean cosine that paperwork needs. Losing a photo is worse than telling a receipt.
MARGIN = 0.02


def learn(path: Path, embed_texts: Callable[[list[str]], np.ndarray]) -> None:
    # Means, because one description alone, such as "a filled-in form", also fits some scenes.
    direction = embed_texts(list(PAPERWORK)).mean(0) - embed_texts(list(SCENES)).mean(0)
    save_file({"direction": direction.astype(np.float32)}, path)


def is_paperwork(embeddings: np.ndarray, path: Path) -> list[bool]:
    """(photos, width). All false for an encoder of another width than the descriptions'."""
    direction = load_file(path)["direction"]
    if len(direction) != embeddings.shape[1]:
        return [False] * len(embeddings)
    return (embeddings @ direction > MARGIN).tolist()
