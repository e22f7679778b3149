"""A bank of everyday scenes, each a short description that SigLIP has read, and their words.

SigLIP matches a photo to "soldiers carrying a casket" far more surely than to "soldier", "carry" or
"casket" alone. So a photo's best scenes vote for their words, and for singular or plural.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

#: Somewhat below SigLIP's own logit scale, so that some dozens of scenes share the vote.
SHARPNESS = 80
VOTERS = 200
#: The lag of a word that no voter has.
ABSENT = 12
ACTORS = ("person", "animal")


class Token(NamedTuple):
    """A word of a scene, or several that stand or fall together. Articles are left out."""

    text: str
    lemma: str
    #: A role of the lexicon; or `link` ("next to"), `quality` ("snowy") or `other` for a noun.
    role: str
    #: Its place in the lexicon, or -1.
    word: int = -1
    plural: bool = False
    #: Whether a phrase can end with it.
    closes: bool = False


#: Token 0, which fills up the shorter scenes.
PAD = Token("", "", "link")


@dataclass(frozen=True)
class Match:
    """One photo's voters, best first."""

    scenes: np.ndarray  # (voters,)
    tokens: np.ndarray  # (voters, length)
    #: How far each trails the best, in logits.
    lags: np.ndarray
    best: float

    def shares(self, keys: np.ndarray, size: int = 0, softness: float = 1) -> np.ndarray:
        """The share of the vote for each key. `keys` has the shape of `tokens`."""
        weights = np.exp(-self.lags / softness)
        weights = np.repeat(weights / weights.sum(), keys.shape[1])
        return np.bincount(keys.ravel(), weights, size).clip(max=1)

    def lag(self, keys: np.ndarray, size: int) -> np.ndarray:
        """That of the best scene with each key."""
        lags = np.full(size, ABSENT, np.float32)
        np.minimum.at(lags, keys.ravel(), np.repeat(self.lags, keys.shape[1]))
        return lags


@dataclass(frozen=True)
class Votes:
    """Three arrays of (photos, words)."""

    #: The share of the vote for scenes with this word.
    share: np.ndarray
    #: The part of that share which has the word in the plural.
    plural: np.ndarray
    #: How far the best scene with this word trails the best of all.
    lag: np.ndarray


class Scenes:
    def __init__(self, embeddings: np.ndarray, texts: np.ndarray, tokens: Sequence[Token]) -> None:
        self.embeddings = embeddings  # (scenes, width)
        self.texts = texts  # (scenes, length): places in `tokens`
        self.tokens = tokens
        self.words = np.array([token.word for token in tokens])
        self.plural = np.array([token.plural for token in tokens])
        self.lemmas = np.unique([token.lemma for token in tokens], return_inverse=True)[1]

    def pack(self) -> dict[str, np.ndarray]:
        """As tensors of four bits a number, which moves a scene's logit by about 0.2."""
        mean, steps = self.embeddings.mean(0), self.embeddings.std(0) / 3
        codes = np.floor((self.embeddings - mean) / steps + 8).clip(0, 15).astype(np.uint8)
        return {
            "scenes": codes[:, 0::2] << 4 | codes[:, 1::2],
            "scene_scale": np.stack([steps, mean - 7.5 * steps]).astype(np.float32),
            "scene_texts": self.texts.astype(np.uint16),
        }

    @classmethod
    def unpack(cls, tensors: Mapping[str, np.ndarray], tokens: Sequence[Token]) -> "Scenes":
        packed, (steps, least) = tensors["scenes"], tensors["scene_scale"]
        embeddings = np.stack([packed >> 4, packed & 15], -1).reshape(len(packed), -1) * steps
        embeddings += least
        return cls(embeddings, tensors["scene_texts"].astype(np.intp), tokens)

    def spell(self, text: np.ndarray) -> list[Token]:
        return [self.tokens[i] for i in text.tolist() if i]

    def match(self, photos: np.ndarray) -> list[Match]:
        matches = []
        for logits in SHARPNESS * (self.embeddings @ photos.T).T:
            best = np.argpartition(-logits, min(VOTERS, len(logits) - 1))[:VOTERS]
            best = best[np.lexsort((best, -logits[best]))]
            top = logits[best[0]]
            matches.append(Match(best, self.texts[best], top - logits[best], top))
        return matches

    def vote(self, matches: Sequence[Match], words: int) -> Votes:
        rows = []
        for match in matches:
            keys = self.words[match.tokens] + 1  # Key 0 takes what the lexicon lacks.
            plurals = keys * self.plural[match.tokens]
            share, plural = (match.shares(each, words + 1) for each in (keys, plurals))
            rows.append([share, plural / share.clip(1e-9), match.lag(keys, words + 1)])
        return Votes(*np.array(rows, np.float32).swapaxes(0, 1)[..., 1:])
