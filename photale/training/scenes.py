"""Read scenes.txt: the descriptions that photos are compared with, cut into tokens.

The scenes keep to one plain pattern, "subject, verb in -ing, prepositions with their nouns", so a
word's part follows from its place.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from lemminflect import getAllLemmas

from photale.models.scenes import PAD, Scenes, Token
from photale.training.lexicon import Word, plural

SCENES = Path(__file__).with_suffix(".txt")
#: These name something that is not in the picture.
UNSEEN = re.compile(
    r" in the sun$|( seen)? from (above|below|behind|an? (train|plane|car|bus|boat)( window)?)$"
    r"|( seen)? (close up|up close)|close-up of |(?<!looking) (at|for) (the|a) camera"
)
ARTICLES = frozenset("a an the some its his her their".split())
LINKS = frozenset(
    """about above across after against along alongside among and apart around as at away before
    behind below beneath beside between by down during for from in inside into like near of off on
    onto out outdoors indoors outside over past through to together toward towards under underwater
    up upside while with""".split()
)
LONG_LINKS = re.compile(
    r"\b(in front of|on top of|next to|full of|close to|high (?=above|over|in|on|into)|side by side"
    r"|arm in arm|hand in hand|each other|back (?=to|on|in|with))"
)
COUNTS = frozenset("two three several many".split())
PARTICIPLES = frozenset("built cut hung laid lit made seen set spread strung stuck".split())
#: What follows "a statue of" is not in the photo, and a toy car is no car.
LIKENESSES = frozenset("carving drawing model mosaic mural painting sculpture statue".split())
IMITATIONS = frozenset(
    """cardboard chocolate gingerbread inflatable lego miniature model paper plastic rocking rubber
    stuffed toy""".split()
)
#: These verbs need what follows them.
INCOMPLETE = frozenset(
    "carry carve catch chase cut decorate feed hold lay lie open pet pour pull push repair sit "
    "stand throw wash wear watch blow dress build".split()
)


def read_scenes() -> list[str]:
    lines = SCENES.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def bank(scenes: Sequence[str], embeddings: np.ndarray, words: Sequence[Word]) -> Scenes:
    cutter, places = Cutter(words), {PAD: 0}
    rows = [[places.setdefault(t, len(places)) for t in cutter.cut(scene)] for scene in scenes]
    texts = np.zeros((len(rows), max(map(len, rows)) + 1), np.intp)
    for text, row in zip(texts, rows, strict=True):
        text[: len(row)] = row
    return Scenes(embeddings, texts, list(places))


class Cutter:
    def __init__(self, words: Sequence[Word]) -> None:
        self.nouns: dict[str, Token] = {}
        self.verbs: dict[str, int] = {}
        names = [(name, i) for i, word in enumerate(words) for name in word.synonyms]
        for name, i in names + [(word.term, i) for i, word in enumerate(words)]:
            if words[i].kind == "verb":
                self.verbs[name] = i
            else:
                for text, many in [(plural(name), True), (name, False)]:
                    self.nouns[text] = Token(text, name, words[i].role, i, many, closes=True)

    def cut(self, scene: str) -> list[Token]:
        scene = LONG_LINKS.sub(lambda link: link[0].replace(" ", "_"), UNSEEN.sub("", scene))
        tokens: list[Token] = []
        run: list[str] = []  # The words of the noun phrase that is being read.
        words = re.findall(r"[a-z_'-]+", scene)
        for before, word, after in zip(["a", *words], words, [*words[1:], ""], strict=False):
            is_link = word in LINKS or "_" in word
            is_verb = not is_link and self._is_verb(run, before, word, after)
            if not (is_link or is_verb or word in ARTICLES):
                run.append(word)
                continue
            if word == "of" and run and (run[-1] == "group" or run[-1] not in self.nouns):
                tokens.append(Token(" ".join([*run, word]), run[-1], "quality"))  # "Row of".
                run = []
                continue
            tokens += self._noun_phrase(run, tokens)
            run = []
            if is_verb:
                lemma = _lemma(word, "VERB")
                known = self.verbs.get(lemma, -1) if word.endswith("ing") else -1
                closes = known >= 0 and lemma not in INCOMPLETE
                tokens.append(Token(word, lemma, "action", known, closes=closes))
            elif is_link:
                joined = [tokens.pop().text] if tokens and tokens[-1].role == "link" else []
                text = " ".join([*joined, word.replace("_", " ")])
                tokens.append(Token(text, text, "link"))
        return tokens + list(self._noun_phrase(run, tokens))

    def _is_verb(self, run: list[str], before: str, word: str, after: str) -> bool:
        if not _lemma(word, "VERB") or before in ARTICLES:
            return False
        if word.endswith("ed") or word in PARTICIPLES:
            return bool(run) and word not in self.nouns and after in LINKS
        if not word.endswith("ing") or _lemma(word, "VERB") == word:
            return False
        if not run:
            return before in ("and", "while") and word not in self.nouns
        # "Painting" and "building" are verbs straight after whoever does them.
        doer = self.nouns.get(before, PAD).role
        return doer in ("person", "animal") or (word not in self.nouns and not _describes(before))

    def _noun_phrase(self, run: list[str], before: list[Token]) -> Iterator[Token]:
        if not run:
            return
        starts = [i for i in range(len(run)) if " ".join(run[i:]) in self.nouns]
        if starts and IMITATIONS.isdisjoint(run[: starts[0]]):
            start, head = starts[0], self.nouns[" ".join(run[starts[0] :])]
        else:  # "A dance floor" is one thing, but "a crowded dance floor" can lose a word.
            start = next((i for i, word in enumerate(run) if not _describes(word)), len(run) - 1)
            start = min([start, *(i for i, word in enumerate(run) if word in IMITATIONS)])
            text, lemma = " ".join(run[start:]), _lemma(run[-1], "NOUN") or run[-1]
            head = Token(
                text, " ".join([*run[start:-1], lemma]), "other", -1, lemma != run[-1], True
            )
        if len(before) > 1 and before[-1].text == "of" and before[-2].lemma in LIKENESSES:
            head = head._replace(role="other", word=-1)
        # Nobody wants to be called old.
        qualities = [w for w in run[:start] if head.role != "person" or not _personal(w)]
        if qualities:
            # There is no train in "a train station", but "a wedding cake" is at a wedding.
            text, last = " ".join(qualities), self.nouns.get(qualities[-1], PAD)
            yield Token(text, text, "quality", last.word if last.role == "occasion" else -1)
        yield head


@cache
def _lemma(word: str, part: str) -> str:
    return getAllLemmas(word, part).get(part, [""])[0]


def _describes(word: str) -> bool:
    return word in COUNTS or _personal(word)


def _personal(word: str) -> bool:
    return word not in COUNTS and (word.endswith("ed") or bool(_lemma(word, "ADJ")))
