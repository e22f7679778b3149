"""One story being written: a beam search for each sentence in turn.

A candidate's score is its fluency (log-probability) plus what the rules say of its grounding. A
small model that takes the likeliest word each time walks into "a man and a ... man"; a few
candidates let it back out.
"""

import hashlib
import json
import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Tokenizer

from photale.configs.settings import GenerateSettings
from photale.models.language import Row
from photale.models.outline import Line, Outline
from photale.models.rules import ENDINGS, Rules, Wording, cased, words

MAX_SENTENCE_TOKENS = 24
OPENING_TOKENS = 2
#: A candidate this far behind the best is dropped, which spares most of the search's cost.
MARGIN = 3.0
#: The score of a full stop that the model did not choose.
CUT_SHORT = -20.0


@dataclass(frozen=True)
class Story:
    title: str
    sentences: list[str]
    #: That of its worst sentence, per token, since one bad sentence spoils a story.
    score: float


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, wording: Wording) -> None:
        self.tokenizer, self.wording = tokenizer, wording
        self.pieces = tokenizer.decode_batch([[i] for i in range(tokenizer.get_vocab_size())])
        (self.full_stop,) = self.encode(".")

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids


@dataclass
class Candidate:
    #: The model's row that has read the story so far and `text`, less `unread`.
    row: int
    unread: deque[int]
    text: str = ""
    score: float = 0
    tokens: int = 0

    @property
    def complete(self) -> bool:
        return self.text.endswith(ENDINGS)


class Draft:
    def __init__(self, outline: Outline, vocabulary: Vocabulary, settings: GenerateSettings):
        self.vocabulary, self.settings = vocabulary, settings
        things, habits = vocabulary.wording
        # The first sentence earns as much for naming the album's setting as for its own terms.
        first, *rest = outline.lines
        first = replace(first, terms=first.terms + outline.gist[:1])
        self.lines = [_lemmas(line, things) for line in (first, *rest)]
        self.lines.append(_title_line(outline))
        self.cues = [vocabulary.encode(cue) for cue in outline.cues()]
        self.max_tokens = sum(len(cue) + MAX_SENTENCE_TOKENS for cue in self.cues) + 1
        # Seeded by the outline and not by its place in a batch.
        seed = hashlib.sha256(json.dumps([self.cues, settings.seed]).encode()).digest()
        self.random = np.random.default_rng(list(seed))
        # Each story shuns its own choice of stock phrases, or the runner-up would be the new one.
        shunned = dict(zip(habits, self.random.uniform(0, 2, len(habits)), strict=True))
        habits = {phrase: weight * shunned[phrase] for phrase, weight in habits.items()}
        self.rules = Rules(settings, Wording(things, habits), len(outline.lines))
        self.candidates = [Candidate(0, deque(self.cues[0]))]
        self.written: list[Candidate] = []

    @property
    def finished(self) -> bool:
        return len(self.written) == len(self.lines)

    def rows(self, first: int) -> list[Row]:
        """What the model is to read next, as its rows from `first` on."""
        rows = []
        for row, candidate in enumerate(self.candidates, first):
            token = candidate.unread.popleft() if candidate.unread else None
            rows.append(Row(candidate.row, token, _choosing(candidate)))
            candidate.row = row
        return rows

    def advance(self, choices: Iterator[tuple[list[int], list[float]]]) -> None:
        """Take the model's choices for each row that wanted them, and keep the best candidates."""
        pool = []
        for candidate in self.candidates:
            pool += self._extend(candidate, *next(choices)) if _choosing(candidate) else [candidate]
        pool.sort(key=lambda candidate: -candidate.score)
        best = pool[0]
        # Of the complete ones, only the best can still win.
        rival = next((candidate for candidate in pool if candidate.complete), None)
        pool = [each for each in pool if each is rival or not each.complete]
        self.candidates = [c for c in pool[: self.settings.beams] if c.score > best.score - MARGIN]
        if best.complete:
            self.rules.remember(best.text)
            self.written.append(best)
            if not self.finished:
                unread = deque([*best.unread, *self.cues[len(self.written)]])
                self.candidates = [Candidate(best.row, unread)]

    def _extend(self, parent: Candidate, ids: list[int], scores: list[float]) -> list[Candidate]:
        line, pieces = self.lines[len(self.written)], self.vocabulary.pieces
        # Only how a sentence opens is left to chance: that is where stories are too alike, and
        # where a less likely word cannot be a false one.
        spread = self.settings.temperature * (parent.tokens < OPENING_TOKENS and bool(line.terms))
        noise = spread * self.random.gumbel(size=len(ids))
        children, floor = [], -math.inf
        for token, score, jog in zip(ids, scores, noise.tolist(), strict=True):
            if score < floor or parent.tokens == MAX_SENTENCE_TOKENS - 1:
                break
            score -= self.rules.cost(line, parent.text, pieces[token])
            if score > -math.inf:
                floor = max(floor, score - 2 * MARGIN)
                total = parent.score + score + jog + self.settings.length_bonus
                text = parent.text + pieces[token]
                children.append(
                    Candidate(parent.row, deque([token]), text, total, parent.tokens + 1)
                )
        if children:
            return children
        text = (parent.text.rstrip(",-") or " ".join(line.terms).capitalize()) + "."
        stop = deque([self.vocabulary.full_stop])
        return [Candidate(parent.row, stop, text, parent.score + CUT_SHORT, parent.tokens + 1)]

    def story(self) -> Story:
        *sentences, title = self.written
        score = min(sentence.score / sentence.tokens for sentence in sentences)
        texts = [cased(sentence.text.strip()) for sentence in sentences]
        return Story(cased(title.text.strip(" .!")), texts, round(score, 3))


def _choosing(candidate: Candidate) -> bool:
    return not candidate.unread and not candidate.complete


def _lemmas(line: Line, things: Mapping[str, str]) -> Line:
    """The rules know a term by the lemmas of its words."""
    return replace(line, terms=tuple(things.get(w, w) for w in words(" ".join(line.terms))))


def _title_line(outline: Outline) -> Line:
    seen = [line.visible for line in outline.lines if line.visible is not None]
    banned = frozenset().union(*(line.banned for line in outline.lines))
    return Line((), visible=frozenset().union(*seen) if seen else None, banned=banned)
