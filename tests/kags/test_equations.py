"""Each of KAGS's equations, against the same sum done in numpy, one photo and word at a time."""

from itertools import chain, pairwise

import numpy as np
import pytest
import torch

from photale.models.papers.kags import Kags
from photale.models.papers.kags_attention import CascadeLayer, Flatten, Rows, Unit
from photale.models.papers.kags_decoder import Context, Decoder
from photale.models.papers.kags_group import GroupMean, GroupWiseSemantic, SecondOrderPooling
from photale.models.papers.kags_inputs import Album, Photos, collate
from photale.models.papers.vocabulary import END, START

WIDTH, HIDDEN, HEADS = 6, 4, 2
SIZES = {"width": 16, "hidden": 32, "layers": 2, "heads": 2, "channels": 4, "dropout": 0.0}
VARIANTS = ["kags", "kags-kg", "kags-k", "kags-c", "kags-g"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def scrambled(module):
    """So that no norm is the identity and no bias is zero."""
    for name, tensor in module.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(*((0.5, 1.5) if "running_var" in name else (-0.6, 0.6)))
    return module.eval().requires_grad_(False)


def padded_rows(real, width=WIDTH):
    """One photo's rows, then two of padding that must change nothing."""
    values = torch.randn(1, real + 2, width)
    return Rows(values, torch.arange(real + 2)[None] < real), values[0, :real].numpy()


def close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), expected, atol=1e-4)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def linear(layer, x):
    return x @ layer.weight.numpy().T + layer.bias.numpy()


def multi_head(attention, m_q, m_kv):
    if attention.in_proj_weight is None:
        matrices = [getattr(attention, f"{each}_proj_weight").numpy() for each in "qkv"]
    else:
        matrices = np.split(attention.in_proj_weight.numpy(), 3)
    heads, weights = [], []
    for w_q, w_k, w_v in zip(*(np.split(each, HEADS) for each in matrices), strict=True):
        q, k, v = m_q @ w_q.T, m_kv @ w_k.T, m_kv @ w_v.T  # 3
        weights.append(softmax(q @ k.T / np.sqrt(q.shape[1])))  # 1
        heads.append(weights[-1] @ v)
    return np.hstack(heads) @ attention.out_proj.weight.numpy().T, np.mean(weights, 0)  # 2


def ca(unit, f_t, f_v):
    x, norm = linear(unit.linear, f_t + multi_head(unit.multi_head, f_t, f_v)[0]), unit.norm
    x = (x - norm.running_mean.numpy()) / np.sqrt(norm.running_var.numpy() + norm.eps)
    return x * norm.weight.numpy() + norm.bias.numpy()


def sop(pooling, x):
    reduced = linear(pooling.reduce, x)
    covariance = sum(np.outer(place, place) for place in reduced) / len(x)
    kernels = pooling.row_wise.weight.numpy().reshape(len(covariance), -1, len(covariance))
    rows = np.hstack([own @ row for own, row in zip(kernels, covariance, strict=True)])
    y, norm = linear(pooling.expand, rows + pooling.row_wise.bias.numpy()), pooling.norm
    return (y - y.mean()) / np.sqrt(y.var() + norm.eps) * norm.weight.numpy() + norm.bias.numpy()


