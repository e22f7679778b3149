"""From an album's embeddings to the terms of one sentence per photo: who, does, what.

- A linear head gives the chance that a person describing the photo would use each word.
- Photos that look alike lend each other evidence, so that one of a funeral's photos does not
  become a parade. A word must still be likely in its own photo.
- Terms are chosen together: one person, no two names for one thing, and a verb only if people
  use it with those nouns.
"""

import json
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from photale.configs.settings import DistillSettings
from photale.errors import PhotaleError

#: Less likely than this, a word counts as not in the photo.
VISIBLE = 0.15
#: What is left of a word's appeal each time that the album has already used it.
STALENESS = 0.6
ACTORS = ("person", "animal")


@dataclass(frozen=True)
class Term:
    term: str
    role: str
    score: float


@dataclass(frozen=True)
class Reading:
    """What to say of a photo, in sentence order, and all else that it shows."""

    terms: list[Term]
    visible: list[Term]


class Distiller:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "np") as file:
            self.words, self.roles = zip(*json.loads(file.metadata()["words"]), strict=True)
            self.weight = file.get_tensor("weight").astype(np.float32)  # (words, width)
            self.bias = file.get_tensor("bias")  # (words,)
            self.alike = file.get_tensor("alike")  # (words, words): they name one thing
            self.fits = file.get_tensor("fits")  # (words, words): they share sentences
        self.is_verb = np.array(self.roles) == "action"

    def chances(self, embeddings: np.ndarray, context: float) -> np.ndarray:
        """(photos, width) to (photos, words)."""
        if embeddings.shape[1] != self.weight.shape[1]:
            raise PhotaleError("distill.weights was not trained on this extract.model")
        own = embeddings @ self.weight.T + self.bias
        # Unrelated photos have a cosine near 0.5, and those of one scene above 0.8.
        kinship = np.clip((embeddings @ embeddings.T - 0.5) / 0.3, 0, 1)
        shared = kinship @ own / kinship.sum(1, keepdims=True)
        logits = own + np.minimum(context * (shared - own), 0.5)
        return 1 / (1 + np.exp(-logits))

    def read(self, embeddings: np.ndarray, settings: DistillSettings) -> list[Reading]:
        readings = []
        used: Counter[int] = Counter()
        for chances in self.chances(embeddings, settings.context):
            chosen = self._choose(chances, used, settings)
            used.update(chosen)
            visible = [word for word in np.argsort(-chances) if chances[word] >= VISIBLE]
            readings.append(Reading(self._terms(chosen, chances), self._terms(visible, chances)))
        return readings

    def _choose(
        self, chances: np.ndarray, used: Counter[int], settings: DistillSettings
    ) -> list[int]:
        sure = chances >= settings.confidence
        appeal = chances.copy()
        for word, times in used.items():
            appeal[word] *= STALENESS**times
        # Any sure word comes before any other; among the sure, a fresh one before a stale one.
        order = np.argsort(-np.where(sure, 1 + appeal, chances), kind="stable").tolist()

        nouns: list[int] = []
        for word in order:
            if len(nouns) >= 2 and (len(nouns) == settings.max_terms - 1 or not sure[word]):
                break
            if not self.is_verb[word] and not self.alike[word, nouns].any():
                nouns.append(word)
        actors = [noun for noun in nouns if self.roles[noun] in ACTORS and sure[noun]][:1]
        rest = [noun for noun in nouns if noun not in actors]
        verbs = [
            word
            for word in order
            if actors and sure[word] and self.is_verb[word] and self.fits[word, actors].all()
        ]
        return (actors + verbs[:1] + rest)[: settings.max_terms]

    def _terms(self, words: list[int], chances: np.ndarray) -> list[Term]:
        # Rounded, so that a last-digit difference between devices makes nothing stale.
        return [Term(self.words[i], self.roles[i], round(float(chances[i]), 3)) for i in words]


@lru_cache(maxsize=1)
def load_distiller(path: Path, _fingerprint: str) -> Distiller:
    return Distiller(path)
