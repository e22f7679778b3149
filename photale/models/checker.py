"""Check each word of a photo's best scenes: the chance that the photo really shows it.

People's captions teach which words they would use, but most true words go unused. This small
network learned from words that were marked true or false beside their photos.
"""

from collections.abc import Sequence

import numpy as np

from photale.models.judge import network, sigmoid
from photale.models.scenes import ABSENT, ACTORS, VOTERS, Match, Scenes

ROLES = ("person", "animal", "place", "occasion", "thing", "action", "other", "quality", "link")
#: A second vote, this much flatter, tells a word with wide support from one lucky scene.
SOFTNESS = 2.5


class Clues:
    """What is known of each token of each voter."""

    def __init__(self, scenes: Scenes) -> None:
        self.scenes = scenes
        self.count = scenes.lemmas.max() + 1
        uses = np.bincount(scenes.lemmas[scenes.texts].ravel(), minlength=self.count)
        roles = np.array([token.role for token in scenes.tokens])
        rarity = np.log(uses[scenes.lemmas] / len(scenes.texts)) / 3 + 2
        self.fixed = np.column_stack(
            [roles[:, None] == ROLES, rarity, scenes.plural, scenes.words >= 0]
        )
        self.is_actor = np.isin(roles, ACTORS)

    def of(self, match: Match, opinions: np.ndarray, voters: np.ndarray) -> np.ndarray:
        """(voters, length, clues). `opinions` are the judge's on this photo: (words, some)."""
        lemmas, words = self.scenes.lemmas[match.tokens], self.scenes.words[match.tokens]
        # Synonyms vote together, and a number is checked among them.
        senses = np.where(words < 0, lemmas, self.count + words)
        numbered = 2 * senses + self.scenes.plural[match.tokens]
        pairs = senses * (senses.max() + 1) + np.roll(senses, -1, 1)
        pairs = np.unique(pairs, return_inverse=True)[1].reshape(senses.shape)

        def odds(keys: np.ndarray, softness: float = 1) -> np.ndarray:
            share = match.shares(keys, softness=softness)[keys[voters]]
            return np.log((share + 0.005) / (1.02 - share)) / 2

        clues = np.broadcast_arrays(
            *map(odds, [senses, lemmas, numbered, pairs, np.roll(pairs, 1, 1)]),
            *(odds(keys, SOFTNESS) for keys in (lemmas, senses)),
            match.lag(senses, senses.max() + 1)[senses[voters]] / 2,
            match.lags[voters, None].clip(max=ABSENT) / 3,
            np.arange(senses.shape[1]) / 3 - 1,
            # Of the whole photo: how well its best scene fits, how clearly, and if it has actors.
            match.best / 3 - 3,
            match.lags[: VOTERS // 4].mean() / 2 - 2,
            2 * self.is_actor[match.tokens[:10]].any(1).mean() - 1,
        )
        known = opinions[words[voters]] * (words[voters] >= 0)[..., None]
        return np.concatenate([np.stack(clues, -1), self.fixed[match.tokens[voters]], known], -1)


def doubt(clues: np.ndarray) -> np.ndarray:
    """The share of the vote against each token. The less it is, the less a word's record counts."""
    return sigmoid(-2 * clues[..., 0])


class Checker:
    def __init__(self, scenes: Scenes, layers: Sequence[np.ndarray], records: np.ndarray) -> None:
        self.scenes, self.clues, self.layers = scenes, Clues(scenes), layers
        self.records = records  # (lemmas,): some are true more often than their clues say

    def check(
        self, match: Match, opinions: np.ndarray, shifts: np.ndarray, best: int
    ) -> np.ndarray:
        """The chance of each token of the `best` scenes. `shifts` add to the words' logits."""
        tokens = match.tokens[:best]
        clues, words = (
            self.clues.of(match, opinions, np.arange(len(tokens))),
            self.scenes.words[tokens],
        )
        record = doubt(clues) * self.records[self.scenes.lemmas[tokens]]
        return sigmoid(network(clues, self.layers) + record + shifts[words] * (words >= 0))
