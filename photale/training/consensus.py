"""Lessons for the `vist` profile's writer: how VIST's crowd workers most often put things.

An outline keeps only the commonest terms of someone's story, as a predictor would. Each of its cues
is answered by the most typical sentence in the corpus that says enough of it. That is seldom the
teller's own, so the writer learns VIST's usual wording, and to drop a term that does not fit it.
"""

import math
import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from photale.models.outline import Line, Outline
from photale.models.vocabulary import words
from photale.text.frames import verb_for
from photale.training.writer import Example

#: A predictor knows only the commonest terms, misses some, and gives a photo at most three.
VOCABULARY, KEPT, MAX_TERMS = 400, 0.85, 3
#: How often an outline has a bridge, and how often it has a gist and any length, as albums do.
BRIDGED, ALBUM_LIKE = 0.5, 0.1
#: What a sentence earns for each noun and verb of its cue, and for each word up to `LONG`.
NOUN, VERB, WORD, LONG = 1.6, 0.3, 0.22, 11
#: What it pays for a noun that the outline has not given, by its rarity, and for another part.
UNCUED, MISPLACED = 0.4, 1.0

# One sentence that the decoding rules allow, without VIST's stand-ins for names.
_SAYABLE = re.compile(r"(?!.*(?:location|organization))[A-Z][a-z]*(?:,? (?:[a-z]+|I)){3,15}[.!]")


@dataclass(frozen=True)
class Sentence:
    text: str
    #: Each term in the order said, and whether it is a noun.
    terms: Mapping[str, bool]

    def phrases(self, size: int) -> list[tuple[str, ...]]:
        said = [".", *words(self.text), "."]
        return [tuple(said[i : i + size]) for i in range(len(said) - size + 1)]


Story = list[Sentence]


def held_out(album: str) -> bool:
    """A tenth of the albums are never taught, so that decoding can be tuned on them."""
    return zlib.crc32(album.encode()) % 10 == 0


def read_albums(sentences: pa.Table) -> dict[str, list[Story]]:
    albums = defaultdict(list)
    for (album, story), rows in groupby(
        sentences.to_pylist(), lambda row: (row["album_id"], row["story_id"])
    ):
        albums[album or story].append([Sentence(row["text"] or "", _terms(row)) for row in rows])
    return albums


def _terms(row: dict) -> dict[str, bool]:
    """Verbs are spelled as they are when only their frame is given."""
    said = [(term, term["kind"] == "noun") for term in row["terms"] if not term["resolved"]]
    spelled = {term["term"] if noun else verb_for(term["frame"]): noun for term, noun in said}
    return {term: noun for term, noun in spelled.items() if term}


def _part(position: int, length: int) -> int:
    """0 opens a story, 1 is in the middle, and 2 ends it."""
    return (position > 0) + (position + 1 == length)


class Consensus:
    """`strictness` scales what nouns earn and pay: the higher, the closer a sentence to its cue."""

    def __init__(
        self, albums: Sequence[list[Story]], things: Mapping[str, str], strictness: float = 1
    ) -> None:
        self.noun, uncued = NOUN * strictness, UNCUED * strictness
        self.stories, self.things = [story for album in albums for story in album], things
        terms = Counter(term for story in self.stories for each in story for term in each.terms)
        self.common = {term for term, _ in terms.most_common(VOCABULARY)}
        most = max(terms.values(), default=1)
        self.costs = {term: uncued * math.log(most / count) for term, count in terms.items()}
        uses: Counter[tuple[str, ...]] = Counter()
        for album in albums:
            told = [each for story in album for each in story]
            uses.update({phrase for each in told for n in (2, 3, 4) for phrase in each.phrases(n)})

        self.pool: list[Sentence] = []
        #: For each term, the places in the pool of the sentences that have it.
        self.having: dict[tuple[str, bool], list[int]] = defaultdict(list)
        parts, worths = [], []
        for story in self.stories:
            for position, each in enumerate(story):
                if not _SAYABLE.fullmatch(each.text):
                    continue
                for term in each.terms.items():
                    self.having[term].append(len(self.pool))
                self.pool.append(each)
                parts.append(_part(position, len(story)))
                counts = [math.log(uses[p]) for n in (2, 3, 4) for p in each.phrases(n)]
                length = min(len(words(each.text)), LONG)
                cost = sum(self.costs[term] for term, noun in each.terms.items() if noun)
                worths.append(sum(counts) / len(counts) + WORD * length - cost)
        self.parts, self.worths = np.array(parts), np.array(worths)

    def lesson(self, count: int, seed: int) -> list[Example]:
        chance = random.Random(seed)
        stories = chance.sample(self.stories, len(self.stories))[:count]
        outlines = [self.outline(story, chance) for story in stories]
        return [Example(outline, self.answer(outline)) for outline in outlines]

    def outline(self, story: Story, chance: random.Random) -> Outline:
        lines, album_like = [], chance.random() < ALBUM_LIKE
        for each in (story * 2)[: chance.randint(1, 9)] if album_like else story:
            terms = [term for term in each.terms if term in self.common and chance.random() < KEPT]
            lines.append(Line(tuple(terms[:MAX_TERMS])))
        if len(lines) > 1 and chance.random() < BRIDGED:
            # A path runs from a term of one photo, through any other, to a term of the next.
            gap = chance.randrange(1, len(lines))
            others = chance.choice(chance.choice(self.stories)).terms
            middle = [term for term in others if term in self.common][:2]
            path = [*lines[gap - 1].terms[-1:], *middle, *lines[gap].terms[-1:]]
            lines.insert(gap, Line(tuple(dict.fromkeys(path)), bridge=True))
        things = [term for line in lines for term in line.terms if term in self.things]
        return Outline(tuple(things[:1] if album_like else ()), tuple(lines))

    def answer(self, outline: Outline) -> list[str]:
        """The best sentence for each line that repeats no earlier one, and then a title."""
        texts: list[str] = []
        given, said = set[str](), set[tuple[str, ...]]()
        for position, line in enumerate(outline.lines):
            given.update(line.terms)
            worths = self.worths - MISPLACED * (self.parts != _part(position, len(outline.lines)))
            for term in sorted(given):
                worths[self.having[term, True]] += self.costs.get(term, 0) + self.noun * (
                    term in line.terms
                )
                worths[self.having[term, False]] += VERB * (term in line.terms)
            ranked = (self.pool[i] for i in np.argsort(-worths, kind="stable"))
            best = next((each for each in ranked if said.isdisjoint(each.phrases(4))), None)
            if best is None:
                return texts
            said.update(best.phrases(4))
            texts.append(f"{best.text[:-1]}.")
        # VIST has no titles. The first seeable thing that follows "the" will do for one.
        named = re.findall(r"\b[Tt]he (\w+)", " ".join(texts))
        return texts + [f"The {word}." for word in named if self.things.get(word) in given][:1]
