"""KG-Story's networks, very small, learn what they are for."""

import random

import numpy as np
import pytest
import torch

from photale import PhotaleError
from photale.models.papers import kg_story_writer
from photale.models.papers.kg_story_distiller import Album, Distiller
from photale.models.papers.kg_story_ranker import Ranker
from photale.models.papers.kg_story_writer import Example, Writer
from photale.training.papers.kg_story_writer import resize
from photale.training.papers.loop import Hyper, Lesson, Run, fit

NOUNS = "dog cat boat cake tree ball hill kite".split()
FRAMES = ["Motion_Frame", "Ingestion_Frame", "Placing_Frame"]
WORDS = [*NOUNS, *FRAMES, "the", "a", "ran", "ate", "sat", "it", "."]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def teach(tmp_path):
    def run(network, examples, steps, batch_size):
        lesson = examples * (steps * batch_size // len(examples))
        hyper = Hyper(batch_size=batch_size, rate=0.01, warmup=20)
        fit(network, Run("net", tmp_path), hyper, [Lesson("all", lesson, 1)], examples[:4])
        return type(network).load(tmp_path / "net.safetensors")

    return run


def plans(count, length, seed=0):
    chance = random.Random(seed)
    return [
        [[chance.choice(NOUNS), chance.choice(FRAMES)] for _ in range(length)] for _ in range(count)
    ]


def test_the_distiller_overfits_a_handful_of_albums(teach):
    noise = np.random.default_rng(0)
    albums = [
        Album(noise.normal(size=(len(plan), 4, 12)), noise.random((len(plan), 4)) < 0.8, plan)
        for plan in plans(3, 5) + plans(1, 3, seed=1)
    ]
    network = teach(Distiller(WORDS, 12, 24, 2, 1, 0), albums, steps=50, batch_size=4)
    assert network.distill(albums) == [album.terms for album in albums]
    with pytest.raises(PhotaleError, match="regions 12 wide, and these are 5"):
        network.distill([Album(albums[0].vectors[..., :5], albums[0].mask)])


def test_the_distiller_gives_every_photo_terms_and_none_twice():
    network = Distiller(WORDS, 3, 8, 2, 1, 0).eval()
    network.output.bias.data[network.vocabulary.ids["dog"]] = 50
    nothing_found = Album(np.zeros((7, 2, 3)), np.zeros((7, 2), bool))
    for terms in network.distill([nothing_found])[0]:
        assert terms.count("dog") == 1 and len(set(terms)) == len(terms)


def test_the_ranker_overfits_and_prefers_the_true_sentence(teach):
    stories = plans(4, 5)
    network = teach(Ranker(WORDS, 48, 1, 0), stories, steps=100, batch_size=4)
    for story in stories:
        decoys = [[noun, frame] for noun in NOUNS for frame in FRAMES if [noun, frame] != story[2]]
        true, *others = network.perplexities(
            [[*story[:2], terms, *story[3:]] for terms in [story[2], *decoys]]
        )
        assert true < 1.3 and true < min(others)


def test_the_writer_overfits_and_says_it_for_a_repeated_noun(teach):
    stories = [
        Example([["dog"], ["dog", FRAMES[0]]], [["a", "dog", "."], ["it", "ran", "."]]),
        Example([["cat"], ["dog", FRAMES[0]]], [["a", "cat", "."], ["the", "dog", "ran", "."]]),
        Example([["cat"], ["cat", FRAMES[1]]], [["a", "cat", "."], ["it", "ate", "."]]),
        Example([["kite", FRAMES[2]], [], ["hill"]], [["it", "sat"], ["."], ["the", "hill"]]),
    ]
    network = teach(Writer(WORDS, 24, 2, 1, 0), stories, steps=70, batch_size=4)
    asked = [story.terms for story in stories]
    assert [told.words for told in network.write(asked, exact=False)] == [s.words for s in stories]
    without, unchanged = network.write(asked[:2], banned=[{"dog"}, set()])
    assert (
        all("dog" not in words for words in without.words) and unchanged.words == stories[1].words
    )


@pytest.mark.parametrize("counts_down", [True, False], ids=["ldpe", "plain positions"])
def test_only_ldpe_ends_stories_of_lengths_that_it_never_saw(teach, monkeypatch, counts_down):
    if not counts_down:
        ldpe = kg_story_writer.ldpe
        monkeypatch.setattr(kg_story_writer, "ldpe", lambda pos, _, width: ldpe(-pos, 0, width))
    stories = [Example(plan, [[noun, "."] for noun, _ in plan]) for plan in plans(32, 5)]
    network = teach(Writer(WORDS, 24, 2, 1, 0), stories, steps=60, batch_size=8)
    for length in (4, 6, 7):
        told = network.write(plans(5, length, seed=1), gamma=0, exact=False)
        assert {len(story.words) for story in told} == {length if counts_down else 5}


def test_even_an_untrained_writer_keeps_to_its_plan_and_repeats_no_word_in_a_sentence():
    asked = [plans(1, length)[0] for length in (1, 4, 12)]
    told = Writer(WORDS, 8, 2, 1, 0).eval().write(asked)
    assert [len(story.words) for story in told] == [1, 4, 12]
    assert all(len(set(words)) == len(words) > 0 for story in told for words in story.words)


def test_a_resized_story_keeps_its_ends_and_each_sentence_its_terms():
    stories = [Example(text, text.upper()) for text in ("abcde", "vwxyz")]
    for length, wanted in {2: "vz", 4: "vwxz", 5: "vwxyz", 7: "vwxybcz"}.items():
        assert list(map("".join, resize(stories, 1, length))) == [wanted, wanted.upper()]
