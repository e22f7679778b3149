"""A bank of everyday scenes, each a short description that SigLIP has read, and their words.

SigLIP matches a photo to "soldiers carrying a casket" far more surely than to "soldier", "carry" or
"casket" alone. So a photo's best scenes vote for their words, and for singular or plural.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

#: Somewhat below SigLIP's own logit scale, so that some dozens of scenes share the vote.
SHARPNESS = 80
VOTERS = 128


@dataclass(frozen=True)
class Votes:
    """Three arrays of (photos, words)."""

    #: The share of the vote for scenes with this word.
    share: np.ndarray
    #: The part of that share which has the word in the plural.
    plural: np.ndarray
    #: How far the best scene with this word trails the best of all, in logits.
    lag: np.ndarray


@dataclass(frozen=True)
class Scenes:
    embeddings: np.ndarray  # (scenes, width)
    numbers: np.ndarray  # (scenes, words): 0 if absent, 1 if singular, 2 if plural

    def pack(self) -> dict[str, np.ndarray]:
        """As tensors of a byte a number. What all scenes share would not change a vote."""
        centred = self.embeddings - self.embeddings.mean(0)
        steps = np.abs(centred).max(0) / 127
        places = np.nonzero(self.numbers)
        mentions = np.stack([*places, self.numbers[places]]).astype(np.uint16)
        codes = np.rint(centred / steps).astype(np.int8)
        return {"scenes": codes, "scene_steps": steps, "scene_words": mentions}

    @classmethod
    def unpack(cls, tensors: Mapping[str, np.ndarray], words: int) -> "Scenes":
        scene, word, number = tensors["scene_words"]
        numbers = np.zeros((len(tensors["scenes"]), words), np.int8)
        numbers[scene, word] = number
        return cls(tensors["scenes"] * tensors["scene_steps"], numbers)

    def vote(self, photos: np.ndarray) -> Votes:
        logits = SHARPNESS * photos @ self.embeddings.T
        best = np.argsort(-logits, kind="stable")[:, :VOTERS]
        lags = logits.max(1, keepdims=True) - np.take_along_axis(logits, best, 1)
        weights = np.exp(-lags) / np.exp(-lags).sum(1, keepdims=True)
        numbers = self.numbers[best]  # (photos, voters, words)
        share, plural = (np.einsum("pv,pvw->pw", weights, numbers > least) for least in (0, 1))
        lag = np.where(numbers.any(1), np.take_along_axis(lags, (numbers > 0).argmax(1), 1), 12)
        return Votes(share, plural / share.clip(1e-9), lag.clip(max=12))
