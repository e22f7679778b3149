"""The decoding rules: what words cost, on top of the model's own opinion of them.

Before each sentence, the rules list its prices. The search in `beams.py` charges them. KG-Story
penalises any word already in the sentence, and less so any word of an earlier sentence. Here both
penalties spare function words, since a sentence that may not repeat "the" loses its grammar.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from photale.configs.settings import GenerateSettings
from photale.models.outline import Line
from photale.models.vocabulary import FUNCTION_WORDS, Vocabulary, stem, words

#: These are true only of the first sentence, and those only of the last.
OPENERS = frozenset("began begin beginning first started".split())
CLOSERS = frozenset("end ended ending final finally finish finished goodbye home last left".split())
#: A pronoun needs one of these in its photo.
ANTECEDENTS = dict.fromkeys(["he", "him", "his"], frozenset({"man", "boy", "groom"}))
ANTECEDENTS |= dict.fromkeys(["she", "her"], frozenset({"woman", "girl", "bride"}))
#: These are seldom said of a thing in the photo: "room to run", "a close game", "what a view".
FIGURATIVE = frozenset({"game", "room", "view"})

#: A price is that of a phrase of up to three words. These stand for the start of the sentence, for
#: any seeable thing, and for the next word's being akin to one that the sentence has had.
START, THING, AKIN = "^", "*", "~"

Prices = Iterator[tuple[str, float]]


class Rules:
    """The rules for one story, which remember the sentences written so far."""

    def __init__(
        self,
        settings: GenerateSettings,
        vocabulary: Vocabulary,
        habits: Mapping[str, float],
        sentences: int,
    ) -> None:
        self.settings, self.habits, self.remaining = settings, habits, sentences
        self.things, self.names = vocabulary.wording.things, vocabulary.names
        self.said: Counter[str] = Counter()
        self.trigrams: set[str] = set()
        self.openings: Counter[str] = Counter()

    def prices(self, line: Line) -> dict[str, float]:
        totals = defaultdict[str, float](float)
        for rule in (self._banned, self._unseen, self._out_of_turn, self._terms, self._repeats):
            for phrase, price in rule(line):
                totals[phrase] += price
        return totals

    def remember(self, sentence: str) -> None:
        said = words(sentence)
        self.remaining -= 1
        self.said.update(set(said))
        self.trigrams.update(" ".join(said[i : i + 3]) for i in range(len(said) - 2))
        self.openings[" ".join([START, *said[:2]])] += 1

    def _banned(self, line: Line) -> Prices:
        for phrase in line.banned:
            yield " ".join(words(phrase)[-3:]), math.inf

    def _unseen(self, line: Line) -> Prices:
        if line.visible is None:
            return
        yield THING, self.settings.unseen_penalty
        for seen in line.visible | FIGURATIVE:
            for name in self.names.get(seen, ()):
                yield name, -self.settings.unseen_penalty
        for pronoun, people in ANTECEDENTS.items():
            yield pronoun, self.settings.unseen_penalty * people.isdisjoint(line.visible)
        # Two things in a row cost as much as a repeat, unless they are one: not "funeral street".
        for first, second in {pair for seen in line.visible for pair in pairwise(words(seen))}:
            if {first, second} <= self.things.keys() and f"{first} {second}" not in self.things:
                yield f"{first} {second}", -self.settings.intra_penalty

    def _out_of_turn(self, _line: Line) -> Prices:
        for word in [*OPENERS] * bool(self.openings) + [*CLOSERS] * (self.remaining > 1):
            yield word, self.settings.unseen_penalty

    def _terms(self, line: Line) -> Prices:
        # Verbs earn nothing: they are the least sure, and forcing one in bends a sentence.
        for name in {name for term in line.terms for name in self.names.get(term, ())}:
            yield name, -self.settings.term_bonus * (self.said[name] < 2)
        if line.visible is not None:
            # Or "skateboarding" would turn the phrase's "skateboarder" into a "skateer".
            for part in {term[: end + 1] for term in line.terms for end in range(len(term))}:
                yield f"{AKIN} {part}", -self.settings.intra_penalty

    def _repeats(self, line: Line) -> Prices:
        if not line.terms:  # A title may echo its story.
            return
        penalty, cued = self.settings.inter_penalty, {stem(term) for term in line.terms}
        for word, count in self.said.items():
            if word not in FUNCTION_WORDS and stem(self.things.get(word, word)) not in cued:
                yield word, penalty * count
        yield from ((trigram, 2 * penalty) for trigram in self.trigrams)
        yield from ((opening, penalty * count) for opening, count in self.openings.items())
        yield from ((it, self.settings.habit_penalty * much) for it, much in self.habits.items())
