"""KAGS, section 3.4: the multi-modal story decoder, with a regional and a global stream."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from photale.models.papers.kags_attention import Rows, Unit

#: An LSTM's h and c, each (photos, hidden).
State = tuple[Tensor, Tensor]


class Context(NamedTuple):
    """What the encoders give the decoder for each photo."""

    knowledge: Tensor  # K-bar: (photos, width), or (photos, 0) without the KAN
    region: Tensor  # R-bar: (photos, width)
    regions: Rows  # R_P
    album: Tensor  # A-tilde: (photos, width), the same for all of an album's


class Stream(nn.Module):
    """h = LSTM(K + w + indicator) and v = Embed(CA(h, ...)): equations 9 and 10, or 11 and 12."""

    def __init__(self, inputs: int, width: int, hidden: int, heads: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True)
        self.ca = Unit(hidden, width, heads)
        self.embed = nn.Linear(hidden, hidden)

    def forward(
        self, knowledge: Tensor, words: Rows, indicator: Tensor, seen: Rows, state: State
    ) -> tuple[Tensor, Tensor, State]:
        """v + h, (photos, steps, 2 * hidden), with the attention on `seen` and the new state."""
        steps = words.values.shape[1]
        knowledge, indicator = (x[:, None].expand(-1, steps, -1) for x in (knowledge, indicator))
        inputs = torch.cat([knowledge, words.values, indicator], -1)
        hidden, (h, c) = self.lstm(inputs, (state[0][None], state[1][None]))
        attended, weights = self.ca(Rows(hidden, words.mask), seen)
        return torch.cat([self.embed(attended.values), hidden], -1), weights, (h[0], c[0])


class Decoder(nn.Module):
    def __init__(
        self, words: int, knowledge: int, width: int, hidden: int, heads: int, dropout: float
    ) -> None:
        super().__init__()
        self.hidden = hidden
        self.regional = Stream(knowledge + 2 * width, width, hidden, heads)
        self.whole = Stream(knowledge + 2 * width, width, hidden, heads)
        # Dauphin et al.'s GLU is (xW + b) * sigmoid(xV + c); torch's is only its gate.
        self.glu = nn.Sequential(nn.Linear(4 * hidden, 2 * hidden), nn.GLU())
        self.linear = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, words))

    def start(self, context: Context) -> tuple[State, State]:
        zeros = context.region.new_zeros(len(context.region), self.hidden)
        return (zeros, zeros), (zeros, zeros)

    def forward(
        self, words: Rows, context: Context, state: tuple[State, State]
    ) -> tuple[Tensor, Tensor, tuple[State, State]]:
        """After each of the embedded `words`: log p of the next, and the attention on regions."""
        # Equation 10 attends to R-bar, but one key always gets all the weight. Figure 7 shows
        # each word's attention over the regions, and so does this.
        regional, weights, first = self.regional(
            context.knowledge, words, context.region, context.regions, state[0]
        )
        album = Rows(context.album[:, None], words.mask.new_ones(len(context.album), 1))
        whole, _, second = self.whole(context.knowledge, words, context.album, album, state[1])
        contextual = self.linear(self.glu(torch.cat([regional, whole], -1)))
        return contextual.float().log_softmax(-1), weights, (first, second)  # Equation 13.
