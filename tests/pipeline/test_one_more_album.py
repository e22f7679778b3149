"""Adding an album costs little, and gives what telling everything at once would."""

import shutil

import pytest
from photos import make_album, make_photo
from stages import run_stages

import photale
from photale.api.stories import read_stories
from photale.storage import corrections
from photale.storage.store import Store
from photale.storage.views import focus
from photale.tasks import STAGES, scan


@pytest.fixture
def beach(tmp_path, tiny):
    run_stages(folder := make_album(tmp_path / "beach", [1, 2]), profile=tiny)
    return folder


def test_one_more_album_is_a_commit_for_each_stage_and_the_same_story(beach, tiny, tmp_path):
    park, before = make_album(tmp_path / "park", [3, 4]), Store().manifest().commit
    run_stages(park, profile=tiny)
    manifest = Store().manifest()
    assert manifest.commit - before == 1 + len(STAGES)
    assert len(manifest.parts["ledger"]) == len(manifest.parts["runs"]) == 1
    assert len(photale.sql("FROM runs")) == 2 * len(STAGES)

    run_stages(beach, park, profile=tiny, store=(together := tmp_path / "together"))
    both = read_stories(Store(together), "tiny", [str(tmp_path)])
    assert [story.album for story in both] == ["beach", "park"]
    assert read_stories(Store(), "tiny", [str(tmp_path)]) == both
    assert read_stories(Store(), "tiny", [str(park)]) == both[1:]


def test_only_a_folder_that_has_changed_has_its_events_formed(beach, tiny, tmp_path, monkeypatch):
    formed, form = [], scan.form_events
    monkeypatch.setattr(scan, "form_events", lambda *a: formed.append(a[0]) or form(*a))
    stages, park = ["scan", "extract", "select"], make_album(tmp_path / "park", [3])
    run_stages(park, profile=tiny, stages=stages)
    make_photo(beach / "2.jpg", 5)
    assert run_stages(beach, profile=tiny, stages=stages)["extract"] == 1
    assert formed == [str(park), str(beach)]


def test_a_focus_on_one_album_gives_it_no_other_albums_corrections(beach, tiny, tmp_path):
    run_stages(shutil.copytree(beach, tmp_path / "copy"), profile=tiny)
    picks = photale.sql("FROM picks WHERE album = 'beach'").to_pydict()
    about = {"album_id": picks["album_id"][0], "album_photos": picks["photo_id"]}
    with Store().commit() as manifest:
        corrections.record(manifest, [corrections.Correction("title", "Mine", **about)])

    for album in ("beach", "copy"):
        with Store().connect("tiny") as db:
            focus(db, "album = ?", album)
            assert db.sql("SELECT album, title = 'Mine' FROM stories").fetchall() == [
                (album, album == "beach")
            ]
    assert len(photale.sql("FROM stories")) == 2
