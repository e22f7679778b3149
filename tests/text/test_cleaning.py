import pytest
from hypothesis import given
from hypothesis import strategies as st

from photale.text.casing import learn_names, split_sentences
from photale.text.cleaning import clean, has_placeholder


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("we did n't see the kids ' dog , sadly .", "We didn't see the kids' dog, sadly."),
        ("a sign that says `` open late ''", 'A sign that says "open late".'),
        ('"we sang ""happy days""."', 'We sang "happy days".'),
        ("it cost $ 3.50 ( a lot ) !!!", "It cost $3.50 (a lot)!"),
        ("i'm home.we ate &amp; slept :)", "I'm home. We ate & slept."),
        ("dr. jones left at 5 p.m. on friday", "Dr. Jones left at 5 p.m. on Friday."),
        ("a new car in new york at christmas", "A new car in New York at Christmas."),
        ("well... that was it", "Well... that was it."),
        ("We set out the china.", "We set out the china."),
        ("  . ", ""),
    ],
)
def test_text_comes_out_as_a_person_would_write_it(raw, cleaned):
    assert clean(raw) == cleaned


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("[male] lit the fire .", "He lit the fire."),
        ("[female] 's cake was huge .", "Her cake was huge."),
        ("we saw a parade in [location] [location] .", "We saw a parade."),
        ("we saw a parade in location location .", "We saw a parade."),
        ("a [organization] float passes by .", "A float passes by."),
        ("it was a beautiful location .", "It was a beautiful location."),
    ],
)
def test_a_placeholder_is_repaired_where_the_sentence_can_spare_it(raw, cleaned):
    assert clean(raw) == cleaned


@pytest.mark.parametrize(
    "raw",
    [
        "we flew to location .",
        "we were in [location] .",
        "we arrived in [location] .",
        "[male] and [female] danced .",
        "the [organization] was closed .",
        "the [organization] won the game .",
        "location location was busy .",
    ],
)
def test_any_other_placeholder_is_reported(raw):
    assert has_placeholder(clean(raw))


@given(
    st.lists(st.sampled_from(["we", "saw", "paris", "i", "dog", "'s", ",", ".", "!"]), max_size=9)
)
def test_cleaning_keeps_the_words_and_ends_the_sentence(tokens):
    raw = " ".join(["look", *tokens])
    cleaned = clean(raw)
    assert cleaned.startswith("Look")
    assert cleaned[-1] in ".!"
    assert [c for c in cleaned.lower() if c.isalpha()] == [c for c in raw if c.isalpha()]


def test_only_an_initial_or_an_abbreviation_keeps_a_sentence_going():
    sentences = ["We didn't.", "He turned 5.", "So did I.", "J. Lee came at 2 p.m. with Dr. No."]
    assert split_sentences(" ".join(sentences)) == sentences


def test_names_are_what_is_capitalised_inside_sentences():
    sentences = ["Then Ann saw New York.", "Then a new bill came for Bill.", "ann is lower-cased."]
    assert learn_names(sentences * 2) == ["Ann", "New York", "York"]
