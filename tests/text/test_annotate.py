import pyarrow.parquet as pq
import pytest

from photale.text.annotate import SCHEMA, annotate
from photale.text.corpora import Story


def last_row(*sentences):
    return annotate([Story("s", None, list(sentences))]).to_pylist()[-1]


def test_each_sentence_is_a_row_that_survives_parquet(tmp_path):
    stories = [
        Story("s", "a", ["the children bought a kite .", "they flew to [location] ."], ["p", "q"]),
        Story("empty", None, []),
        Story("t", None, ["", "A cat."]),
    ]
    pq.write_table(annotate(iter(stories)), tmp_path / "rows.parquet")
    first, second, blank, last = pq.read_table(tmp_path / "rows.parquet").to_pylist()
    assert first == {
        "story_id": "s",
        "album_id": "a",
        "position": 0,
        "photo_id": "p",
        "text": "The children bought a kite.",
        "terms": [
            {"term": "child", "kind": "noun", "frame": None, "resolved": False},
            {"term": "buy", "kind": "verb", "frame": "Commerce_buy", "resolved": False},
            {"term": "kite", "kind": "noun", "frame": None, "resolved": False},
        ],
        "events": [{"subject": "child", "verb": "buy", "object": "kite"}],
    }
    assert (second["text"], [term["term"] for term in second["terms"]]) == (None, ["child", "fly"])
    assert (blank["text"], blank["terms"]) == (None, [])
    assert (last["story_id"], last["position"], last["text"]) == ("t", 1, "A cat.")


def test_no_stories_give_an_empty_table():
    assert annotate([]) == SCHEMA.empty_table()


@pytest.mark.parametrize(
    ("sentence", "terms"),
    [
        ("The people have been dancing.", "people dance"),
        ("We are going to have to leave the party.", "leave party"),
        ("Sarah took Dad to Paris.", "take dad"),
        ("A dog catches a Frisbee.", "dog catch frisbee"),
        ("a dog runs", "dog run"),
        ("a brown dog jumps over a log", "dog jump log"),
        ("a man in a red shirt climbs", "man shirt climb"),
        ("a few dog toys", "dog toy"),
        ("A dog chased another dog.", "dog chase"),
    ],
)
def test_terms_are_common_nouns_and_main_verbs(sentence, terms):
    assert [term["term"] for term in last_row(sentence)["terms"]] == terms.split()


@pytest.mark.parametrize(
    ("story", "antecedents"),
    [
        (["The bride met her uncle.", "He gave her a ring."], ["uncle", "bride"]),
        (["My aunt baked a cake.", "The boys ate it."], ["cake"]),
        (["The family went to the lake.", "They swam."], ["family"]),
        (["A group of friends met.", "They danced."], ["friend"]),
        (["The boy saw a man.", "The boy greeted him."], ["man"]),
        (["The inspector came.", "He smiled."], ["inspector"]),
        (["We found a beach.", "It was a great day."], []),
        (["Tom met a waiter.", "He ordered soup."], []),
        (["She smiled."], []),
    ],
)
def test_a_pronoun_is_replaced_by_its_antecedent(story, antecedents):
    assert [t["term"] for t in last_row(*story)["terms"] if t["resolved"]] == antecedents


def test_a_pronoun_never_reaches_into_another_story():
    table = annotate([Story("1", None, ["A girl came."]), Story("2", None, ["She smiled."])])
    assert [term["term"] for term in table["terms"][1].as_py()] == ["smile"]


@pytest.mark.parametrize(
    ("story", "events"),
    [
        (["Two dogs play in the snow."], ["dog|play in|snow"]),
        (["A woman sitting on a bench."], ["woman|sit on|bench"]),
        (["A man in a hat riding a bike."], ["man|ride|bike"]),
        (["The girl blew out the candles."], ["girl|blow out|candle"]),
        (["The boy and the girl ate cake."], ["boy|eat|cake", "girl|eat|cake"]),
        (["The cake was cut by the bride."], ["bride|cut|cake"]),
        (["A group of people stand in front of a church."], ["people|stand in front of|church"]),
        (["We wanted to climb the tower."], ["people|climb|tower"]),
        (["Sarah bought a kite."], ["person|buy|kite"]),
        (["My aunt baked a cake.", "The boys ate it."], ["boy|eat|cake"]),
        (["The dog did not catch the ball."], []),
    ],
)
def test_events_join_a_subject_to_an_object(story, events):
    assert ["|".join(event.values()) for event in last_row(*story)["events"]] == events
