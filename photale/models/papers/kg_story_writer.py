"""KG-Story's stage 3: a Transformer from a story's terms to its words (Hsu et al., 2020).

- LDPE, equations 1 and 2, counts sentences. Terms and words both carry how many sentences remain,
  so a story of any length ends at the same position, zero.
- A learned embedding gives the place within a sentence. A second sinusoid would not do: word 2
  with 3 sentences left would look the same as word 3 with 2 left.
- Terms, words and the output layer share one embedding, so "dog" is easily copied.
- The beam search charges for words already used in the sentence, and in the story.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from photale.models.papers.beam import beam_search
from photale.models.papers.network import Network
from photale.models.papers.transformer import DecoderLayer, Encoder, Keys
from photale.models.papers.vocabulary import END, PAD, SPECIALS, START, STOP, Vocabulary, padded

#: A list of terms, or of words, for each sentence.
Sentences = Sequence[Sequence[str]]

MAX_WORDS = 30


class Example(NamedTuple):
    terms: Sentences
    words: Sentences


class Written(NamedTuple):
    words: list[list[str]]
    #: The mean beam score of its tokens.
    score: float


def ldpe(pos: Tensor, length: Tensor, width: int) -> Tensor:
    """Equations 1 and 2: the sine in dimension 2i and the cosine in 2i + 1."""
    periods = 10000 ** (torch.arange(0, width, 2, device=pos.device) / width)
    angles = (length - pos)[..., None] / periods
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


def places(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """After each token (batch, t): the sentences finished, and the tokens since the last one."""
    steps = torch.arange(tokens.shape[1], device=tokens.device)
    stops = tokens == STOP
    return stops.cumsum(1), steps - (steps * stops).cummax(1).values


def repetition_penalty(tokens: Tensor, size: int, alpha: float, gamma: float) -> Tensor:
    """alpha 1(x in S) + (gamma / l) 1(x in R), for each word x of `size`: (batch, size).

    S has the words of the current sentence and R those of earlier ones. l counts the story's words.
    """
    sentence, _ = places(tokens)
    is_word, is_current = tokens >= len(SPECIALS), sentence == sentence[:, -1:]
    blank = torch.zeros(len(tokens), size, device=tokens.device)
    charge = gamma / is_word.sum(1, keepdim=True).clamp(min=1)
    in_s = blank.scatter_reduce(1, tokens, float(alpha) * (is_word & is_current), "amax")
    return in_s + blank.scatter_reduce_(1, tokens, charge * (is_word & ~is_current), "amax")


class Writer(Network):
    def __init__(self, words: list[str], width: int, heads: int, layers: int, dropout: float):
        super().__init__(words=words, width=width, heads=heads, layers=layers, dropout=dropout)
        self.vocabulary, self.width = Vocabulary(words), width
        self.embedding = nn.Embedding(len(self.vocabulary), width)
        self.place = nn.Embedding(MAX_WORDS + 1, width)
        for table in (self.embedding, self.place):
            nn.init.normal_(table.weight, std=0.5 * width**-0.5)
        self.bias = nn.Parameter(torch.zeros(len(self.vocabulary)))
        self.encoder = Encoder(width, heads, layers, dropout)
        self.decoder = nn.ModuleList(DecoderLayer(width, heads, dropout) for _ in range(layers))
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(dropout)

    def embed(self, tokens: Tensor, pos: Tensor, place: Tensor, lengths: Tensor) -> Tensor:
        learned = self.embedding(tokens) + self.place(place.clamp(max=MAX_WORDS))
        return self.dropout(learned * self.width**0.5 + ldpe(pos, lengths[:, None], self.width))

    def encode(self, plans: Sequence[Sentences]) -> tuple[list[Keys], Tensor, Tensor]:
        """The terms' keys for each decoder layer, their mask, and each story's `len`."""
        terms = padded([[START, *self.vocabulary.encode_story(p)] for p in plans], self.device)
        lengths, mask = (terms == STOP).sum(1), terms != PAD
        encoded = self.encoder(self.embed(terms, *places(terms), lengths), mask)
        return [layer.cross.keys(encoded) for layer in self.decoder], mask, lengths

    def decode(
        self, x: Tensor, past: Sequence[Keys], source: Sequence[Keys], mask: Tensor
    ) -> tuple[Tensor, list[Keys]]:
        keys = []
        for number, layer in enumerate(self.decoder):
            x, own = layer(x, past[number] if past else None, source[number], mask)
            keys.append(own)
        return self.norm(x), keys

    def logits(self, hidden: Tensor) -> Tensor:
        return linear(hidden, self.embedding.weight, self.bias)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        source, mask, lengths = self.encode([example.terms for example in examples])
        stories = [[START, *self.vocabulary.encode_story(e.words), END] for e in examples]
        tokens = padded(stories, self.device)
        read, wanted = tokens[:, :-1], tokens[:, 1:]
        hidden, _ = self.decode(self.embed(read, *places(read), lengths), [], source, mask)
        return cross_entropy(self.logits(hidden[wanted != PAD]), wanted[wanted != PAD])

    @torch.no_grad()
    def write(
        self,
        plans: Sequence[Sentences],
        beams: int = 3,
        alpha: float = 20,
        gamma: float = 5,
        banned: Sequence[Collection[str]] = (),
        exact: bool = True,
    ) -> list[Written]:
        """A story for each plan, without its `banned` words.

        With `exact` it has a sentence for each list of terms. Without, the network alone ends it.
        """
        source, mask, lengths = self.encode(plans)
        barred = torch.zeros(len(plans), len(self.vocabulary), device=self.device)
        for row, words in enumerate(banned):
            barred[row, self.vocabulary.encode(words)] = torch.inf
        *source, mask, lengths, barred = (
            rows.repeat_interleave(beams, 0) for rows in (*source, mask, lengths, barred)
        )

        def step(tokens: Tensor, past: list[Keys]) -> tuple[Tensor, list[Keys]]:
            pos, place = (rows[:, -1:] for rows in places(tokens))
            x = self.embed(tokens[:, -1:], pos, place, lengths)
            hidden, past = self.decode(x, past, source, mask)
            scores = self.logits(hidden[:, 0]).log_softmax(-1)
            scores -= repetition_penalty(tokens, len(self.vocabulary), alpha, gamma).add_(barred)
            if exact:
                _keep_to_plan(scores, lengths - pos[:, 0], place[:, 0])
            return scores, past

        limit = (max(map(len, plans)) + (not exact)) * (MAX_WORDS + 1) + 1
        found = beam_search(step, [], len(plans), beams=beams, max_length=limit, device=self.device)
        return [
            Written(self.vocabulary.decode_story(tokens), sum(scores) / max(len(scores), 1))
            for tokens, scores in found
        ]


def _keep_to_plan(scores: Tensor, remaining: Tensor, place: Tensor) -> None:
    """No sentence is empty or endless, and the story ends after its last."""
    scores[remaining > 0, END] = -torch.inf
    scores[place == 0, STOP] = -torch.inf
    for due, token in ((place == MAX_WORDS, STOP), (remaining == 0, END)):
        kept = scores[due, token]
        scores[due] = -torch.inf
        scores[due, token] = kept
