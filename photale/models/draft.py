"""One story being written: its cues, its sentences so far, and the candidates for the next."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from photale.configs.settings import GenerateSettings
from photale.models.beams import MAX_SENTENCE_TOKENS, Pick
from photale.models.language import CHOICES, Row
from photale.models.outline import Line, Outline
from photale.models.rules import Rules
from photale.models.vocabulary import ENDINGS, Vocabulary, cased, words

OPENING_TOKENS = 2


@dataclass(frozen=True)
class Story:
    title: str
    sentences: list[str]
    #: That of its worst sentence, per token, since one bad sentence spoils a story.
    score: float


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

    @property
    def choosing(self) -> bool:
        return not self.unread and not self.complete


class Draft:
    def __init__(
        self,
        outline: Outline,
        encode: Callable[[str], list[int]],
        vocabulary: Vocabulary,
        settings: GenerateSettings,
    ) -> None:
        self.pieces, self.settings = vocabulary.pieces, settings
        things, habits = vocabulary.wording
        # The first sentence earns as much for naming the album's setting as for its own terms.
        first, *rest = outline.lines
        first = replace(first, terms=first.terms + outline.gist[:1])
        self.lines = [_lemmas(line, things) for line in (first, *rest)]
        self.lines.append(_title_line(outline))
        self.cues = [encode(cue) for cue in outline.cues()]
        self.max_tokens = sum(len(cue) + MAX_SENTENCE_TOKENS for cue in self.cues) + 1
        # Seeded by the outline and not by its place in a batch.
        seed = hashlib.sha256(json.dumps([self.cues, settings.seed]).encode()).digest()
        self.random = np.random.default_rng(list(seed))
        # Each story shuns its own choice of stock phrases, or the runner-up would be the new one.
        shunned = dict(zip(habits, self.random.uniform(0, 2, len(habits)), strict=True))
        habits = {phrase: weight * shunned[phrase] for phrase, weight in habits.items()}
        self.rules = Rules(settings, vocabulary, habits, len(outline.lines))
        #: None are left when the story is finished.
        self.candidates = [Candidate(0, deque(self.cues[0]))]
        self.written: list[Candidate] = []
        #: The tokens of the longest candidate.
        self.length = 0

    @property
    def line(self) -> Line:
        return self.lines[len(self.written)]

    def rows(self, first: int) -> list[Row]:
        """What the model is to read next, as its rows from `first` on."""
        rows = []
        for row, candidate in enumerate(self.candidates, first):
            token = candidate.unread.popleft() if candidate.unread else None
            rows.append(Row(candidate.row, token, candidate.choosing))
            candidate.row = row
        return rows

    def jogs(self) -> np.ndarray | float:
        """Noise for the scores of each candidate's choices.

        Only how a sentence opens is left to chance: that is where stories are too alike, and where
        a less likely word cannot be a false one.
        """
        if self.length >= OPENING_TOKENS or not self.line.terms:
            return 0
        return self.settings.temperature * self.random.gumbel(size=(self.settings.beams, CHOICES))

    def advance(self, picks: Sequence[Pick]) -> None:
        self.length += 1
        self.candidates = [self._grown(self.candidates[pick.parent], pick) for pick in picks]
        if (best := self.candidates[0]).complete:
            self.rules.remember(best.text)
            self.written.append(best)
            cues, self.length = self.cues[len(self.written) :][:1], 0
            self.candidates = [Candidate(best.row, deque([*best.unread, *cue])) for cue in cues]

    def _grown(self, parent: Candidate, pick: Pick) -> Candidate:
        if parent.complete:
            return parent
        text, piece = parent.text, self.pieces[pick.token]
        if piece in ENDINGS:  # It may have been cut short, even before its first word.
            text = text.rstrip(",-") or " ".join(self.line.terms).capitalize()
        return Candidate(parent.row, deque([pick.token]), text + piece, pick.score, self.length)

    def story(self) -> Story:
        *sentences, title = self.written
        score = min(sentence.score / sentence.tokens for sentence in sentences)
        texts = [cased(sentence.text.strip()) for sentence in sentences]
        return Story(cased(title.text.strip(" .!")), texts, round(score, 3))


def _lemmas(line: Line, things: Mapping[str, str]) -> Line:
    """The rules know a term by the lemmas of its words."""
    return replace(line, terms=tuple(things.get(w, w) for w in words(" ".join(line.terms))))


def _title_line(outline: Outline) -> Line:
    seen = [line.visible for line in outline.lines if line.visible is not None]
    banned = frozenset().union(*(line.banned for line in outline.lines))
    return Line((), visible=frozenset().union(*seen) if seen else None, banned=banned)
