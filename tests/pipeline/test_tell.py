import json
import re
import shutil

import pytest
from photos import make_album, make_photo

import photale


def rows(query, *parameters):
    return [tuple(row.values()) for row in photale.sql(query, *parameters).to_pylist()]


def computed():
    """How many items each stage of the latest run computed."""
    latest = "(SELECT arg_max(run_id, started_at) FROM runs)"
    return dict(
        rows(f"SELECT stage, sum(computed)::INT FROM runs WHERE run_id = {latest} GROUP BY 1")
    )


def stale(profile):
    return {s.stage: s.why for s in photale.status(profile=profile).stages if s.stale}


@pytest.fixture
def library(tmp_path):
    make_album(tmp_path / "library" / "beach", [1, 2, 3])
    make_album(tmp_path / "library" / "park", [4, 5, 6, 7])
    return tmp_path / "library"


def test_each_folder_gets_a_story_with_one_sentence_for_each_photo(library, tiny, cli):
    code, out, err = cli("tell", library, "--json", "--profile", tiny)
    stories = json.loads(out)

    assert code == 0 and "Traceback" not in err
    assert [story["album"] for story in stories] == ["beach", "park"]
    for story in stories:
        photos = [s["photo"] for s in story["sentences"] if s["photo"]]
        assert photos == sorted(map(str, (library / story["album"]).iterdir()))
        assert story["sentences"][0]["photo"] and story["sentences"][-1]["photo"]
        assert all(re.fullmatch(r"[A-Z][^.!]*[.!]", s["text"]) for s in story["sentences"])
    counts = rows("SELECT count(*), count(DISTINCT term) FROM terms GROUP BY path")
    assert len(counts) == 7 and all(2 <= n <= 4 and n == distinct for n, distinct in counts)


def test_only_what_changed_is_computed(library, tiny):
    first = photale.tell(library, profile=tiny)
    ids = rows("SELECT album_id FROM stories ORDER BY 1")
    assert photale.tell(library, profile=tiny) == first
    assert set(computed().values()) == {0}

    make_photo(library / "park" / "5.jpg", 8)
    photale.tell(library, profile=tiny)
    assert set(computed().values()) == {1}

    (library / "beach" / "3.jpg").rename(library / "beach" / "4.jpg")
    (library / "beach").rename(library / "seaside")
    renamed = photale.tell(library, profile=tiny)
    assert {stage for stage, count in computed().items() if count} == {"scan", "select"}
    assert renamed[1].text == first[0].text
    assert renamed[1].sentences[-1].photo == str(library / "seaside" / "4.jpg")
    assert rows("SELECT album_id FROM stories ORDER BY 1") == ids


def test_a_copied_folder_is_its_own_album_and_is_not_embedded_again(library, tiny):
    photale.tell(library, profile=tiny)
    shutil.copytree(library / "park", library / "a copy")
    copy, _, park = photale.tell(library, profile=tiny)
    assert computed()["extract"] == 0 and copy.text == park.text
    assert rows("SELECT count(DISTINCT album_id) FROM stories") == [(3,)]


def test_telling_one_folder_leaves_the_others_alone(library, tiny):
    photale.tell(library / "beach", profile=tiny)
    shutil.rmtree(library / "beach")
    assert [story.album for story in photale.tell(library / "park", profile=tiny)] == ["park"]
    loose = photale.tell(library / "park" / "2.jpg", library / "park" / "1.jpg", profile=tiny)
    assert [s.photo[-5:] for s in loose[0].sentences if s.photo] == ["1.jpg", "2.jpg"]
    assert rows("SELECT count(*) FROM picks GROUP BY album_id ORDER BY 1") == [(2,), (3,), (4,)]


def test_a_stage_reruns_alone_with_the_photos_gone(library, tiny):
    photale.tell(library, profile=tiny)
    before = rows("SELECT path, term FROM terms ORDER BY ALL")
    shutil.rmtree(library)

    photale.rerun("distill", profile=tiny, settings={"max_terms": 2})
    assert computed() == {"distill": 2}
    assert rows("SELECT DISTINCT count(*) FROM terms GROUP BY path") == [(2,)]
    assert list(stale(tiny)) == ["enrich", "rank", "generate"]
    assert photale.status(profile=tiny).settings == {"distill.max_terms": 2}

    photale.rerun("scan", downstream=True, profile=tiny)
    assert not stale(tiny) and computed()["generate"] == 2

    photale.rerun("distill", downstream=True, profile=tiny, unset=["max_terms"])
    assert set(computed().values()) == {0}
    assert rows("SELECT path, term FROM terms ORDER BY ALL") == before
    assert rows("SELECT count(DISTINCT run_id) FROM history('terms')") == [(3,)]


def test_a_failed_rerun_keeps_the_features_that_were_there(library, tiny):
    photale.tell(library / "beach", profile=tiny)
    shutil.rmtree(library)
    photale.rerun("extract", downstream=True, profile=tiny, settings={"merge": 0})
    assert rows("SELECT count(*) FROM failures") == rows("SELECT count(*) FROM features") == [(3,)]
    assert rows("SELECT count(*) FROM stories") == [(1,)]


def test_another_seed_gives_another_story_and_status_says_why(library, tiny):
    (first,) = photale.tell(library / "beach", profile=tiny)
    photale.rerun("rank", profile=tiny, settings={"seed": 1})
    assert stale(tiny) == {"generate": {"seed was 0, is 1": 1}}
    assert photale.tell(library / "beach", profile=tiny)[0].text != first.text


def test_unreadable_photos_are_named_and_the_rest_go_on(library, tiny, cli):
    (library / "beach" / "empty.jpg").touch()
    (library / "beach" / "text.png").write_text("not a picture")
    code, out, err = cli("tell", library / "beach", "--profile", tiny)

    assert code == 0 and "(beach)" in out
    assert "empty.jpg: the file is empty" in err and "text.png: not an image" in err
    assert rows("SELECT count(*) FROM failures") == [(2,)]

    make_photo(library / "beach" / "empty.jpg", 9)
    (library / "beach" / "text.png").unlink()
    photale.tell(library / "beach", profile=tiny)
    assert rows("SELECT count(*) FROM failures") == [(0,)]
    assert rows("SELECT count(*) FROM picks") == [(4,)]


def test_terms_can_stand_in_for_photos(tmp_path, tiny):
    terms = {
        "trip": [["Arriving_Frame", "town_NOUN"], ["dog", "run_VERB"], [], ["dog", "run_VERB"]]
    }
    (tmp_path / "terms.json").write_text(json.dumps(terms))
    (story,) = photale.tell(tmp_path / "terms.json", profile=tiny)
    assert story.album == "trip" and sum(s.photo is not None for s in story.sentences) == 4
    assert rows("SELECT term, frame FROM terms WHERE position = 0 ORDER BY slot") == [
        (None, "Arriving"),
        ("town", None),
    ]


def test_explain_shows_the_terms_the_choice_and_the_story(library, tiny, cli):
    (story,) = photale.tell(library / "park", profile=tiny)
    code, out, _ = cli("explain", "park", "--profile", tiny)
    assert code == 0 and "no bridge" in out and "chosen" in out and "4.jpg" in out
    assert all(sentence.text in out for sentence in story.sentences)
