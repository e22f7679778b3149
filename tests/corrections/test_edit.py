import re
import shutil
from pathlib import Path

import pytest
from stages import run_stages
from told import rows

import photale
from photale.api.editor import _forms

LATER = {"profile": "tiny", "later": True}
WORDS = ["distill", "enrich", "rank", "generate"]


def stale():
    return {stage.stage: stage.stale for stage in photale.status(profile="tiny").stages}


def told(album):
    return [Path(s.photo).name for s in photale.edit(album, profile="tiny").sentences if s.photo]


def test_own_words_need_no_model_survive_another_writer_and_can_be_undone(library, tiny, cli):
    before = photale.edit("beach", profile=tiny)
    code, out, _ = cli(
        "edit", "beach", "--title", "It's ours", "--sentence", 1, "We swam.", "--profile", tiny
    )
    assert code == 0 and "It's ours" in out and "We swam." in out
    assert rows("SELECT text FROM sentences WHERE album = 'beach' ORDER BY number") == [
        ("We swam.",),
        *((sentence.text,) for sentence in before.sentences[1:]),
    ]
    assert not any(stale().values())

    run_stages(profile=tiny, stages=["generate"], settings={"seed": 5})
    ((title, text),) = rows("SELECT title, text FROM stories WHERE album = 'beach'")
    assert title == "It's ours" and text.startswith("We swam. ")

    assert cli("edit", "--undo", 1, 2, "--profile", tiny)[:2] == (0, "no corrections\n")
    assert rows("FROM stories ORDER BY ALL") == rows("FROM written_stories ORDER BY ALL")


def test_corrected_terms_recompute_their_own_album_alone(library, tiny):
    ((term,),) = rows("SELECT mode(term) FROM terms WHERE album = 'beach'")
    said = photale.edit("beach", profile=tiny).text.lower()
    words = {
        term,
        *sorted(set(re.findall(r"[a-z]{4,}", said)) - {term}, key=lambda w: (len(w), w))[:2],
    }
    assert len(words) > 1
    plural = f"{term}s".replace("mans", "men").replace("chs", "ches").replace("childs", "children")
    photale.edit("beach", ban=[plural, *words - {term}], **LATER)
    photale.edit("beach", add=["Kites", "swim_VERB"], photo="2.jpg", **LATER)
    photale.edit("beach", occasion="Mia's birthday", **LATER)

    assert run_stages(profile=tiny, stages=WORDS) == dict.fromkeys(WORDS, 1)
    story = photale.edit("beach", profile=tiny)
    assert not words & set(re.findall("[a-z]+", story.text.lower()))
    assert story.title.startswith("Mia's birthday")
    terms = rows("SELECT position, term, kind FROM terms WHERE album = 'beach' ORDER BY 1, slot")
    assert terms[0] == (0, "mia's birthday", "noun")
    assert {(1, "kite", "noun"), (1, "swim", "verb")} < set(terms)
    assert not words & {term for _, term, _ in terms}
    bridged = rows("SELECT unnest(bridge) FROM rankings WHERE album = 'beach'")
    assert not words & {word for (word,) in bridged}


@pytest.mark.parametrize(
    ("word", "barred", "allowed"),
    [
        ("children", {"child", "children"}, "kid"),
        ("run", {"ran", "running", "runs"}, "runner"),
        ("building", {"buildings"}, "build"),
        ("ice cream", {"ice cream", "ice creams"}, "cream"),
        ("selfie", {"selfies"}, "self"),
    ],
)
def test_a_ban_covers_every_form_of_its_word(word, barred, allowed):
    assert barred <= set(_forms(word)) and allowed not in _forms(word)


def test_a_swap_is_told_at_once_and_the_page_follows(library, tiny, cli):
    before, index = told("park"), photale.book(profile=tiny)
    spare = next(
        name for name in sorted(p.name for p in (library / "park").iterdir()) if name not in before
    )
    code, _, _ = cli("edit", "park", "--swap", before[1], spare, "--drop", 1, "--profile", tiny)

    assert code == 0 and told("park") == [spare, *before[2:]]
    assert rows("SELECT arg_max(computed, started_at) FROM runs WHERE stage = 'generate'") == [(1,)]
    ((album_id, photo_id),) = rows(
        "SELECT album_id, photo_id FROM albums WHERE reason = 'swapped in by you'"
    )
    assert photo_id in index.with_name(f"{album_id}.html").read_text()


def test_corrections_follow_their_photos_to_another_profile_and_show_once_lost(
    library, tiny, tmp_path, cli
):
    photale.edit("beach", title="Ours", sentences={"1.jpg": "One.", "2.jpg": "Two."}, **LATER)
    (library / "beach" / "2.jpg").unlink()
    (library / "beach" / "1.jpg").rename(library / "beach" / "0.jpg")
    other = tmp_path / "other.toml"
    other.write_text(re.sub(r'= "', f'= "{Path(tiny).parent}/', Path(tiny).read_text()))
    run_stages(library / "beach", profile=str(other))

    ((title, text),) = rows("SELECT title, text FROM stories WHERE profile = 'other'")
    assert title == "Ours" and text.startswith("One.") and "Two." not in text
    _, out, _ = cli("status", "--profile", other)
    assert "photo is gone" in out and "Two." in out and "One." not in out


def test_a_title_follows_its_photos_into_a_new_album_but_not_one_shared_photo(library, tiny):
    photale.edit("beach", title="Ours", **LATER)
    shutil.move(library / "beach", library / "elsewhere")
    shutil.copytree(library / "park", library / "beach", ignore=shutil.ignore_patterns("7.jpg"))
    run_stages(library / "beach", profile=tiny, stages=["scan", "extract", "select"])
    assert rows("FROM album_corrections") == []
    assert [each.lost for each in photale.corrections(profile=tiny)] == [True]

    run_stages(library / "elsewhere", profile=tiny, stages=["scan", "extract", "select"])
    assert rows("SELECT album, value FROM album_corrections") == [("elsewhere", "Ours")]


def test_a_bad_correction_is_refused_whole(library, cli):
    for arguments, code, message in [
        (["--sentence", 9, "Late."], 1, "no sentence 9"),
        (["--sentence", 1, " "], 2, "must have 1 to"),
        (["--sentence", 1, "a\x1b[2J"], 2, "not text"),
        (["--ban", "dog,cat"], 2, "not a word"),
        (["--ban", "the"], 2, "sentences need it"),
        (["--swap", "1.jpg", "2.jpg"], 1, "already in the story"),
        (["--swap", "1.jpg", "9.jpg"], 1, "no photo '9.jpg'"),
        (["--drop", "1.jpg", "--drop", "2.jpg", "--drop", "3.jpg"], 1, "needs a photo"),
        (["--undo", 1], 2, "alone"),
    ]:
        result, _, err = cli("edit", "beach", "--title", "Ours", *arguments, "--profile", "tiny")
        assert result == code and message in err, err
    assert photale.corrections(profile="tiny") == []


def test_corrections_outlive_every_parquet_part(library, store, tiny):
    photale.edit("beach", title="Ours", sentences={1: "One."}, profile=tiny)
    shutil.rmtree(store / "parts")
    run_stages(library / "beach", profile=tiny)
    assert rows("SELECT title, text[:4] FROM stories") == [("Ours", "One.")]
