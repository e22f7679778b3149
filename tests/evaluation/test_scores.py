import gzip
import json
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import photale
from photale.evaluation import overlap
from photale.evaluation.references import read_references
from photale.evaluation.tokens import plain, tokenize, vist_form

BEACH = "we did n't leave the beach . [male] 's dog swam ."
PICNIC = "lunch was served under tall trees today !"
SNOW = "snow fell on our little town all night ."
PEOPLE = [
    {"story_id": 1, "album_id": 70, "photo_ids": ["a", "b"], "text": BEACH},
    {"story_id": 2, "album_id": 70, "photo_ids": ["b", "c"], "text": PICNIC},
    {"story_id": 3, "album_id": 2, "photo_ids": ["d", "e"], "text": SNOW},
    {"story_id": 4, "album_id": None, "photo_ids": ["f", "g"], "text": "it was over ."},
]
QUICK = ["bleu", "rouge", "cider"]


@pytest.fixture
def people(save):
    return save("people.jsonl", PEOPLE)


def score(stories, people, **options):
    (result,) = photale.evaluate(stories, references=people, **{"metrics": QUICK} | options)
    return result


def test_text_is_split_as_vist_splits_it():
    text = "Mr. Lee didn\u2019t say \"it's 4.5 o'clock,\" [female] <UNK> well-known."
    split = "mr. lee did n't say `` it 's 4.5 o'clock , '' [female] <unk> well-known ."
    assert tokenize(text) == tokenize(split) == split.split()
    assert plain(split) == text.lower().replace("\u2019", "'")


@given(st.text("ab1 .,'\"-\n|é"))
def test_no_story_can_break_meteors_line_protocol(text):
    line = vist_form(f"a{text} .")
    assert "\n" not in line and "||" not in line


@pytest.mark.parametrize(
    "stories",
    [
        {"70": "We didn't leave the beach. [male]'s dog swam.", "2": SNOW},
        {"70": [" " + BEACH], "2": [SNOW]},
        {"1": BEACH, "3": SNOW},
        [{"album": a, "sentences": [{"text": t}]} for a, t in [("70", BEACH), ("2", SNOW)]],
        {
            "team_name": "x",
            "output_stories": [
                {"photo_sequence": ["a", "b"], "story_text_normalized": BEACH},
                {"photo_sequence": ["d", "e"], "story_text_normalized": SNOW},
            ],
        },
    ],
)
def test_peoples_own_words_score_full_marks_in_every_layout(save, people, stories):
    result = score(save("system.json", stories), people)
    assert result.stories == 2
    assert (result.scores["bleu_4"], result.scores["rouge_l"]) == pytest.approx((1, 1))


def test_the_album_protocol_also_counts_the_albums_other_sequences(save, people):
    stories = save("system.json", {"1": PICNIC, "3": SNOW})
    by_default, by_album = score(stories, people), score(stories, people, protocol="album")
    assert by_default.protocol == "sequence" and by_default.scores["bleu_4"] < 0.6
    assert by_album.scores["bleu_4"] == pytest.approx(1)


def test_a_number_that_is_both_an_album_and_a_story_is_read_like_its_neighbours(save, people):
    result = score(save("system.json", {"1": BEACH, "2": PICNIC, "3": SNOW}), people)
    assert (result.stories, result.scores["bleu_4"]) == (3, pytest.approx(1))


def test_the_official_annotations_read_like_json_lines(tmp_path):
    parts = [
        [{"story_id": "1", "album_id": "7", "photo_flickr_id": photo, "text": text} | order]
        for photo, text, place in [("b", "it rained .", 1), ("a", "we left .", 0)]
        for order in [{"worker_arranged_photo_order": place}]
    ]
    path = tmp_path / "test.story-in-sequence.json.gz"
    path.write_bytes(gzip.compress(json.dumps({"images": [], "annotations": parts}).encode()))
    (story,) = read_references(path)
    assert (story.text, story.album, story.sequence) == ("we left . it rained .", "7", "a b")


def test_a_reference_without_its_story_is_refused_by_line(save):
    with pytest.raises(photale.PhotaleError, match="line 2: expected an object"):
        read_references(save("people.jsonl", [PEOPLE[0], {"story_id": 2, "txt": SNOW}]))


