"""From an album's embeddings to the terms of one sentence per photo: who, does, what.

- A bank of scenes and three linear heads each have an opinion on every word. One small network,
  which all words share, weighs them into the chance that a person would use the word of the photo.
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
from safetensors.numpy import load_file

from photale.configs.settings import DistillSettings
from photale.errors import PhotaleError
from photale.models.scenes import Scenes, Votes

#: Less likely than this, a word counts as not in the photo.
VISIBLE = 0.15
#: A bridge may pass through a thing or a place that is at least this likely.
SPARE = 0.42
#: A common place (a street, a park) goes unmentioned when it is there, so it needs less.
SPARE_IF_COMMON, COMMON = 0.2, 0.015
#: Captions spread over more verbs than nouns, so a verb this likely is as good as sure.
VERB = 0.42
#: Seen in most photos and news in none, so no bridge is built on one.
BACKDROP = "ceiling cloud light night sky sun wall".split()
#: What is left of the chance of an occasion other than the album's. Any can be had in the rain.
RIVAL = 0.35
CONDITIONS = "flood fog night rain storm sunset".split()
#: What is left of a word's appeal each time that the album has already used it.
STALENESS = 0.6
#: Often true and seldom the news, so these give way to a word that is nearly as sure.
DULL, DULLNESS = "man people sit".split(), 0.6
#: A wrong person or animal is the worst slip, so one must be this much surer than other words.
ACTOR_MARGIN = 0.12
#: Given one of these and no object, the writer would have to make one up.
NEED_AN_OBJECT = frozenset(
    "carry carve catch cut decorate hold open pour pull push repair throw wash wear".split()
)


@dataclass(frozen=True)
class Term:
    term: str
    role: str
    score: float
    #: The term as a sentence would have it: plural if the photo shows several.
    form: str


@dataclass(frozen=True)
class Reading:
    """What to say of a photo, in sentence order, and all else that it shows."""

    terms: list[Term]
    visible: list[Term]
    #: A bridge's stock: the likely things and places that the photo's sentence can do without.
    spare: list[str]


def affine(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`weight`'s last row is the bias."""
    return x @ weight[..., :-1, :] + weight[..., -1:, :]


def evidence(opinions: np.ndarray, votes: Votes, rates: np.ndarray) -> np.ndarray:
    """What the judge sees: (3, photos, words) and votes to (photos, words, 9), near unit size."""
    cosine, from_text, from_photos = opinions
    # A rare word is believable when nothing else fits the photo as well as it does.
    lead = cosine - cosine.max(1, keepdims=True)
    standing = (cosine - cosine.mean(1, keepdims=True)) / cosine.std(1, keepdims=True)
    rarity = np.broadcast_to(np.log(rates) / 2 + 2, cosine.shape)
    heads = [30 * cosine, 30 * lead, standing, 10 * from_text, 10 * from_photos, rarity]
    return np.stack([*heads, 3 * votes.share, np.log(votes.share + 1e-3) / 3, votes.lag / 4], -1)


