"""The rules and the search, on a vocabulary of a few words, in NumPy and in torch."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from photale.configs.settings import GenerateSettings
from photale.models.beams import CUT_SHORT, MAX_SENTENCE_TOKENS, Beams, Pick
from photale.models.keys import BASE, JOIN, keys
from photale.models.language import CHOICES, Arrays
from photale.models.outline import Line
from photale.models.rules import Rules
from photale.models.vocabulary import Vocabulary, Wording

SETTINGS = GenerateSettings(
    beams=3, length_bonus=0, term_bonus=1, intra_penalty=4, inter_penalty=1, unseen_penalty=6
)
THINGS = {"dog": "dog", "dogs": "dog", "beach": "beach", "zebras": "zebra", "sand": "sand"}
BEACH = Line(("dog", "beach"), visible=frozenset({"dog", "beach", "sand", "beach sand"}))
LIBRARIES = pytest.mark.parametrize("arrays", [Arrays(), Arrays(torch)], ids=["numpy", "torch"])


def split(text):
    """Tokens end at spaces, marks and bars."""
    return re.findall(r" ?\w+|[.,-]", text)


class Search:
    """Stories that have each said one sentence, and a model whose choices the test makes."""

    def __init__(self, arrays, text, lines=(BEACH,)):
        self.put, self.length, self.pieces = arrays.put, 0, [".", "7", *split(text)]
        vocabulary = Vocabulary(self.pieces, Wording(THINGS, {}), arrays)
        rules = Rules(SETTINGS, vocabulary, {"for a while": 1 / SETTINGS.habit_penalty}, 3)
        rules.remember(" We saw the lovely beach.")
        self.beams = Beams(vocabulary, SETTINGS, len(lines))
        self.beams.begin(dict(enumerate(map(rules.prices, lines))))
        self.shape = (len(lines), SETTINGS.beams, CHOICES)

    def offer(self, choices):
        """The same to every candidate. The rest of its choices are a digit, which is ill-formed."""
        ids, scores = np.ones(self.shape, np.int64), np.zeros(self.shape, np.float32)
        ids[..., : len(choices)] = [self.pieces.index(piece) for piece in choices]
        scores[..., : len(choices)] = list(choices.values())
        self.length += 1
        return self.beams.advance(self.put(ids), self.put(scores), [self.length - 1] * len(ids))


def costs(arrays, text, *lines):
    """What each story charges for the last token of `text`."""
    search, totals = Search(arrays, text, lines), [[0] * len(lines)]
    totals += [[picks[0].score for picks in search.offer({piece: 0})] for piece in split(text)]
    return [math.inf if it == -CUT_SHORT else it for it in np.subtract(*totals[-2:]).round(4)]


@LIBRARIES
@pytest.mark.parametrize(
    ("text", "cost"),
    [
        (" The dog ran on the beach", -1),
        (" The dog|s", 0),
        (" We began", 6),
        (" We finished", 6),
        (" A hiker hiked", 4),
        (" There was a lot to look at.", 0),
        (" The dog ran on the", 0),
        (" The dog chased a dog", 3),
        (" The dog had a lovely", 1),
        (" The dog had a love|ly", 1),
        (" The dog chased some zebras", 6),
        (" The dog chased some half-zebras", 6),
        (" Then she", 6),
        (" The dog ran for a while", 1),
        (" We saw the dog beach", 3),
        (" We liked the beach sand", 0),
        (" We saw", 2),
        (" Then we saw the", 2),
        (" The dog met Anna", math.inf),
        (" The dog ran on the.", math.inf),
        (" Wow.", math.inf),
        (" Well,,", math.inf),
        (" the", math.inf),
    ],
)
def test_rules_charge_for_repeats_and_unseen_things_but_not_for_grammar(arrays, text, cost):
    assert costs(arrays, text, BEACH) == [cost]


@LIBRARIES
def test_each_story_of_a_batch_has_its_own_prices(arrays):
    given, banned = Line(("dog",)), replace(BEACH, banned=frozenset({"two zebras", "猫"}))
    assert costs(arrays, " It met two zebras", BEACH, given, banned) == [6, 0, math.inf]


def test_a_cued_word_is_not_bent_to_avoid_a_repeat():
    cued, other = (Line((term,), visible=frozenset()) for term in ("skateboarder", "ramp"))
    assert costs(Arrays(), " I love skate|boarding, and one skate", cued, other) == [0, 4]


@LIBRARIES
def test_the_search_keeps_the_best_few_and_one_complete_rival(arrays):
    search = Search(arrays, " It They He ran sat far")
    it, they, ran, far = map(search.pieces.index, [" It", " They", " ran", " far"])
    assert search.offer({" They": -1, " It": 0, " He": 0}) == [[Pick(0, it, 0), Pick(0, they, -1)]]
    assert search.offer({" ran": 0, " sat": -5}) == [[Pick(0, ran, 0), Pick(1, ran, -1)]]
    assert search.offer({" far": 0, ".": -0.5}) == [
        [Pick(0, far, 0), Pick(0, 0, -0.5), Pick(1, far, -1)]
    ]
    assert search.offer({".": -2}) == [[Pick(1, 0, -0.5)]]


def test_a_sentence_that_never_ends_is_stopped():
    search = Search(Arrays(), " So on")
    picks = [search.offer({" So": 0, " on": 0})[0][0] for _ in range(MAX_SENTENCE_TOKENS)]
    assert [pick.token == 0 for pick in picks] == [False] * (MAX_SENTENCE_TOKENS - 1) + [True]


class OneDevice(TorchDispatchMode):
    """Fails an operator that a GPU would refuse, or for which it would wait on the host."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        tensors = [it for it in tree_leaves(args) if isinstance(it, torch.Tensor) and it.dim()]
        assert len({tensor.device for tensor in tensors}) <= 1, operator
        return operator(*args, **kwargs or {})


def test_a_step_stays_on_the_device_until_its_picks_are_read(monkeypatch):
    # A meta tensor has no values, so nothing can be computed from one on the host.
    read = []
    monkeypatch.setattr(torch.Tensor, "tolist", lambda tensor: read.append(tensor.shape) or [])
    with OneDevice():
        Search(Arrays(torch, "meta"), " It").offer({" It": 0})
    assert read == [(1, SETTINGS.beams)] * 3


@given(st.lists(st.text("abcdefghijklmnopqrstuvwxyz", min_size=1), min_size=3, max_size=3))
def test_a_key_can_be_extended_without_its_text(parts):
    first, start, end = (keys([part]) for part in parts)
    word = start * BASE ** np.array([len(parts[2])]) + end
    assert first * JOIN + word == keys(["x" * 40, "{} {}{}".format(*parts)])[1]
