"""A beam search for the next sentence of each story in a batch, on the model's own device.

A candidate's score is its fluency (log-probability) less what the rules charge for its words. A
small model that takes the likeliest word each time walks into "a man and a ... man"; a few
candidates let it back out.

The arrays are NumPy's on a CPU and torch's on a GPU, so this uses only what the two have in common.
Their axes are (stories, beams), and then the model's choices or the sentence so far, newest first.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from photale.configs.settings import GenerateSettings
from photale.models.keys import JOIN, Table, keys
from photale.models.language import CHOICES, Array
from photale.models.rules import AKIN, START, THING
from photale.models.vocabulary import Vocabulary

MAX_SENTENCE_TOKENS = 24
#: A candidate this far behind the best is dropped, which spares most of the search's cost.
MARGIN = 3.0
#: The score of a full stop that the model did not choose.
CUT_SHORT = -20.0

_START, _THING, _AKIN = keys([START, THING, f"{AKIN} "]).tolist()


class Pick(NamedTuple):
    """A candidate that is kept: an earlier one and its next token."""

    parent: int
    token: int
    score: float


class Beams:
    def __init__(self, vocabulary: Vocabulary, settings: GenerateSettings, stories: int) -> None:
        self.vocabulary, self.settings = vocabulary, settings
        self.xp, self.put = vocabulary.arrays.xp, vocabulary.arrays.put
        shape = (stories, settings.beams, MAX_SENTENCE_TOKENS)
        self.words, self.tokens = self.put(np.zeros((2, *shape), np.int64))
        self.scores = self.put(np.zeros(shape[:2], np.float32))
        self.story = self.put(np.arange(stories)[:, None])
        self.number = self.put(np.arange(settings.beams * CHOICES))
        # One table holds the prices of all the stories, each one's keys shifted by its own amount.
        self.shifts = np.random.default_rng(0).integers(2**63, size=(stories, 1, 1))
        self.shift = self.put(self.shifts)
        self.lists = [(np.zeros(0, np.int64), np.zeros(0))] * stories

    def begin(self, prices: Mapping[int, Mapping[str, float]]) -> None:
        """Start a sentence in each of these stories, at these prices."""
        for story, listed in prices.items():
            shifted = keys(list(listed)) + self.shifts[story, 0]
            self.lists[story] = shifted, np.array(list(listed.values()))
        self.prices = Table(self.vocabulary.arrays, *map(np.concat, zip(*self.lists, strict=True)))
        stories = self.put(np.array(list(prices)))
        self.words[stories], self.tokens[stories] = _START, self.vocabulary.full_stop
        self.scores[stories] = -math.inf
        self.scores[stories, 0] = 0

    def advance(self, ids: Array, scores: Array, lengths: Sequence[int]) -> list[list[Pick]]:
        """Each story's best candidates, best first. `lengths` are its sentence's tokens so far."""
        xp, vocabulary, length = self.xp, self.vocabulary, self.put(np.array(lengths))[:, None]
        starts, word = self._spell(ids)
        gains = scores - self._costs(ids, starts, word) + self.settings.length_bonus
        gains = xp.where(self._well_formed(ids, length[..., None] == 0), gains, -math.inf)

        # One that is complete stays as it is, and one that cannot go on is stopped.
        complete = vocabulary.ends[self.tokens[..., 0]] & (length > 0)
        stuck = (gains == -math.inf).all(-1) | (length == MAX_SENTENCE_TOKENS - 1)
        stops = (complete | stuck)[..., None]
        ids = xp.where(stops, vocabulary.full_stop, ids)
        gains = xp.where(stops, CUT_SHORT * ~complete[..., None], gains)

        ids, starts, word, totals = (
            each.reshape(len(ids), -1)
            for each in (ids, starts, word, self.scores[..., None] + gains)
        )
        # Of the complete ones, only the best can still win.
        rival = xp.where(vocabulary.ends[ids], totals, -math.inf).argmax(-1)[:, None]
        totals = xp.where(vocabulary.ends[ids] & (self.number != rival), -math.inf, totals)
        best = xp.argsort(-totals, stable=True)[:, : self.settings.beams]
        ids, starts, word, totals = (each[self.story, best] for each in (ids, starts, word, totals))

        parents = best // CHOICES
        words, tokens = self.words[self.story, parents], self.tokens[self.story, parents]
        earlier = xp.where(starts[..., None], words[..., :-1], words[..., 1:])
        self.words = xp.concat([word[..., None], earlier], -1)
        self.tokens = xp.concat([ids[..., None], tokens[..., :-1]], -1)
        self.scores = xp.where(totals > totals[:, :1] - MARGIN, totals, -math.inf)
        return [
            [Pick(*pick) for pick in zip(*story, strict=True) if pick[2] > -math.inf]
            for story in zip(parents.tolist(), ids.tolist(), self.scores.tolist(), strict=True)
        ]

    def _spell(self, ids: Array) -> tuple[Array, Array]:
        """Whether each choice starts a word, and the key of the last word with it."""
        vocabulary = self.vocabulary
        in_word = vocabulary.has_letters[self.tokens[..., :1]]
        starts = vocabulary.has_letters[ids] & (vocabulary.spaced[ids] | ~in_word)
        begun = self.xp.where(starts, 0, self.words[..., :1])
        return starts, begun * vocabulary.scales[ids] + vocabulary.keys[ids]

    def _costs(self, ids: Array, starts: Array, word: Array) -> Array:
        xp, vocabulary, things = self.xp, self.vocabulary, self.vocabulary.things
        before, earlier = (
            xp.where(starts, self.words[..., i, None], self.words[..., i + 1, None]) for i in (0, 1)
        )
        pair, triple = before * JOIN + word, (earlier * JOIN + before) * JOIN + word
        costs = things[word] * self.prices[_THING + self.shift]
        for phrase in (word, pair, triple):
            costs = costs + self.prices[phrase + self.shift]

        penalty, stems = self.settings.intra_penalty, vocabulary.stems[ids]
        again = (word[..., None] == self.words[:, :, None]).any(-1)
        akin = (stems[..., None] == vocabulary.stems[self.tokens][:, :, None]).any(-1)
        akin = (akin & (stems != 0)) * (penalty + self.prices[_AKIN + word + self.shift])
        costs = costs + xp.where(again, penalty, akin) * (1 - vocabulary.function_words[word])
        costs = costs + penalty * things[before] * things[word] * (1 - things[pair])
        # A word earns its bonus once, or "dog" would earn another for becoming "dogs".
        return xp.where(vocabulary.has_letters[ids], xp.where(starts, costs, costs.clip(min=0)), 0)

    def _well_formed(self, ids: Array, first: Array) -> Array:
        vocabulary = self.vocabulary
        early = (self.words[..., 1:2] == _START) | (vocabulary.dangling[self.words][..., :1] > 0)
        may_mark = vocabulary.has_letters[self.tokens[..., :1]] & ~(vocabulary.ends[ids] & early)
        follows = vocabulary.follows[ids] & (vocabulary.has_letters[ids] | may_mark)
        return self.xp.where(first, vocabulary.opens[ids], follows)