class Distiller:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "np") as file:
            words = json.loads(file.metadata()["words"])
            self.words, self.roles, self.plurals = zip(*words, strict=True)
            self.scenes = Scenes.unpack(load_file(path), len(words))
            self.heads = file.get_tensor("heads").astype(np.float32)  # (3, width + 1, words)
            self.rates = file.get_tensor("rates")  # (words,): how often each is used at all
            self.judge = [file.get_tensor(name) for name in ("hidden", "output")]
            self.alike = file.get_tensor("alike")  # (words, words): they name one thing
            self.fits = file.get_tensor("fits")  # (words, words): they share sentences
        self.is_verb = np.isin(self.roles, "action")
        self.is_person = np.isin(self.roles, "person")
        self.is_occasion = np.isin(self.roles, "occasion") & ~np.isin(self.words, CONDITIONS)
        self.is_actor = np.isin(self.roles, ["person", "animal"])
        self.is_dull = np.isin(self.words, DULL)
        self.is_scenery = np.isin(self.roles, ["place", "thing"]) & ~np.isin(self.words, BACKDROP)
        common = (self.rates > COMMON) & np.isin(self.roles, "place")
        self.spare_from = np.where(common, SPARE_IF_COMMON, SPARE)

    def weigh(self, embeddings: np.ndarray, context: float) -> tuple[np.ndarray, np.ndarray]:
        """Each word's chance, and whether it is plural: (photos, width) to two (photos, words)."""
        if embeddings.shape[1] + 1 != self.heads.shape[1]:
            raise PhotaleError("distill.weights was not trained on this extract.model")
        votes = self.scenes.vote(embeddings)
        features = evidence(affine(embeddings, self.heads), votes, self.rates)
        judged = affine(np.tanh(affine(features, self.judge[0])), self.judge[1])[..., 0]
        # The judge learned from photos of people and dogs, so it finds a man in any landscape and
        # doubts every lizard. The scenes and the word's own standing have no such habit.
        voted = np.log((votes.share + 0.01) / (1.1 - votes.share))
        standing = ~(self.is_verb | self.is_person) * (features[..., 2] - 2.6)
        own = 0.7 * judged + 0.3 * voted + 0.4 * standing + 0.3
        # Unrelated photos have a cosine near 0.5, and those of one scene above 0.8.
        kinship = np.clip((embeddings @ embeddings.T - 0.5) / 0.3, 0, 1)
        shared = kinship @ own / kinship.sum(1, keepdims=True)
        # Only an occasion is much doubted if no other photo has it. A thing is often in just one.
        logits = own + np.clip(context * (shared - own), np.where(self.is_occasion, -9, -0.3), 0.5)
        chances = 1 / (1 + np.exp(-logits))
        return self._one_occasion(chances, kinship) if context else chances, votes.plural > 0.5

    def _one_occasion(self, chances: np.ndarray, kinship: np.ndarray) -> np.ndarray:
        """Related photos are of one occasion: that with the most support among them."""
        support = np.sqrt(kinship) @ (chances * self.is_occasion)
        rivals = self.is_occasion & (np.arange(len(self.words)) != support.argmax(1)[:, None])
        return np.where(rivals, RIVAL * chances, chances)

    def read(self, embeddings: np.ndarray, settings: DistillSettings) -> list[Reading]:
        readings = []
        used: Counter[int] = Counter()
        for chances, plural in zip(*self.weigh(embeddings, settings.context), strict=True):
            chosen = self._choose(chances, used, settings)
            used.update(chosen)
            visible = [word for word in np.argsort(-chances) if chances[word] >= VISIBLE]
            likely = self.is_scenery & (chances >= self.spare_from)
            spare = likely & ~self.alike[chosen].any(0)
            scenery = [word for word in chosen if not (self.is_verb | self.is_actor)[word]]
            spare[scenery[1:]] = likely[scenery[1:]]
            terms = [[self._term(i, chances, plural) for i in some] for some in (chosen, visible)]
            readings.append(
                Reading(terms[0], terms[1], [self.words[word] for word in np.flatnonzero(spare)])
            )
        return readings

    def _choose(
        self, chances: np.ndarray, used: Counter[int], settings: DistillSettings
    ) -> list[int]:
        sure = self._sure(chances, settings)
        appeal = chances * np.where(self.is_dull, DULLNESS, 1)
        for word, times in used.items():
            appeal[word] *= STALENESS**times
        # Any sure word comes before any other; among the sure, a fresh one before a stale one.
        order = np.argsort(
            -np.where(sure, 1 + appeal, chances * ~self.is_actor), kind="stable"
        ).tolist()

        nouns: list[int] = []
        for word in order:
            if len(nouns) >= 2 and (len(nouns) == settings.max_terms - 1 or not sure[word]):
                break
            if not self.is_verb[word] and not self.alike[word, nouns].any():
                nouns.append(word)
        actors = [noun for noun in nouns if self.is_actor[noun]][:1]
        rest = [noun for noun in nouns if noun not in actors]
        verbs = [word for word in order if self.is_verb[word] and chances[word] >= VERB and actors]
        verbs = [verb for verb in verbs if self._goes_with(verb, actors, rest, sure)]
        return (actors + verbs[:1] + rest)[: settings.max_terms]

    def _goes_with(self, verb: int, actors: list[int], rest: list[int], sure: np.ndarray) -> bool:
        if self.words[verb] == "stand":
            return False  # True of most people in most photos, and no news.
        if any(self.words[noun].startswith(self.words[verb]) for noun in actors + rest):
            return False  # "A hiker hiked" and "swing on a swing" say it twice.
        if (
            self.words[verb] in NEED_AN_OBJECT
            and not (sure & self.fits[verb])[
                [noun for noun in rest if self.roles[noun] == "thing"]
            ].any()
        ):
            return False
        return bool(self.fits[verb, actors].all())

    def _sure(self, chances: np.ndarray, settings: DistillSettings) -> np.ndarray:
        return chances >= settings.confidence + ACTOR_MARGIN * self.is_actor

    def _term(self, i: int, chances: np.ndarray, plural: np.ndarray) -> Term:
        form = self.plurals[i] if plural[i] else self.words[i]
        # Rounded, so that a last-digit difference between devices makes nothing stale.
        return Term(self.words[i], self.roles[i], round(float(chances[i]), 3), form)


@lru_cache(maxsize=1)
def load_distiller(path: Path, _fingerprint: str) -> Distiller:
    return Distiller(path)
