import pytest
from photos import make_album
from stages import run_stages

import photale
from photale.evaluation.grounding import faithfulness
from photale.evaluation.stored import read_profile, read_run
from photale.evaluation.systems import Line
from photale.library.term_files import read_terms
from photale.storage.store import Store


def test_coverage_counts_any_form_of_a_term():
    line = Line("The children ran past hot dogs.", ("child", "run", "hot dog", "cake"), None)
    assert faithfulness([line]) == {"term_coverage": 3 / 4}


def test_grounding_counts_only_what_a_photo_could_show():
    line = Line("The kids loved the dogs and a horse that day.", (), frozenset({"child", "dog"}))
    assert faithfulness([line]) == {"photo_grounding": 2 / 3}


def test_a_stored_sentence_is_judged_by_its_own_photo(tiny, tmp_path):
    run_stages(make_album(tmp_path / "walk", [1, 2, 3]), profile=tiny)
    (story,) = read_profile(Store(), "tiny").stories
    seen = photale.sql("SELECT position, term FROM visible").to_pylist()
    told = photale.sql("FROM sentences ORDER BY number").to_pylist()
    assert seen and story.photos == tuple(str(tmp_path / f"walk/{n}.jpg") for n in (1, 2, 3))
    for line, row in zip(story.lines, told, strict=True):
        photos = {row["position"], row["position"] + row["bridge"]}
        assert line.text == row["text"]
        assert line.visible == {term["term"] for term in seen if term["position"] in photos}


def test_an_earlier_run_keeps_its_own_terms_and_stories(tiny, save, cli):
    run_stages(save("terms.json", {"trip": [["dog"], ["cake"]]}), profile=tiny)
    before = read_profile(Store(), "tiny").stories
    run = photale.sql("SELECT run_id FROM stories")["run_id"][0].as_py()
    run_stages(save("terms.json", {"trip": [["dog"], ["boat"], ["lake"]]}), profile=tiny)

    assert read_run(Store(), run[:6]).stories == before != read_profile(Store(), "tiny").stories
    assert [line.terms for line in before[0].lines if line.terms] == [("dog",), ("cake",)]
    code, out, _ = cli("evaluate", "--profile", tiny, "--run", run)
    assert code == 0 and out.split()[:2] == ["tiny", f"tiny@{run[:8]}"]
    assert "term_coverage" in out and "photo_grounding" not in out
    assert cli("evaluate", "--run", "none")[0] == cli("evaluate")[0] == 1


def test_kg_storys_two_files_are_told_and_scored(tiny, save):
    terms = {"1": ["books_NOUN", "Book_NOUN", "Arriving_Frame"], "2": ["Everyone_NOUN"], "3": []}
    save("photo_terms.json", terms)
    run_stages(save("story_photos.json", {"45": ["1", "2"], "46": ["3", "1"]}), profile=tiny)
    found = photale.sql("SELECT term, frame FROM terms WHERE album = '45' ORDER BY position, slot")
    assert found.to_pydict() == {
        "term": ["book", None, "everyone"],
        "frame": [None, "Arriving", None],
    }
    people = [
        {"story_id": id, "album_id": "7", "photo_ids": photos, "sentences": ["We read.", "Fun!"]}
        for id, photos in [("45", ["1", "2"]), ("46", ["3", "1"])]
    ]
    (result,) = photale.evaluate(
        profiles=[tiny], references=save("test.jsonl", people), metrics=["bleu"]
    )
    assert (result.protocol, result.stories) == ("sequence", 2)


def test_given_terms_become_lemmas_and_phrases_stay_whole(save):
    path = save("terms.json", {"a": [["Children", "ran_VERB", "birthday cake", "glasses_NOUN"]]})
    lemmas = [term["term"] for term in read_terms(path)["a"][0]]
    assert lemmas == ["child", "run", "birthday cake", "glasses"]


def test_kg_storys_files_say_what_is_missing(save):
    stories = save("story_photos.json", {"45": ["1", "2"]})
    with pytest.raises(photale.PhotaleError, match=r"with photo_terms\.json beside it"):
        read_terms(stories)
    terms = save("photo_terms.json", {"1": ["dog_NOUN"]})
    with pytest.raises(photale.PhotaleError, match="lacks the photo '2'"):
        read_terms(stories)
    with pytest.raises(photale.PhotaleError, match="has no albums"):
        read_terms(terms)
