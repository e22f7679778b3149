"""KAGS (Li et al.), as its figure 1 joins the parts: the KAN, the GSM and the story decoder.

Sentences are written side by side, and know of each other only through the album's vector.
The ablations of its table II leave out the CCA (-c), the whole KAN (-k) or the GSM (-g).
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map

from photale.models.papers.beam import beam_search
from photale.models.papers.kags_attention import Flatten, KnowledgeAttention, Rows, projection
from photale.models.papers.kags_decoder import Context, Decoder
from photale.models.papers.kags_group import GroupMean, GroupWiseSemantic
from photale.models.papers.kags_inputs import Album, Batch, collate
from photale.models.papers.network import Network
from photale.models.papers.vocabulary import END, PAD, START, Vocabulary, padded

MAX_WORDS = 30


class Sentence(NamedTuple):
    words: list[str]
    log_probability: float
    attention: np.ndarray  # (words, regions): figure 7
    activation: np.ndarray  # (places,): figure 6's M = C A^T


class Kags(Network):
    def __init__(
        self,
        words: list[str],
        concepts: list[str],
        region_width: int,
        map_width: int,
        variant: str,
        *,
        width: int,
        hidden: int,
        layers: int,
        heads: int,
        channels: int,
        dropout: float,
    ) -> None:
        """It writes `words`. `concepts` are the words that it only reads, in triples."""
        given = {"words": words, "concepts": concepts, "variant": variant, "dropout": dropout}
        widths = {"region_width": region_width, "map_width": map_width, "width": width}
        super().__init__(
            **given, **widths, hidden=hidden, layers=layers, heads=heads, channels=channels
        )
        without = variant.partition("-")[2]
        self.written, self.vocabulary = Vocabulary(words), Vocabulary([*words, *concepts])
        self.embedding = nn.Embedding(len(self.vocabulary), width, PAD)
        self.dropout = nn.Dropout(dropout)
        self.project_regions = projection(region_width, width, dropout)
        self.project_maps = projection(map_width, width, dropout)
        cascade = 0 if "c" in without else layers
        self.kan = None if "k" in without else KnowledgeAttention(width, cascade, heads, dropout)
        self.flatten_regions = Flatten(width)
        self.gsm = GroupMean() if "g" in without else GroupWiseSemantic(width, channels)
        knowledge = 0 if "k" in without else width
        self.decoder = Decoder(len(self.written), knowledge, width, hidden, heads, dropout)

    def encode(self, batch: Batch) -> tuple[Context, Tensor]:
        """The decoder's context, and the feature maps C: (photos, places, width)."""
        regions = Rows(self.project_regions(batch.regions.values), batch.regions.mask)
        knowledge = regions.values.new_zeros(len(regions.values), 0)
        if self.kan:
            knowledge, regions = self.kan(self._embed_triples(batch.triples), regions)
        maps = self.project_maps(batch.maps)
        sizes = torch.tensor(batch.sizes, device=self.device)
        album = self.gsm(maps, batch.sizes).repeat_interleave(sizes, 0)
        return Context(knowledge, self.flatten_regions(regions), regions, album), maps

    def loss(self, examples: Sequence[Album]) -> Tensor:
        """Equation 14, for each word."""
        context, _ = self.encode(collate(examples, self.vocabulary, self.device))
        sentences = [self.written.encode(words) for album in examples for words in album.sentences]
        log_p, _ = self._read(sentences, context)
        truth = padded([[*tokens, END] for tokens in sentences], self.device)
        return nn.functional.nll_loss(log_p.flatten(0, 1), truth.flatten(), ignore_index=PAD)

    @torch.no_grad()
    def tell(
        self, albums: Sequence[Album], beams: int, banned: Sequence[Collection[str]] = ()
    ) -> list[Sentence]:
        """A sentence for each photo of each album in turn, without its `banned` words."""
        context, maps = self.encode(collate(albums, self.vocabulary, self.device))
        closed = torch.zeros(len(maps), len(self.written), dtype=torch.bool, device=self.device)
        for photo, words in enumerate(banned):
            closed[photo, self.written.encode(words)] = True
        wide, closed = tree_map(lambda rows: rows.repeat_interleave(beams, 0), (context, closed))

        def step(tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
            log_p, _, state = self.decoder(self._embed_words(tokens[:, -1:]), wide, state)
            scores = log_p[:, 0].masked_fill(closed, -torch.inf)
            if tokens.shape[1] == 1:
                scores[:, END] = -torch.inf
            return scores, state

        start = self.decoder.start(context)
        found = beam_search(
            step, start, len(maps), beams=beams, max_length=MAX_WORDS, device=self.device
        )
        _, attention = self._read([each.tokens for each in found], context)
        activation = (maps @ context.album[..., None]).squeeze(-1)
        return [
            Sentence(self.written.decode(tokens), sum(scores), weights[: len(tokens)], cells)
            for (tokens, scores), weights, cells in zip(
                found, attention.cpu().numpy(), activation.cpu().numpy(), strict=True
            )
        ]

    def _read(self, sentences: list[list[int]], context: Context) -> tuple[Tensor, Tensor]:
        """Teacher forcing: log p and attention after START and after each word."""
        words = self._embed_words(padded([[START, *tokens] for tokens in sentences], self.device))
        return self.decoder(words, context, self.decoder.start(context))[:2]

    def _embed_words(self, tokens: Tensor) -> Rows:
        return Rows(self.dropout(self.embedding(tokens)), tokens != PAD)

    def _embed_triples(self, triples: Rows) -> Rows:
        """Head, relation and tail are each the mean of their words, and then lie end to end."""
        parts = nn.functional.embedding_bag(
            triples.values.flatten(0, 2), self.embedding.weight, padding_idx=PAD
        )
        return Rows(parts.view(*triples.mask.shape, -1), triples.mask)
