"""Words and short phrases as 64-bit numbers, which a GPU can build up and look up.

A word's key is a polynomial in its letters, and a phrase's is one in its words' keys. Both wrap
around, and both can be extended without the text: `word * BASE ** len(piece) + piece`, and
`phrase * JOIN + word`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from photale.models.language import Array, Arrays

BASE, JOIN = 1_099_511_628_211, 6_364_136_223_846_793_005


def keys(phrases: Sequence[str]) -> np.ndarray:
    earlier, word = np.zeros((2, len(phrases)), np.int64)
    for letters in np.array(phrases, str)[:, None].view(np.int32).T:
        gap = letters == ord(" ")
        earlier = np.where(gap, (earlier + word) * JOIN, earlier)
        word = np.where(letters > 0, (word * BASE + letters) * ~gap, word)
    return earlier + word


class Table:
    """A value for each of some keys, and 0 for any other."""

    def __init__(self, arrays: Arrays, known: np.ndarray, values: Any = 1) -> None:
        known = known if len(known) else np.zeros(1, np.int64)  # No word's key.
        order, self.xp = known.argsort(), arrays.xp
        self.known = arrays.put(known[order])
        self.values = arrays.put(np.broadcast_to(np.float32(values), known.shape)[order])

    def __getitem__(self, wanted: Array) -> Array:
        at = self.xp.searchsorted(self.known, wanted).clip(max=len(self.known) - 1)
        return self.xp.where(self.known[at] == wanted, self.values[at], 0)
