"""The one beam search of the papers' networks, over a whole batch at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from photale.models.papers.vocabulary import END, PAD, START, UNKNOWN

#: (tokens so far (rows, t), state) -> (each next token's score (rows, vocabulary), new state).
#: A score is a log-probability less any penalty. Input i has rows i * beams to (i + 1) * beams.
Step = Callable[[Tensor, Any], tuple[Tensor, Any]]


class Hypothesis(NamedTuple):
    #: Without START and END.
    tokens: list[int]
    #: The score of each.
    scores: list[float]


@torch.no_grad()
def beam_search(
    step: Step,
    state: Any,
    count: int,
    *,
    beams: int,
    max_length: int,
    device: torch.device | str = "cpu",
) -> list[Hypothesis]:
    """The sequence with the highest total score found for each of `count` inputs.

    `state` is any nest of tensors with a row for each input, and follows its hypothesis through
    the search. PAD, START and UNKNOWN are never chosen.
    """
    state = tree_map(lambda rows: rows.repeat_interleave(beams, 0), state)
    tokens = torch.full((count * beams, 1), START, device=device)
    totals = torch.full((count, beams), -torch.inf, device=device)
    totals[:, 0] = 0  # An input's rows start alike, so only one may be extended.
    history = torch.zeros(count * beams, 1, device=device)  # the total after each token
    first_rows = beams * torch.arange(count, device=device)[:, None]
    ended = torch.zeros(count * beams, dtype=torch.bool, device=device)

    for _ in range(max_length):
        scores, state = step(tokens, state)
        scores = totals.view(-1, 1) + scores.float()
        scores[:, [PAD, START, UNKNOWN]] = -torch.inf
        # An ended hypothesis stays in the beam as it is, until others overtake it.
        scores[ended] = -torch.inf
        scores[ended, END] = totals.view(-1)[ended]

        totals, best = scores.view(count, -1).topk(beams)
        parents, chosen = (first_rows + best // scores.shape[1]).view(-1), best % scores.shape[1]
        state = tree_map(lambda rows, parents=parents: rows[parents], state)
        tokens = torch.cat([tokens[parents], chosen.view(-1, 1)], 1)
        history = torch.cat([history[parents], totals.view(-1, 1)], 1)
        ended = tokens[:, -1] == END
        if ended[::beams].all():  # Totals only fall, so a leader that has ended has won.
            break

    leaders = zip(tokens[::beams, 1:].tolist(), history[::beams].diff().tolist(), strict=True)
    return [
        Hypothesis(row[:length], gains[:length])
        for row, gains in leaders
        for length in [[*row, END].index(END)]
    ]
