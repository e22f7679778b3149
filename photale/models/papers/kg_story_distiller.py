"""KG-Story's stage 1: from the regions of an album's photos to each one's terms (Hsu et al., 2020).

- Each region enters as x_i = W o_i + Order_Embedding(t), t being its photo's place in the album.
- One Transformer encoder reads all of the album's regions, so each photo is seen in context.
- A GRU writes a photo's terms, with Bahdanau's attention over that photo's encoded regions.
- The beam search takes 1e19 from any term that the photo already has.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from photale.errors import PhotaleError
from photale.models.papers.beam import beam_search
from photale.models.papers.network import Network
from photale.models.papers.transformer import Encoder
from photale.models.papers.vocabulary import END, PAD, START, Vocabulary, padded

#: The photos of a VIST story. An album of another length is spread over the same five orders.
ORDERS = 5
REPEATED = 1e19
MAX_TERMS = 8


class Album(NamedTuple):
    #: (photos, regions, features), the surest regions first.
    vectors: np.ndarray
    #: (photos, regions), false where the detector found no more.
    mask: np.ndarray
    #: Each photo's true terms, in training.
    terms: Sequence[Sequence[str]] = ()


class Memory(NamedTuple):
    """What the decoder attends to, with a row for each photo."""

    regions: Tensor  # h: (photos, regions, width)
    keys: Tensor  # U h
    mask: Tensor


class Distiller(Network):
    def __init__(
        self, terms: list[str], features: int, width: int, heads: int, layers: int, dropout: float
    ) -> None:
        sizes = {"features": features, "width": width, "heads": heads, "layers": layers}
        super().__init__(terms=terms, dropout=dropout, **sizes)
        self.vocabulary = Vocabulary(terms)
        self.W = nn.Linear(features, width, bias=False)
        self.order_embedding = nn.Embedding(ORDERS, width)
        nn.init.normal_(self.order_embedding.weight, std=0.1)
        self.encoder = Encoder(width, heads, layers, dropout)
        self.W_a, self.U_a = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.v_a = nn.Linear(width, 1, bias=False)
        self.embedding = nn.Embedding(len(self.vocabulary), width)
        self.first_state = nn.Linear(width, width)
        self.gru = nn.GRUCell(2 * width, width)
        self.output, self.dropout = nn.Linear(2 * width, len(self.vocabulary)), nn.Dropout(dropout)

    def embed(self, objects: Tensor) -> Tensor:
        """x_i = W o_i + Order_Embedding(t), for one album: (photos, regions, width)."""
        t = torch.linspace(0, ORDERS - 1, len(objects), device=self.device).round().long()
        return self.W(self.dropout(objects)) + self.order_embedding(t)[:, None]

    def encode(self, albums: Sequence[Album]) -> tuple[Memory, Tensor]:
        """The memory and the GRU's first state, for the albums' photos in turn."""
        xs = [self.embed(torch.tensor(a.vectors, device=self.device).float()) for a in albums]
        masks = [torch.tensor(album.mask, device=self.device) for album in albums]
        x, mask = (pad_sequence(rows, batch_first=True) for rows in (xs, masks))
        is_photo = pad_sequence([rows.new_ones(len(rows)) for rows in masks], batch_first=True)
        mask[..., 0] |= is_photo  # A photo with no region is read as one blank region.
        regions = self.encoder(x.flatten(1, 2), mask.flatten(1)).view(x.shape)[is_photo]
        mask = mask[is_photo]
        mean = (regions * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return Memory(regions, self.U_a(regions), mask), self.first_state(mean).tanh()

    def attend(self, state: Tensor, memory: Memory) -> Tensor:
        """c = sum of a_j h_j, where a = softmax(v' tanh(W s + U h_j)) (Bahdanau et al., 2014)."""
        energies = self.v_a((self.W_a(state)[:, None] + memory.keys).tanh())[..., 0]
        weights = energies.masked_fill(~memory.mask, -torch.inf).softmax(1)
        return (weights[:, None] @ memory.regions)[:, 0]

    def advance(self, previous: Tensor, state: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """Read one term. Gives what the output layer reads, and the new state."""
        context = self.attend(state, memory)
        state = self.gru(torch.cat([self.embedding(previous), context], 1), state)
        return self.dropout(torch.cat([state, context], 1)), state

    def loss(self, examples: Sequence[Album]) -> Tensor:
        memory, state = self.encode(examples)
        photos = [self.vocabulary.encode(terms) for album in examples for terms in album.terms]
        tokens = padded([[START, *terms[:MAX_TERMS], END] for terms in photos], self.device)
        outputs = []
        for previous in tokens[:, :-1].T:
            output, state = self.advance(previous, state, memory)
            outputs.append(output)
        wanted = tokens[:, 1:]
        real = wanted != PAD
        return cross_entropy(self.output(torch.stack(outputs, 1)[real]), wanted[real])

    @torch.no_grad()
    def distill(self, albums: Sequence[Album], beams: int = 3) -> list[list[list[str]]]:
        """At least one term for each photo of each album."""
        if (found_width := albums[0].vectors.shape[-1]) != self.W.in_features:
            raise PhotaleError(
                f"the distiller reads regions {self.W.in_features} wide, and these are"
                f" {found_width}: train it with the detector that extracts them"
            )
        memory, first = self.encode(albums)
        memory = Memory(*(rows.repeat_interleave(beams, 0) for rows in memory))

        def step(tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
            output, state = self.advance(tokens[:, -1], state, memory)
            scores = beam_score(self.output(output).log_softmax(-1), tokens)
            if tokens.shape[1] == 1:
                scores[:, END] = -torch.inf
            return scores, state

        found = iter(
            beam_search(
                step, first, len(first), beams=beams, max_length=MAX_TERMS, device=self.device
            )
        )
        return [[self.vocabulary.decode(next(found).tokens) for _ in a.mask] for a in albums]


def beam_score(log_p: Tensor, said: Tensor) -> Tensor:
    """log p(x) - 1e19 * 1(x in S), where S (rows, t) has the terms that a photo has so far."""
    return log_p - torch.zeros_like(log_p).scatter_(1, said, REPEATED)
