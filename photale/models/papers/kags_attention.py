"""KAGS, section 3.2: the knowledge-enriched attention network (KAN), of knowledge K and regions R.

A mask is False where a row is padding. Such a row is never attended to, and BatchNorm skips it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Rows(NamedTuple):
    values: Tensor  # (photos, rows, width)
    mask: Tensor  # (photos, rows)


class Unit(nn.Module):
    """CA(F_t, F_v) = LS(MultiHead(F_t, F_v, F_v)), equation 5. Equation 4, SA(F), is CA(F, F)."""

    def __init__(self, width: int, other_width: int, heads: int) -> None:
        super().__init__()
        # Equations 1 to 3.
        self.multi_head = nn.MultiheadAttention(
            width, heads, bias=False, kdim=other_width, vdim=other_width, batch_first=True
        )
        # LS: a point-wise addition, then these two.
        self.linear = nn.Linear(width, width)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, queries: Rows, others: Rows) -> tuple[Rows, Tensor]:
        """Also gives the heads' mean weights: (photos, queries, others)."""
        attended, weights = self.multi_head(
            queries.values, others.values, others.values, key_padding_mask=~others.mask
        )
        real = self.norm(self.linear((queries.values + attended)[queries.mask]))
        values = real.new_zeros(attended.shape).index_put((queries.mask,), real)
        return Rows(values, queries.mask), weights


class CascadeLayer(nn.Module):
    """[K, R] -> [CA(SA(K), SA(R)), SA(R)], equation 6."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.sa_knowledge = Unit(width, width, heads)
        self.sa_regions = Unit(width, width, heads)
        self.ca = Unit(width, width, heads)

    def forward(self, knowledge: Rows, regions: Rows) -> tuple[Rows, Rows]:
        knowledge, _ = self.sa_knowledge(knowledge, knowledge)
        regions, _ = self.sa_regions(regions, regions)
        knowledge, _ = self.ca(knowledge, regions)
        return knowledge, regions


class Flatten(nn.Module):
    """Section 3.4: two linear layers and a softmax weigh the rows into one indicator vector."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, rows: Rows) -> Tensor:
        scores = self.score(rows.values).masked_fill(~rows.mask[..., None], -torch.inf)
        return (scores.softmax(1) * rows.values).sum(1)  # (photos, width)


class KnowledgeAttention(nn.Module):
    """The KAN, whose layers are the cascade cross-modal attention (CCA)."""

    def __init__(self, width: int, layers: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.project = projection(3 * width, width, dropout)
        self.cca = nn.ModuleList(CascadeLayer(width, heads) for _ in range(layers))
        self.flatten = Flatten(width)

    def forward(self, triples: Rows, regions: Rows) -> tuple[Tensor, Rows]:
        """K-bar and R_P. A triple is its head, relation and tail end to end."""
        knowledge = Rows(self.project(triples.values), triples.mask)
        for layer in self.cca:
            knowledge, regions = layer(knowledge, regions)
        return self.flatten(knowledge), regions


def projection(inputs: int, width: int, dropout: float) -> nn.Module:
    """Section 4.1 brings every feature to one width. The norm evens out detectors' scales."""
    return nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, width), nn.LayerNorm(width))
