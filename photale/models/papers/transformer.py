"""The Transformer's layers (Vaswani et al., 2017), for KG-Story's distiller and writer.

Each sublayer normalises its input and not its sum, which trains at the paper's rate of 1e-3 with
little warm-up. torch's own decoder layer keeps no keys between steps, which a beam search needs.
"""

from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

#: Keys and values, stacked: (batch, 2, heads, length, width / heads).
Keys: TypeAlias = Tensor


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def keys(self, x: Tensor) -> Keys:
        return self.key_value(x).unflatten(-1, (2, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def forward(self, x: Tensor, keys: Keys, mask: Tensor | None = None) -> Tensor:
        """softmax(Q K' / sqrt(d)) V. `mask` (batch, 1 or queries, keys) is true where allowed."""
        queries = self.query(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        mask = None if mask is None else mask[:, None]
        mixed = scaled_dot_product_attention(queries, keys[:, 0], keys[:, 1], mask)
        return self.output(mixed.transpose(1, 2).flatten(2))


def feed_forward(width: int) -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
    )


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward, self.dropout = feed_forward(width), nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        normed = self.norm(x)
        x = x + self.dropout(self.attention(normed, self.attention.keys(normed), mask[:, None]))
        return x + self.dropout(self.feed_forward(x))


class Encoder(nn.Module):
    def __init__(self, width: int, heads: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(width, heads, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x (batch, length, width); `mask` (batch, length) is false at padding."""
        for layer in self.layers:
            x = layer(x, mask)
        return self.norm(x)


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.own_norm, self.own = nn.LayerNorm(width), Attention(width, heads)
        self.cross_norm, self.cross = nn.LayerNorm(width), Attention(width, heads)
        self.feed_forward, self.dropout = feed_forward(width), nn.Dropout(dropout)

    def forward(
        self, x: Tensor, past: Keys | None, source: Keys, source_mask: Tensor
    ) -> tuple[Tensor, Keys]:
        """Read `x` after the tokens whose keys are `past`. Also gives the keys of them all."""
        normed = self.own_norm(x)
        keys = self.own.keys(normed)
        keys = keys if past is None else torch.cat([past, keys], 3)
        new, total = x.shape[1], keys.shape[3]
        causal = x.new_ones(1, new, total, dtype=torch.bool).tril(total - new)
        x = x + self.dropout(self.own(normed, keys, causal))
        x = x + self.dropout(self.cross(self.cross_norm(x), source, source_mask[:, None]))
        return x + self.dropout(self.feed_forward(x)), keys
