"""Each of the paper's formulas, beside the same sum done by hand."""

import math
from itertools import pairwise

import numpy as np
import pytest
import torch

from photale.models.papers.kg_story_distiller import Album, Distiller, Memory, beam_score
from photale.models.papers.kg_story_ranker import Ranker
from photale.models.papers.kg_story_writer import Writer, ldpe, places, repetition_penalty
from photale.models.papers.transformer import DecoderLayer, EncoderLayer
from photale.models.papers.vocabulary import END, START, STOP

WORDS = list("abcdef")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def arrays(module):
    return {name: value.numpy() for name, value in module.state_dict().items()}


def softmax(values):
    return np.exp(values) / np.exp(values).sum()


def close(ours, theirs):
    return np.allclose(torch.as_tensor(ours).detach(), theirs, atol=1e-5)


def test_a_region_enters_with_its_photos_order():
    network = Distiller(WORDS, 6, 4, 2, 1, 0)
    weights, objects = arrays(network), torch.randn(5, 3, 6)
    x = network.embed(objects)
    for t, i in np.ndindex(5, 3):
        order = weights["order_embedding.weight"][t]
        assert close(x[t, i], weights["W.weight"] @ objects[t, i].numpy() + order)
    assert close(network.embed(objects[::2]), x[::2].detach())  # Three photos: orders 0, 2 and 4.


def test_the_decoder_attends_as_bahdanau_does():
    network = Distiller(WORDS, 6, 4, 2, 1, 0)
    w, state, h = arrays(network), torch.randn(1, 4), torch.randn(1, 3, 4)
    context = network.attend(state, Memory(h, network.U_a(h), torch.tensor([[True, True, False]])))
    s, h = state[0].numpy(), h[0, :2].numpy()
    query = w["W_a.weight"] @ s + w["W_a.bias"]
    a = softmax([w["v_a.weight"][0] @ np.tanh(query + w["U_a.weight"] @ h_j) for h_j in h])
    assert close(context[0], a[0] * h[0] + a[1] * h[1])


def test_regions_have_no_order_and_photos_do():
    network = Distiller(WORDS, 6, 4, 2, 1, 0)
    vectors, mask = torch.randn(2, 3, 6).numpy(), np.ones((2, 3), bool)
    _, state = network.encode([Album(vectors, mask)])
    assert close(network.encode([Album(vectors[:, [2, 0, 1]], mask)])[1], state.detach())
    assert not close(network.encode([Album(vectors[[1, 0]], mask)])[1][[1, 0]], state.detach())


def test_a_term_that_the_photo_has_loses_1e19():
    scores = beam_score(torch.full((1, 8), -2.0), torch.tensor([[START, 5, 7]]))
    assert scores[0, 5:].tolist() == pytest.approx([-2 - 1e19, -2, -2 - 1e19])


def test_perplexity_is_that_of_the_chain_rule():
    network = Ranker(WORDS, 4, 1, 0)
    w, h, log_p = arrays(network), np.zeros(4), 0
    path = [START, 5, 6, STOP, 7, STOP, END]
    for u, following in pairwise(path):
        x = (w["gru.weight_ih_l0"] @ (2 * w["embedding.weight"][u]) + w["gru.bias_ih_l0"]).reshape(
            3, 4
        )
        old = (w["gru.weight_hh_l0"] @ h + w["gru.bias_hh_l0"]).reshape(3, 4)
        reset, update = 1 / (1 + np.exp(-(x[:2] + old[:2])))
        h = (1 - update) * np.tanh(x[2] + reset * old[2]) + update * h
        log_p += math.log(softmax(w["embedding.weight"] @ h + w["bias"])[following])
    beside_a_longer_one = network.perplexities([[["a", "b"], ["c"]], [WORDS, WORDS]])[0]
    assert beside_a_longer_one == pytest.approx(math.exp(-log_p / 6), rel=1e-5)


def test_ldpe_is_equations_1_and_2():
    encoded = ldpe(torch.arange(8), torch.tensor(7), 6)
    for pos, i in np.ndindex(8, 3):
        angle = (7 - pos) / 10000 ** (2 * i / 6)
        assert close(encoded[pos, 2 * i : 2 * i + 2], [math.sin(angle), math.cos(angle)])


def test_positions_count_sentences():
    pos, place = places(torch.tensor([[START, 5, 6, STOP, 7, STOP]]))
    assert pos.tolist() == [[0, 0, 0, 1, 1, 2]] and place.tolist() == [[0, 1, 2, 0, 1, 0]]


def test_the_two_repetition_penalties():
    story = torch.tensor([[START, 5, 6, 6, STOP, 6, 7]])  # l is 5; R is {5, 6}; S is {6, 7}
    penalty = repetition_penalty(story, 9, alpha=20, gamma=5)
    assert penalty[0].tolist() == [0, 0, 0, 0, 0, 5 / 5, 20 + 5 / 5, 20, 0]


def as_torchs(ours, theirs, attentions, norms):
    for mine, other in attentions:
        other.in_proj_weight.data = torch.cat([mine.query.weight, mine.key_value.weight])
        other.in_proj_bias.data = torch.cat([mine.query.bias, mine.key_value.bias])
        other.out_proj = mine.output
    for number, norm in enumerate([*norms, ours.feed_forward[0]], 1):
        torch.nn.init.normal_(norm.weight)
        setattr(theirs, f"norm{number}", norm)
    theirs.linear1, theirs.linear2 = ours.feed_forward[1], ours.feed_forward[3]


def test_the_transformers_layers_are_torchs():
    x, source = torch.randn(2, 4, 8), torch.randn(2, 3, 8)
    mask = torch.tensor([[True, True, True], [True, True, False]])
    options = {"dropout": 0, "batch_first": True, "norm_first": True}

    ours, theirs = EncoderLayer(8, 2, 0), torch.nn.TransformerEncoderLayer(8, 2, **options)
    as_torchs(ours, theirs, [(ours.attention, theirs.self_attn)], [ours.norm])
    assert close(ours(source, mask), theirs(source, src_key_padding_mask=~mask).detach())

    ours, theirs = DecoderLayer(8, 2, 0), torch.nn.TransformerDecoderLayer(8, 2, **options)
    attentions = [(ours.own, theirs.self_attn), (ours.cross, theirs.multihead_attn)]
    as_torchs(ours, theirs, attentions, [ours.own_norm, ours.cross_norm])
    future = torch.ones(4, 4, dtype=bool).triu(1)
    wanted = theirs(x, source, future, memory_key_padding_mask=~mask).detach()
    first, past = ours(x[:, :3], None, ours.cross.keys(source), mask)
    last, _ = ours(x[:, 3:], past, ours.cross.keys(source), mask)
    assert close(torch.cat([first, last], 1), wanted)


def test_the_writers_search_scores_a_story_as_training_does():
    network, plan = Writer(WORDS, 8, 2, 2, 0), [["a"], ["b", "c"]]
    ((words, score),) = network.write([plan], alpha=0, gamma=0)
    source, mask, lengths = network.encode([plan])
    tokens = torch.tensor([[START, *network.vocabulary.encode_story(words)]])
    hidden, _ = network.decode(network.embed(tokens, *places(tokens), lengths), [], source, mask)
    log_p = network.logits(hidden[0, :-1]).log_softmax(-1).gather(1, tokens[:, 1:].T)
    assert score == pytest.approx(log_p.mean().item(), abs=1e-4)
