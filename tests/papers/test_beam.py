from itertools import product

import pytest
import torch

from photale.models.papers.beam import beam_search
from photale.models.papers.vocabulary import END, PAD, START, STOP, UNKNOWN

SIZE, WORDS = 7, (STOP, 5, 6)


def tables(count):
    """For each input, log p(next | the last token, the sum of all tokens so far modulo 4)."""
    logits = 2 * torch.randn(count, SIZE, 4, SIZE, generator=torch.Generator().manual_seed(1))
    logits[..., END] -= 3
    return logits.log_softmax(-1)


def search(table, beams, max_length=4):
    def step(tokens, state):
        total = state["sums"][0] + tokens[:, -1]  # Right only if the state follows its hypothesis.
        return table[state["input"], tokens[:, -1], total % 4], state | {"sums": [total]}

    state = {"input": torch.arange(len(table)), "sums": [torch.zeros(len(table), dtype=int)]}
    return beam_search(step, state, len(table), beams=beams, max_length=max_length)


def scores_of(table, tokens):
    path = [START, *tokens]
    return [table[path[i], sum(path[: i + 1]) % 4, path[i + 1]].item() for i in range(len(tokens))]


def test_a_wide_beam_finds_what_trying_every_sequence_finds():
    table = tables(12)
    ended = [[*words, END] for length in range(4) for words in product(WORDS, repeat=length)]
    every = ended + [list(words) for words in product(WORDS, repeat=4)]
    found = search(table, beams=len(every))
    for own, (tokens, scores) in zip(table, found, strict=True):
        best = max(every, key=lambda tokens, own=own: sum(scores_of(own, tokens)))
        assert tokens == [token for token in best if token != END]
        assert scores == pytest.approx(scores_of(own, tokens), abs=1e-5)
    assert len({len(each.tokens) for each in found}) > 1
    assert [each.tokens for each in search(table, beams=1)] != [each.tokens for each in found]


def test_a_result_does_not_depend_on_its_batch():
    table = tables(8)
    assert search(table, 3) == [search(own[None], 3)[0] for own in table]


def test_placeholders_are_never_written():
    table = tables(3)
    table[..., [PAD, START, UNKNOWN]] = 0
    assert {token for each in search(table, 3) for token in each.tokens} <= set(WORDS)
