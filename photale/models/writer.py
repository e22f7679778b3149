"""Write stories from outlines: many drafts in lockstep, and the best draft of each."""

import hashlib
import json
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from photale.configs.settings import GenerateSettings
from photale.models import hub
from photale.models.devices import use_cuda
from photale.models.language import LanguageModel, OnnxModel, TorchModel
from photale.models.outline import Line, Outline
from photale.models.rules import ENDINGS, Rules, words

MAX_SENTENCE_TOKENS = 28
#: A sampled token is at most this much less likely than the best, in nats: the tail is nonsense.
SAMPLING_MARGIN = 2.0
#: The score of a full stop that the model did not choose.
CUT_SHORT = -20.0
#: What using all of a line's terms is worth, against the mean log-probability of its sentence.
COVERAGE = 0.5


@dataclass(frozen=True)
class Story:
    title: str
    sentences: list[str]
    score: float


class Writer:
    def __init__(self, model: LanguageModel, tokenizer: Tokenizer, things: Mapping[str, str]):
        self.model, self.tokenizer, self.things = model, tokenizer, things
        self.pieces = tokenizer.decode_batch([[i] for i in range(tokenizer.get_vocab_size())])

    def write(self, outlines: Sequence[Outline], settings: GenerateSettings) -> list[Story]:
        count = settings.candidates
        drafts = [[Draft(self, each, settings, n) for n in range(count)] for each in outlines]
        for batch in self._batches([draft for each in drafts for draft in each]):
            self._decode(batch)
        return [max((d.story() for d in each), key=lambda story: story.score) for each in drafts]

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def _batches(self, drafts: list["Draft"]) -> Iterator[list["Draft"]]:
        """Drafts of like length together, as many as the cache holds."""
        drafts = sorted(drafts, key=lambda draft: -draft.max_tokens)
        while drafts:
            rows = max(1, self.model.capacity // drafts[0].max_tokens)
            rows = math.ceil(len(drafts) / math.ceil(len(drafts) / rows))  # No small last batch.
            yield drafts[:rows]
            drafts = drafts[rows:]

    def _decode(self, drafts: list["Draft"]) -> None:
        self.model.start(len(drafts), drafts[0].max_tokens)
        while drafts:
            tokens = [draft.unread.popleft() for draft in drafts]
            choosing = [row for row, draft in enumerate(drafts) if not draft.unread]
            ids, scores = self.model.step(tokens, choosing)
            for row, *choices in zip(choosing, ids.tolist(), scores.tolist(), strict=True):
                drafts[row].choose(*choices)
            for row in reversed(choosing):
                if drafts[row].finished:
                    self.model.drop(row)
                    drafts[row] = drafts[-1]
                    drafts.pop()


class Draft:
    """One attempt at a story. Seed 0's first draft is greedy; every other is sampled."""

    def __init__(self, writer: Writer, outline: Outline, settings: GenerateSettings, number: int):
        self.writer, self.rules = writer, Rules(settings, writer.things)
        self.lines = [*outline.lines, _title_line(outline)]
        cues = outline.cues()
        self.cues = [writer.encode(cue) for cue in cues]
        self.max_tokens = sum(len(cue) + MAX_SENTENCE_TOKENS for cue in self.cues)
        self.temperature = settings.temperature if settings.seed or number else 0
        # Seeded by the outline and not by its place in a batch.
        seed = hashlib.sha256(json.dumps([cues, settings.seed, number]).encode()).digest()
        self.random = np.random.default_rng(list(seed))
        #: Tokens that the model has yet to read. When it has read them all, the draft chooses.
        self.unread = deque(self.cues[0])
        self.sentences: list[str] = []
        self.sentence = ""
        self.scores: list[list[float]] = [[]]

    @property
    def finished(self) -> bool:
        return len(self.sentences) == len(self.lines)

    def choose(self, ids: list[int], scores: list[float]) -> None:
        line, pieces = self.lines[len(self.sentences)], self.writer.pieces
        options: list[tuple[float, int]] = []
        best, margin = -math.inf, SAMPLING_MARGIN if self.temperature else 0
        for token, score in zip(ids, scores, strict=True):
            if score < best - margin:  # Rules only take away, so no later token can catch up.
                break
            options.append((score - self.rules.cost(line, self.sentence, pieces[token]), token))
            best = max(best, options[-1][0])

        if best == -math.inf or len(self.scores[-1]) == MAX_SENTENCE_TOKENS - 1:
            self.sentence = self.sentence.rstrip(",-") or " " + " ".join(line.terms).capitalize()
            score, (token,) = CUT_SHORT, self.writer.encode(".")
        else:
            options = [option for option in options if option[0] >= best - margin]
            noise = self.temperature * self.random.gumbel(size=len(options))
            score, token = options[int(np.argmax(noise + [score for score, _ in options]))]
        self._append(token, score)

    def _append(self, token: int, score: float) -> None:
        self.sentence += self.writer.pieces[token]
        self.scores[-1].append(score)
        self.unread.append(token)
        if self.sentence.endswith(ENDINGS):
            self.rules.remember(self.sentence)
            self.sentences.append(self.sentence.strip())
            self.sentence = ""
            if not self.finished:
                self.unread.extend(self.cues[len(self.sentences)])
                self.scores.append([])

    def story(self) -> Story:
        """Scored by fluency and grounding. One bad sentence spoils a story, so the worst counts."""
        *sentences, title = self.sentences
        marks = [
            float(np.mean(scores)) + self._coverage(line, sentence)
            for line, sentence, scores in zip(self.lines, sentences, self.scores, strict=False)
        ]
        return Story(title.rstrip(".!"), sentences, round(min(marks) + float(np.mean(marks)), 3))

    def _coverage(self, line: Line, sentence: str) -> float:
        said = {self.writer.things.get(word, word) for word in words(sentence)}
        return COVERAGE * sum(term in said for term in line.terms) / max(1, len(line.terms))


def _title_line(outline: Outline) -> Line:
    seen = [line.visible for line in outline.lines if line.visible is not None]
    banned = frozenset().union(*(line.banned for line in outline.lines))
    return Line((), visible=frozenset().union(*seen) if seen else None, banned=banned)


@lru_cache(maxsize=1)
def load_writer(model: str, adapter: Path, device: str, _fingerprint: str) -> Writer:
    tokenizer = Tokenizer.from_file(str(hub.pretrained(model) / "tokenizer.json"))
    with safe_open(adapter, "np") as file:
        things = json.loads(file.metadata()["things"])
    if use_cuda(device):
        return Writer(TorchModel(model, adapter, "cuda"), tokenizer, things)
    return Writer(OnnxModel(model, adapter), tokenizer, things)
