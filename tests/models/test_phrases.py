"""From scenes, and what is believed of their words, to a photo's phrase."""

import numpy as np
import pytest

from photale.models import context, phrases
from photale.models.phrases import Claim
from photale.models.scenes import PAD, Scenes
from photale.tasks.corrections import correct_terms
from photale.training import lexicon, scenes
from photale.training.distiller import CHECKED

WORDS = lexicon.read_lexicon()
CUTTER = scenes.Cutter(WORDS)


def choose(*texts, doubted=(), max_terms=4):
    def claim(token):
        return Claim(token, 1, 1.0 * (token.role != "link"), 9 * (token.text in doubted))

    return phrases.choose([list(map(claim, CUTTER.cut(text))) for text in texts], max_terms)


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ("two dogs playing with a hot dog", {"dog": True, "play": False, "hot dog": False}),
        ("a woman painting a building", {"woman": False, "paint": False, "building": False}),
        ("kids at a train station", {"child": True, "station": False}),
        ("a wedding cake in the sun", {"wedding": False, "cake": False}),
        ("a statue of a horse beside a toy boat", {"statue": False}),
        ("a group of women smiling at the camera", {"woman": True, "smile": False}),
    ],
)
def test_a_scene_votes_only_for_what_it_shows(scene, expected):
    assert {WORDS[t.word].term: t.plural for t in CUTTER.cut(scene) if t.word >= 0} == expected


@pytest.mark.parametrize(
    ("texts", "doubted", "expected"),
    [
        (["a dog jumping over a hurdle"], [], "dog jumping over hurdle"),
        (["a dog jumping over a hurdle"], ["hurdle"], "dog jumping"),
        (["a dog jumping over a hurdle"], ["over"], "dog jumping"),
        (["a woman holding a baby"], ["baby"], "woman"),
        (["a woman holding a medal"], ["holding"], "woman with medal"),
        (["a boy jumping on a trampoline"], ["jumping"], "boy on trampoline"),
        (["a narrow alley at night"], ["narrow"], "alley at night"),
        (["an old man reading"], [], "man reading"),
        (["a boy riding a bike", "a girl"], ["boy"], "girl riding bike"),
        (["women in dresses and hats", "a woman smiling"], ["women"], "woman smiling"),
        (
            ["a dog catching a frisbee", "a fox in the snow"],
            ["fox"],
            "dog catching frisbee in snow",
        ),
    ],
)
def test_a_phrase_keeps_what_is_sure_and_stays_whole(texts, doubted, expected):
    assert " ".join(claim.token.text for claim in choose(*texts, doubted=doubted)) == expected


def test_the_terms_spell_the_phrase_and_keep_to_their_limit():
    scene = "two women drinking wine on the floor"
    parts = {WORDS[word].term: form for word, form in phrases.forms(choose(scene)).items()}
    assert parts == {"woman": "two women", "drink": "drinking", "wine": "wine on floor"}
    assert len(phrases.forms(choose(scene, max_terms=2))) <= 2


@pytest.mark.parametrize(
    ("banned", "expected"),
    [
        (["cat"], ["two dogs", "on snowy beach", None]),
        (["snowy"], ["dogs", "beach"]),
        (["dog"], ["beach"]),
        (["dog", "beach"], ["waves"]),
    ],
)
def test_a_ban_that_touches_a_phrase_leaves_its_bare_terms_or_the_surest_noun(banned, expected):
    forms = {"dog": "two dogs", "beach": "on snowy beach", "ball": None}
    said = [{"term": term, "kind": "noun", "form": form} for term, form in forms.items()]
    seen = [("dog", "dogs", 1), ("beach", "beach", 1), ("ball", "ball", 0), ("wave", "waves", 0.9)]
    seen = [{"term": t, "role": "thing", "form": form, "truth": truth} for t, form, truth in seen]
    ban = {"kind": "ban", "photo_id": None, "words": banned}
    said, _ = correct_terms({"photo_id": "a", "embedding": []}, said, seen, [ban])
    assert [row["form"] for row in said] == expected


def test_related_photos_agree_on_their_occasion_and_vouch_for_a_rare_thing():
    photos = np.array([[1, 0], [1, 0], [1, 0], [0, 1]])
    funeral, parade, casket = range(3)
    logits = np.array([[2, -2, 2], [2, -2, -1], [0, 1, -1], [-4, 1, -1]])
    shifts = context.shifts(photos, logits, np.array([True, True, False]), np.ones(3, bool), 0.2)
    assert (logits + shifts)[2, funeral] > (logits + shifts)[2, parade]
    assert shifts[1, casket] > 0.5
    assert shifts[3, casket] == shifts[3, parade] == 0  # It is a photo of something else.


def test_packed_scenes_match_photos_as_exact_ones_do():
    random = np.random.default_rng(0)
    exact = Scenes(random.normal(0.01, 0.025, (300, 768)), np.zeros((300, 1), int), [PAD])
    packed = Scenes.unpack(exact.pack(), exact.tokens)
    photos = random.normal(0, 768**-0.5, (20, 768))
    assert np.std(80 * (packed.embeddings - exact.embeddings) @ photos.T) < 0.25


def test_every_checked_scene_is_in_the_bank_and_has_its_false_words():
    bank = set(scenes.read_scenes())
    for line in CHECKED.read_text().splitlines()[1:]:
        _, scene, *false = line.split("\t")
        assert scene in bank and set(false) <= set(scene.split())
