"""A stage that is known to be up to date lists no items, and is never wrongly known to be."""

import pytest
from photos import make_album, make_photo
from stages import run_stages

import photale
from photale.tasks import STAGES, extract, runner, status
from photale.tasks.stage import Failure


@pytest.fixture
def album(tmp_path, tiny):
    folder = make_album(tmp_path / "beach", [1, 2])
    (folder / "ruined.jpg").write_bytes(b"no photo")
    run_stages(folder, profile=tiny)
    return folder


def test_a_settled_store_is_not_surveyed_and_has_the_same_status(album, tiny, monkeypatch):
    surveyed, survey = [], runner.survey
    for module in (runner, status):
        monkeypatch.setattr(module, "survey", lambda *a: surveyed.append(a[1].name) or survey(*a))
    assert not any(run_stages(album, profile=tiny).values())
    quick = photale.status(profile=tiny)
    assert surveyed == ["scan"] and quick.stages[0].failed == 1

    monkeypatch.setattr(status.Basis, "is_settled", lambda *_: False)
    assert photale.status(profile=tiny) == quick
    assert surveyed == ["scan", *STAGES]


def test_work_left_under_another_root_or_by_a_passing_fault_is_found(
    album, tiny, tmp_path, monkeypatch
):
    other, stages = make_album(tmp_path / "park", [3]), ["scan", "extract"]
    run_stages(other, profile=tiny, stages=["scan"])
    assert run_stages(album, profile=tiny, stages=stages)["extract"] == 0
    assert run_stages(other, profile=tiny, stages=stages)["extract"] == 1

    make_photo(other / "2.jpg", 4)
    with monkeypatch.context() as patch:
        patch.setattr(extract, "read_photo", lambda item, *_: Failure(item, "busy", passing=True))
        run_stages(other, profile=tiny, stages=stages)
    assert run_stages(other, profile=tiny, stages=stages)["extract"] == 1
    assert photale.sql("FROM failures WHERE passing").num_rows == 0
