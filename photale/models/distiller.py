"""From an album's embeddings to the terms of one sentence per photo: who, does, what.

Each photo is matched with a bank of `scenes`. The `judge` says which words a person would use of
it, and the `checker` which words of its best scenes are true; both hear the album's `context`. Its
terms are those of the `phrase` that says most and risks least.
"""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from photale.configs.settings import DistillSettings
from photale.errors import PhotaleError
from photale.models import context, judge, phrases
from photale.models.checker import Checker
from photale.models.phrases import SURE, Claim, Phrase
from photale.models.scenes import Scenes, Token

#: How many of a photo's scenes may lend it their words.
CANDIDATES = 40
#: Less likely than this to be used, and to be true, a word counts as not in the photo.
USED, TRUE = 0.15, 0.5
#: No bridge is built on what is in most photos and news in none, or on what someone is wearing.
BACKDROP = "building car ceiling cloud door light ride room sky sun wall window".split()
BACKDROP += "backpack bag clothes dress hat helmet shoe sunglasses uniform".split()
#: Any occasion can be had in these.
CONDITIONS = "flood fog night rain storm sunset".split()
#: A word is common if people use it of this share of photos. A rarer noun is more news.
COMMON = 0.04
#: What a false word costs, in words of middling worth, when `confidence` is a half.
CAUTION = 15


@dataclass(frozen=True)
class Term:
    term: str
    role: str
    #: The chance that a person would use it, and the chance that it is true.
    score: float
    truth: float
    #: As the writer gets it: its part of the phrase ("over hurdle"), or its singular or plural.
    form: str | None


@dataclass(frozen=True)
class Reading:
    """What to say of a photo, in sentence order, and all else that it shows."""

    #: A term that the phrase does without has no form.
    terms: list[Term]
    visible: list[Term]
    #: A bridge's stock: the sure things and places that the phrase leaves out.
    spare: list[str]


class Distiller:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "np") as file:
            lists = {name: json.loads(text) for name, text in file.metadata().items()}
        if "tokens" not in lists:
            raise PhotaleError(f"{path} has no phrases: `photale train distiller` makes it anew")
        tensors = load_file(path)
        self.words, self.roles, self.plurals = zip(*lists["words"], strict=True)
        self.scenes = Scenes.unpack(tensors, [Token(*token) for token in lists["tokens"]])
        self.heads = tensors["heads"].astype(np.float32)  # (3, width + 1, words)
        self.rates = tensors["rates"]  # (words,): how often each is used at all
        self.judge = [tensors["judge.0"], tensors["judge.1"]]
        layers = [tensors["checker.0"], tensors["checker.1"]]
        self.checker = Checker(self.scenes, layers, tensors["records"])
        self.alike = tensors["alike"]  # (words, words): they name one thing
        self.is_noun = ~np.isin(self.roles, "action")
        self.is_occasion = np.isin(self.roles, "occasion") & ~np.isin(self.words, CONDITIONS)
        self.is_scenery = np.isin(self.roles, ["place", "thing"]) & ~np.isin(self.words, BACKDROP)
        self.news = np.clip(0.3 * np.log(COMMON / self.rates), -0.4, 0.7) * self.is_noun

    def read(self, embeddings: np.ndarray, settings: DistillSettings) -> list[Reading]:
        if embeddings.shape[1] + 1 != self.heads.shape[1]:
            raise PhotaleError("distill.weights was not trained on this extract.model")
        matches = self.scenes.match(embeddings)
        votes = self.scenes.vote(matches, len(self.words))
        evidence = judge.evidence(judge.affine(embeddings, self.heads), votes, self.rates)
        opinions = judge.opinions(evidence, self.judge)
        logits = opinions[..., -1]
        shifts = context.shifts(
            embeddings, logits, self.is_occasion, self.news > 0, settings.context
        )
        chances = judge.sigmoid(logits + shifts)
        # The judge knows mostly people and dogs, and would tell of the branch under a lizard.
        appeal = np.maximum(chances, 1.5 * votes.share).clip(max=1)
        # "A dog" is true of three dogs, but is not what one would say.
        numbers = np.stack([1 - votes.plural, votes.plural], -1)  # (photos, words, 2)
        appeal = appeal[..., None] * np.minimum(2 * numbers, 1) + self.news[:, None]
        caution = CAUTION * settings.confidence / max(1 - settings.confidence, 1e-3)

        readings = []
        used: Counter[str] = Counter()
        for i, match in enumerate(matches):
            truths = self.checker.check(match, opinions[i], shifts[i], CANDIDATES)
            scenes = [
                [
                    Claim(
                        token, truth, phrases.worth(token, appeal[i], used), caution * (1 - truth)
                    )
                    for token, truth in zip(self.scenes.spell(text), row, strict=False)
                ]
                for text, row in zip(match.tokens, truths.tolist(), strict=False)
            ]
            phrase = phrases.choose(scenes, settings.max_terms)
            used.update(claim.token.lemma for claim in phrase)
            reading = self._reading(phrase, scenes, chances[i], votes.plural[i] > 0.5)
            readings.append(replace(reading, terms=reading.terms[: settings.max_terms]))
        return readings

    def _reading(
        self, phrase: Phrase, scenes: list[Phrase], chances: np.ndarray, plural: np.ndarray
    ) -> Reading:
        truths, names = np.zeros(len(self.words)), {}
        for scene in [*reversed(scenes), phrase]:  # The best scene has the last word.
            for claim in scene:
                if claim.token.word >= 0:
                    truths[claim.token.word] = claim.truth
                    names[claim.token.word] = claim.token

        def term(word: int, form: str | None) -> Term:
            # Rounded, so that a last-digit difference between devices makes nothing stale.
            score, truth = (round(float(each[word]), 3) for each in (chances, truths))
            return Term(self.words[word], self.roles[word], score, truth, form)

        def name(word: int) -> str:
            # It was "procession" that was checked, and a funeral's is no parade.
            if word in names and names[word].role in phrases.SETTINGS:
                return names[word].text
            return (self.plurals if plural[word] else self.words)[word]

        forms = phrases.forms(phrase)
        # Every photo gets two nouns, for those who read its terms, even if the story gets one.
        nouns = [word for word in forms if self.is_noun[word]]
        for word in np.argsort(-chances * (truths + 0.1), kind="stable").tolist():
            if len(nouns) >= 2:
                break
            if self.is_noun[word] and not self.alike[word, nouns].any():
                nouns.append(word)
        terms = [term(word, forms.get(word)) for word in dict.fromkeys([*forms, *nouns])]
        shown = (chances >= USED) | (truths >= TRUE)
        shown[list(forms)] = True
        visible = [
            term(word, name(word))
            for word in sorted(np.flatnonzero(shown).tolist(), key=lambda word: -chances[word])
        ]
        spare = self.is_scenery & (truths >= SURE) & ~self.alike[list(forms)].any(0)
        return Reading(terms, visible, [self.words[word] for word in np.flatnonzero(spare)])


@lru_cache(maxsize=1)
def load_distiller(path: Path, _fingerprint: str) -> Distiller:
    return Distiller(path)