def lstm(layer, x, h, c):
    w_x, w_h, b_x, b_h = (each.numpy() for each in layer.parameters())
    i, f, g, o = np.split(w_x @ x + b_x + w_h @ h + b_h, 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def test_1_to_3_and_5_cross_attention():
    unit = scrambled(Unit(HIDDEN, WIDTH, HEADS))
    (texts, f_t), (regions, f_v) = padded_rows(3, HIDDEN), padded_rows(5)
    result, weights = unit(texts, regions)
    close(result.values[0, :3], ca(unit, f_t, f_v))
    close(weights[0, :3, :5], multi_head(unit.multi_head, f_t, f_v)[1])


def test_4_and_6_a_cascade_layer():
    layer = scrambled(CascadeLayer(WIDTH, HEADS))
    (knowledge, k), (regions, r) = padded_rows(3), padded_rows(5)
    sa_k, sa_r = ca(layer.sa_knowledge, k, k), ca(layer.sa_regions, r, r)
    knowledge, regions = layer(knowledge, regions)
    close(knowledge.values[0, :3], ca(layer.ca, sa_k, sa_r))
    close(regions.values[0, :5], sa_r)


def test_padding_stays_out_of_batch_norm_in_training():
    rows, _ = padded_rows(4)
    close(Unit(WIDTH, WIDTH, HEADS)(rows, rows)[0].values[0, :4].mean(0).detach(), 0)


def test_7_second_order_pooling():
    pooling, (places, x) = scrambled(SecondOrderPooling(WIDTH, 3)), padded_rows(4)
    close(pooling(places)[0], sop(pooling, x))


def test_8_the_group_wise_module_on_albums_of_two_lengths():
    gsm, maps = scrambled(GroupWiseSemantic(WIDTH, 3)), torch.randn(5, 4, WIDTH)
    photos = np.array([sop(gsm.of_photo, c) for c in maps.numpy()])
    close(gsm(maps, [2, 3]), [sop(gsm.of_album, photos[:2]), sop(gsm.of_album, photos[2:])])
    close(GroupMean()(maps, [2, 3])[0], maps[:2].mean((0, 1)))


def test_the_flatten_layer():
    flatten, (rows, x) = scrambled(Flatten(WIDTH)), padded_rows(4)
    scores = linear(flatten.score[2], np.maximum(0, linear(flatten.score[0], x)))
    close(flatten(rows)[0], softmax(scores[:, 0]) @ x)


def test_9_to_13_the_decoder():
    decoder = scrambled(Decoder(7, WIDTH, WIDTH, HIDDEN, HEADS, dropout=0.5))
    (words, w), (regions, r) = padded_rows(3), padded_rows(5)
    k_bar, r_bar, a = torch.randn(3, 1, WIDTH)
    context = Context(k_bar, r_bar, regions, a)
    log_p, _, _ = decoder(words, context, decoder.start(context))

    hr = cr = ha = c_a = np.zeros(HIDDEN)
    for t, word in enumerate(w):
        hr, cr = lstm(decoder.regional.lstm, np.hstack([k_bar[0], word, r_bar[0]]), hr, cr)  # 9
        vr = linear(decoder.regional.embed, ca(decoder.regional.ca, hr[None], r))[0]  # 10
        ha, c_a = lstm(decoder.whole.lstm, np.hstack([k_bar[0], word, a[0]]), ha, c_a)  # 11
        va = linear(decoder.whole.embed, ca(decoder.whole.ca, ha[None], a.numpy()))[0]  # 12
        value, gate = np.split(linear(decoder.glu[0], np.hstack([vr, hr, va, ha])), 2)
        close(log_p[0, t].exp(), softmax(linear(decoder.linear[1], value * sigmoid(gate))))  # 13


WORDS = "the a dog cat ran slept home away .".split()
STORIES = [
    ["the dog ran .", "a cat slept .", "the cat ran away ."],
    ["a dog slept .", "the dog ran home ."],
    ["a cat ran home .", "the dog slept .", "a dog ran away ."],
]


def albums(triples=None):
    random = np.random.default_rng(0)
    triples = triples or [[("dog", "want to", "bone")] * (n % 3) for n in range(8)]
    mask = np.arange(4) < np.array([4, 4, 2, 4, 0, 4, 3, 4])[:, None]
    photos = Photos(random.normal(size=(8, 4, 5)), mask, random.normal(size=(8, 4, 7)), triples)
    rows = iter(range(8))
    return [Album(photos, [next(rows) for _ in s], [line.split() for line in s]) for s in STORIES]


def build(variant="kags"):
    return Kags(WORDS, ["want", "to", "bone"], 5, 7, variant, **SIZES)


@torch.no_grad()
def test_14_the_loss_is_the_mean_of_each_words_log_probability():
    network, losses = build().eval(), []
    for album in albums():
        context, _ = network.encode(collate([album], network.vocabulary, network.device))
        for photo, sentence in enumerate(album.sentences):
            tokens = [START, *network.written.encode(sentence), END]
            state = network.decoder.start(context)
            for before, word in pairwise(tokens):
                embedded = network.embedding.weight[before].expand(len(album.rows), 1, -1)
                words = Rows(embedded, torch.ones(len(album.rows), 1, dtype=torch.bool))
                log_p, _, state = network.decoder(words, context, state)
                losses.append(-log_p[photo, 0, word])
    close(network.loss(albums()), np.mean(losses))


@pytest.mark.parametrize("variant", VARIANTS)
def test_it_learns_a_few_albums_by_heart(variant, tmp_path):
    network = build(variant)
    optimizer = torch.optim.Adam(network.parameters(), 0.01, fused=True)
    for _ in range(60):
        optimizer.zero_grad()
        network.loss(albums()).backward()
        optimizer.step()
    assert [name for name, each in network.named_parameters() if each.grad is None] == []
    network.save(tmp_path / "kags.safetensors")
    told = Kags.load(tmp_path / "kags.safetensors").tell(albums(), beams=3)
    assert [" ".join(sentence.words) for sentence in told] == list(chain(*STORIES))


@pytest.mark.parametrize(
    ("variant", "cca", "knowledge", "gsm"),
    [
        ("kags", True, True, True),
        ("kags-kg", False, False, False),
        ("kags-k", False, False, True),
        ("kags-c", False, True, True),
        ("kags-g", True, True, False),
    ],
)
def test_an_ablation_lacks_what_table_2_says(variant, cca, knowledge, gsm):
    network = build(variant).eval()
    parts = {part for name in network.state_dict() for part in name.split(".")}
    assert ("cca" in parts, "gsm" in parts) == (cca, gsm)
    assert (network.loss(albums()) != network.loss(albums([[]] * 8))) == knowledge


def test_maps_and_banned_words():
    network = build().eval()
    told = network.tell(albums(), beams=3)
    context, maps = network.encode(collate(albums(), network.vocabulary, network.device))
    close(told[3].activation, [float(place @ context.album[3].detach()) for place in maps[3].data])
    close(told[2].attention[:, :2].sum(1), np.ones(len(told[2].words)))
    word = told[0].words[0]
    assert word not in network.tell(albums(), 3, banned=[{word}])[0].words
