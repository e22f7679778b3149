"""KG-Story's stage 2: a recurrent language model of term paths (Hsu et al., 2020).

    P(U) = sum over i of log P(u_i | u_1, ..., u_i-1)

U is a story's terms, with a stop after each sentence's. The paper names no cell or size: this is a
GRU, as in its distiller, whose output layer is its embedding.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from photale.models.papers.network import Network
from photale.models.papers.vocabulary import END, PAD, START, Vocabulary, padded

#: A list of terms for each sentence.
Plan = Sequence[Sequence[str]]

PLANS_AT_ONCE = 32


class Ranker(Network):
    def __init__(self, terms: list[str], width: int, layers: int, dropout: float) -> None:
        super().__init__(terms=terms, width=width, layers=layers, dropout=dropout)
        self.vocabulary, self.width = Vocabulary(terms), width
        self.embedding = nn.Embedding(len(self.vocabulary), width)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)
        self.bias = nn.Parameter(torch.zeros(len(self.vocabulary)))
        self.gru = nn.GRU(width, width, layers, batch_first=True)
        self.dropout = nn.Dropout(dropout)

    def surprise(self, plans: Sequence[Plan]) -> tuple[Tensor, Tensor]:
        """-P(U) of each plan, and how many tokens it has."""
        paths = [[START, *self.vocabulary.encode_story(plan), END] for plan in plans]
        tokens = padded(paths, self.device)
        read, wanted = tokens[:, :-1], tokens[:, 1:]
        hidden, _ = self.gru(self.dropout(self.embedding(read) * self.width**0.5))
        real = wanted != PAD
        logits = linear(self.dropout(hidden[real]), self.embedding.weight, self.bias)
        losses = cross_entropy(logits, wanted[real], reduction="none")
        return losses.new_zeros(real.shape).masked_scatter(real, losses).sum(1), real.sum(1)

    def loss(self, examples: Sequence[Plan]) -> Tensor:
        surprise, counts = self.surprise(examples)
        return surprise.sum() / counts.sum()

    @torch.no_grad()
    def perplexities(self, plans: Sequence[Plan]) -> list[float]:
        """exp(-P(U) / n): per token, or a one-hop path would win by being shorter."""
        scores = []
        for start in range(0, len(plans), PLANS_AT_ONCE):
            surprise, counts = self.surprise(plans[start : start + PLANS_AT_ONCE])
            scores += (surprise / counts).exp().tolist()
        return scores
