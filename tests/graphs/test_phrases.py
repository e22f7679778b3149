import pytest

from photale.graphs import phrases


@pytest.mark.parametrize(
    ("phrase", "term"),
    [
        ("Dogs", "dog"),
        ("the sandy beaches of Spain", "beach"),
        ("hard_questions", "question"),
        ("a child's shoes", "shoe"),
        ("man wearing", "man"),
        ("building", "building"),
        ("leaves", "leaf"),
        ("glasses", "glasses"),
        ("selfies", "selfie"),
        ("Paris", "paris"),
        ("hot dogs", "hot dog"),
        ("cafe\N{COMBINING ACUTE ACCENT}", "café"),
        ("something", None),
        ("no money", None),
        ("1990", None),
    ],
)
def test_a_phrase_matches_the_term_it_is_about(phrase, term):
    assert phrases.term(phrase) == term


def test_an_action_gives_up_its_verb_and_its_object():
    assert phrases.split("playing on the ice", action=True) == ("play on", "ice")
    assert phrases.split("blow things up", action=True) == ("", "blow")
    assert phrases.split("water bottle") == ("", "bottle")


@pytest.mark.parametrize(
    ("phrase", "words"),
    [
        ("are sitting on a", "sit on"),
        ("has eaten", "eat"),
        ("HAS", "have"),
        ("livesIn", "live in"),
        ("left of", "left of"),
        ("doesn't like", None),
    ],
)
def test_a_relation_becomes_plain_words(phrase, words):
    assert phrases.relation(phrase) == words