def test_repetition_and_diversity_need_no_references(save):
    stories = {
        "a": "We had fun.\u00a0We had fun!",
        "b": "we had fun . it rained .",
        "c": "",
        "d": "Hi.",
    }
    (result,) = photale.evaluate(save("system.json", stories))
    assert result.scores == pytest.approx(
        {
            "words": 3,
            "repeated_trigrams": 1 / 4 / 4,
            "repeats_a_sentence": 1 / 4,
            "distinct_1": 6 / 12,
            "distinct_2": 5 / 9,
            "distinct_sentences": 3 / 4,
            "commonest_sentence": 2 / 4,
        }
    )


def test_scores_are_printed_cleanly_and_kept(cli, save, people):
    stories = save("system.json", {"70": BEACH, "99": SNOW})
    code, out, err = cli("evaluate", stories, "--references", people, "--metrics=bleu", "--json")
    assert code == 0
    assert "stories without references: 1; albums without a story: 1" in err
    kept = photale.sql("SELECT metric, value FROM scores WHERE system = 'system' AND stories = 1")
    assert dict(zip(*kept.to_pydict().values(), strict=True)) == json.loads(out)[0]["scores"]


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
def test_meteor_credits_synonyms_and_survives_an_empty_story():
    pairs = [("the automobile halted", ["the car stopped"])] * 9 + [("", ["café ||| ok"])]
    assert 0.6 < overlap.overlap(pairs, ["meteor"])["meteor"] < 1


def test_without_java_meteor_is_left_out_unless_asked_for(cli, save, people, monkeypatch):
    monkeypatch.setenv("PATH", "")
    command = ("evaluate", save("system.json", {"70": BEACH}), "--references", people)
    code, out, err = cli(*command)
    assert code == 0 and "bleu_4" in out and "meteor" not in out and "needs Java" in err
    code, out, err = cli(*command, "--metrics", "meteor")
    assert (code, out) == (1, "") and "needs Java" in err


def test_a_java_that_fails_is_reported(tmp_path, monkeypatch):
    java = tmp_path / "java"
    java.write_text("#!/bin/sh\necho no runtime here >&2\nexec >&-\nread line\n")
    java.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(photale.PhotaleError, match="METEOR failed: no runtime here"):
        overlap.overlap([("a", ["a"])], ["meteor"])


def test_a_missing_extra_is_named(save, people, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocoevalcap.bleu.bleu", None)
    with pytest.raises(photale.PhotaleError, match="`evaluate` extra"):
        score(save("system.json", {"70": BEACH}), people)


@pytest.mark.parametrize(
    ("stories", "options", "code", "message"),
    [
        ({"CIDEr": 0.09}, [], 1, "expected stories"),
        ({}, [], 1, "no stories"),
        ({"walk": "Hi."}, [], 1, "it has 'walk'"),
        ({"70": "Hi."}, ["--protocol", "sequence"], 2, "use the album protocol"),
        ({"70": "Hi."}, ["--metrics", "spice"], 2, "unknown metric 'spice'"),
        ({"70": "Hi."}, ["--seed", "0"], 2, "takes no seed"),
    ],
)
def test_bad_requests_get_one_line(cli, save, people, store, stories, options, code, message):
    result = cli("evaluate", save("system.json", stories), "--references", people, *options)
    assert result[:2] == (code, "") and message in result[2] and result[2].count("\n") == 1
    assert not store.exists()


@pytest.mark.parametrize(
    ("outputs", "protocol", "expected", "within"),
    [
        ("arel_prediction_test", "album", (0.6382, 0.1381, 0.0954), 1e-4),
        ("glac_challenge", "sequence", (0.374, 0.050, 0.048), 1e-3),
    ],
)
def test_released_stories_get_their_known_scores(public_data, outputs, protocol, expected, within):
    vist = public_data / "vist"
    result = score(vist / f"outputs/{outputs}.json", vist / "test.jsonl", metrics=["bleu", "cider"])
    assert result.protocol == protocol
    found = tuple(result.scores[metric] for metric in ("bleu_1", "bleu_4", "cider"))
    assert found == pytest.approx(expected, abs=within)
