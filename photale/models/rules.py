"""The decoding rules: what each next token costs on top of the model's own opinion.

Every device decodes through these. KG-Story penalises any word already in the sentence, and less
so any word of an earlier sentence. Here both penalties spare function words, since a sentence
that may not repeat "the" loses its grammar.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from photale.configs.settings import GenerateSettings
from photale.models.outline import Line

#: A sentence does not stop at one of these.
DANGLING = frozenset("a an and as but its my of our the their".split())
FUNCTION_WORDS = DANGLING.union(
    """about across after all along around at be been before by could did down for from had her here
    his i in into it me near not off on one out over s so some t that them then there they this
    through to too under up us was we were while with""".split()
)
#: These are true only of the first sentence, and those only of the last.
OPENERS = frozenset("began begin beginning first started".split())
CLOSERS = frozenset("end ended ending final finally finish finished goodbye home last left".split())
#: A pronoun needs one of these in its photo.
ANTECEDENTS = dict.fromkeys(["he", "him", "his"], frozenset({"man", "boy", "groom"}))
ANTECEDENTS |= dict.fromkeys(["she", "her"], frozenset({"woman", "girl", "bride"}))
ENDINGS = (".", "!")
MIN_WORDS = 2
#: The few terms that take a capital. The writer spells them without, as it does every word.
CAPITALS = {word.lower(): word for word in "Christmas DJ Ferris Lego Santa".split()}

_OPENING = re.compile(r" [A-Z][a-z]*")
# No capital inside a sentence, so no names; no digits, so no counts or dates.
_FOLLOWING = re.compile(r" ?[a-z]+| I|[,.!-]|'(s|t)")
_SUFFIX = re.compile(r"(?<=...)(e?s|e|e[dr]s?|ings?)$")
_WORD = re.compile(r"[a-z]+")


class Wording(NamedTuple):
    """What the rules know of words. It is learned with the adapter, and kept in its file."""

    #: Each word that names something seeable, to its term.
    things: Mapping[str, str]
    #: The three-word phrases that the training stories overuse, and by how much.
    habits: Mapping[str, float]


class Rules:
    """The rules for one story, which remember the sentences written so far."""

    def __init__(self, settings: GenerateSettings, wording: Wording, sentences: int) -> None:
        self.settings, self.remaining = settings, sentences
        self.things, self.habits = wording
        self.said: Counter[str] = Counter()
        self.trigrams: set[tuple[str, ...]] = set()
        self.openings: Counter[tuple[str, ...]] = Counter()

    def cost(self, line: Line, sentence: str, piece: str) -> float:
        """The cost of `piece` after the unfinished `sentence`; infinite if it is ill-formed."""
        if not (_FOLLOWING if sentence else _OPENING).fullmatch(piece):
            return math.inf
        *before, word = words(sentence + piece)
        if not piece[-1].isalpha():
            early = piece in ENDINGS and (len(before) + 1 < MIN_WORDS or word in DANGLING)
            return math.inf if early or not sentence[-1].isalpha() else 0

        if line.banned and _ends_in([*before, word], line.banned):
            return math.inf
        settings, cost = self.settings, 0.0
        term = self.things.get(word, word)
        if line.visible is not None and (word in self.things or word in ANTECEDENTS):
            cost += settings.unseen_penalty * line.visible.isdisjoint(ANTECEDENTS.get(word, [term]))
        if word not in FUNCTION_WORDS:
            # Or "skateboarding" would turn the phrase's "skateboarder" into a "skateer".
            cued = line.visible is not None and any(it.startswith(word) for it in line.terms)
            if word in before or (not cued and _stem(word) in map(_stem, before)):
                cost += settings.intra_penalty
            elif term in line.terms or _stem(word) in map(_stem, line.terms):
                # Verbs get nothing: they are the least sure, and forcing one in bends a sentence.
                fresh = word in self.things and piece.startswith(" ") and self.said[word] < 2
                cost -= settings.term_bonus * fresh
            else:
                cost += settings.inter_penalty * self.said[word] * bool(line.terms)
        if before and {before[-1], word} <= self.things.keys():  # "The funeral street".
            pair = f"{before[-1]} {word}"
            known = pair in self.things or any(pair in phrase for phrase in line.visible or ())
            cost += settings.intra_penalty * (not known)
        if (word in OPENERS and self.openings) or (word in CLOSERS and self.remaining > 1):
            cost += settings.unseen_penalty
        if line.terms:  # A title may echo its story.
            cost += 2 * settings.inter_penalty * ((*before[-2:], word) in self.trigrams)
            cost += settings.habit_penalty * self.habits.get(" ".join([*before[-2:], word]), 0)
            cost += settings.inter_penalty * self.openings[(*before, word)]
        return cost

    def remember(self, sentence: str) -> None:
        said = words(sentence)
        self.remaining -= 1
        self.said.update(set(said))
        self.trigrams.update(zip(said, said[1:], said[2:], strict=False))
        self.openings[tuple(said[:2])] += 1


def _stem(word: str) -> str:
    """Enough to tell that "posed with a pose" and "a hiker hiked" repeat themselves."""
    return _SUFFIX.sub("", word)


def _ends_in(said: list[str], phrases: frozenset[str]) -> bool:
    return any(" ".join(said[start:]) in phrases for start in range(len(said)))


def cased(text: str) -> str:
    return re.sub(r"\w+", lambda word: CAPITALS.get(word[0].lower(), word[0]), text)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
