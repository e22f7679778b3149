import shutil

import pyarrow.parquet as pq
from photos import make_photo
from stages import run_stages
from told import rows

import photale

EARLY = ["scan", "extract", "select"]


def on_disk(store):
    """Every name and value in the store, live or not, but for the manifest with its hashes."""
    files = [file for file in store.rglob("*") if file.is_file() and "edges" not in file.parts]
    return " ".join(
        f"{file.relative_to(store)} "
        + str(pq.read_table(file).to_pydict() if file.suffix == ".parquet" else file.read_bytes())
        for file in files
        if not file.name.startswith(("manifest", "views"))
    )


def test_nothing_of_a_forgotten_album_is_left_but_a_photo_that_another_uses(
    library, store, tiny, cli, tmp_path
):
    photos = {file: file.read_bytes() for file in library.rglob("*.jpg")}
    photale.edit("beach", sentences={1: "A secret."}, profile=tiny)
    photale.book(profile=tiny)
    (tmp_path / "peer.json").write_text('{"beach": "A peer wrote this.", "park": "And this."}')
    photale.export_sheet(tmp_path / "peer.json", profiles=[tiny], folder=tmp_path / "sheet")
    # As compaction, or a crash, may leave behind.
    shutil.copy(
        max(store.glob("parts/photos/*"), key=lambda f: f.stat().st_size),
        store / "parts/photos/old.parquet",
    )
    beach = rows("SELECT album_id, photo_id FROM picks WHERE album = 'beach' ORDER BY position")
    ((text,),) = rows("SELECT text FROM written_stories WHERE album = 'beach'")
    park = rows("FROM stories WHERE album = 'park'")
    traces = [beach[0][0], beach[0][1], beach[1][1], "/beach", "ruined", "A secret", text]
    traces.append("peer wrote")
    assert all(trace in on_disk(store) for trace in traces)

    code, out, _ = cli("forget", "beach", "--profile", tiny)

    assert code == 0 and "2 of its photos, and kept 1" in out
    left = on_disk(store)
    manifest = "".join(file.read_text() for file in [*store.glob("*.json"), store / "views.sql"])
    assert [trace for trace in traces if trace in left] == []
    assert "beach" not in manifest and "secret" not in manifest
    assert rows("FROM stories") == park
    assert rows("SELECT DISTINCT album FROM sheet_keys") == [("park",)]
    assert rows("SELECT count(*) FROM features WHERE photo_id = ?", beach[2][1]) == [(1,)]
    assert {file: file.read_bytes() for file in library.rglob("*.jpg")} == photos

    assert not any(run_stages(*library.iterdir(), profile=tiny).values())
    assert "/beach" not in on_disk(store)


def test_moved_photos_stay_forgotten_until_undone_and_a_new_one_is_told(library, tiny):
    mark = photale.forget("beach", profile=tiny).correction
    moved = library / "moved"
    moved.mkdir()
    for name in ("1.jpg", "2.jpg"):
        (library / "beach" / name).rename(moved / name)
    make_photo(library / "beach" / "1.jpg", 99)

    run_stages(moved, library / "beach", profile=tiny, stages=EARLY)
    albums = "SELECT album, count(*) FROM albums WHERE album <> 'park' GROUP BY 1 ORDER BY 1"
    assert rows(albums) == [("beach", 1)]

    photale.undo(mark, profile=tiny)
    run_stages(moved, library / "beach", profile=tiny, stages=EARLY)
    assert rows(albums) == [("beach", 2), ("moved", 2)]


def test_one_event_of_a_camera_roll_is_forgotten_and_the_other_untouched(tmp_path, store, tiny):
    for seed in range(16):
        taken = f"2021:0{3 + 4 * (seed % 2)}:04 12:{seed:02}:00"
        make_photo(
            tmp_path / "DCIM" / f"{'spring' if seed % 2 == 0 else 'summer'}{seed}.jpg", seed, taken
        )
    run_stages(tmp_path / "DCIM", profile=tiny)
    (spring, _), summer = rows("SELECT album_id, text FROM stories ORDER BY started_at")

    photale.forget(spring, profile=tiny)
    assert "spring" not in on_disk(store) and "2021-03" not in on_disk(store)
    computed = run_stages(tmp_path / "DCIM", profile=tiny)
    assert computed["scan"] == 0 and rows("SELECT album_id FROM stories") == [summer[:1]]
