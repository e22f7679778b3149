import gzip
import json
import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from photos import make_album
from stages import run_stages
from told import rows

import photale
from photale.errors import PhotaleError
from photale.library.album_files import read_albums
from photale.library.names import on_disk
from photale.library.sources import name_sources
from photale.storage.store import Store
from photale.tasks import waves
from photale.tasks.jobs import open_job

NAME = "regexp_extract(path, '[^/]*$')"
ALBUMS = f"SELECT album, list({NAME} ORDER BY position) FROM picks GROUP BY 1 ORDER BY 1"


@pytest.fixture
def select(tiny):
    def run(*paths, stages=("scan", "extract", "select")):
        return run_stages(*paths, profile=tiny, stages=stages)

    return run


@pytest.fixture
def roll(tmp_path, outing):
    """Three outings. The second runs over from one of the camera's folders into the next."""
    roll = tmp_path / "DCIM"
    outing(roll / "100APPLE", 10, "2021-05-01 10:00")
    outing(roll / "100APPLE", 20, "2021-06-01 10:00", 2)
    outing(roll / "101APPLE", 22, "2021-06-01 10:20", 3)
    outing(roll / "101APPLE", 30, "2021-07-01 10:00")
    return roll


def test_a_new_photo_changes_only_its_own_event(roll, shoot, select):
    select(roll)
    before = rows("SELECT DISTINCT album_id FROM picks ORDER BY started_at")
    assert [len(photos) for _, photos in rows(ALBUMS)] == [5, 5, 5]

    shoot(roll / "101APPLE" / "early.jpg", 1, datetime(2021, 6, 1, 9, 50))
    assert select(roll) == {"scan": 1, "extract": 1, "select": 1}
    assert rows("SELECT DISTINCT album_id FROM picks ORDER BY started_at") == before
    assert rows(ALBUMS)[1] == ("2021-06-01 09.50", ["early.jpg", *(f"2{n}.jpg" for n in range(5))])


def test_folders_that_their_owner_numbered_are_not_a_cameras(tmp_path, select):
    make_album(tmp_path / "trips" / "001_ROME", [1, 2])
    make_album(tmp_path / "trips" / "002_OSLO", [3, 4])
    select(tmp_path / "trips")
    assert [album for album, _ in rows(ALBUMS)] == ["001_ROME", "002_OSLO"]


def test_a_rescan_opens_no_photo(roll, select, monkeypatch):
    (roll / "100APPLE" / "10.jpg").rename(roll / "100APPLE" / "no suffix")
    assert select(roll)["scan"] == 15
    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.append(p) or real(p, *a, **k))
    assert not any(select(roll).values())
    assert opened and not [path for path in opened if roll in path.parents]


def test_albums_says_why_each_photo_was_left_out(tmp_path, shoot, outing, select):
    folder, noon = tmp_path / "Fair", datetime(2021, 6, 5, 12)
    first, *_ = outing(folder, 10, "2021-06-05 09:00", 14)
    shutil.copy(first, folder / "copy.jpg")
    shoot(folder / "burst 1.jpg", 1, noon, blur=2)
    shoot(folder / "burst 2.jpg", 1, noon + timedelta(seconds=1), shift=4)
    shoot(folder / "again.jpg", 11, noon + timedelta(minutes=5), blur=1)
    shoot(folder / "shaken.jpg", 2, noon + timedelta(minutes=9), blur=9)
    shoot(folder / "Screenshot 1.png", 3)
    shoot(folder / "IMG_1.PNG", 4, noon, UserComment=b"ASCII\0\0\0Screenshot")
    select(folder)

    reasons = dict(rows(f"SELECT {NAME}, reason FROM albums"))
    assert len(reasons) == 21 and list(reasons.values()).count("picked") == 6
    assert {n: r for n, r in reasons.items() if r not in ("picked", "others tell this part")} == {
        "copy.jpg": "a copy of another photo",
        "burst 1.jpg": "part of a burst",
        "again.jpg": "a near-duplicate",
        "shaken.jpg": "blurred",
        "Screenshot 1.png": "a screenshot",
        "IMG_1.PNG": "a screenshot",
    }
    assert rows("SELECT count(*) FROM features") == [(18,)]


def test_clutter_is_counted_and_odd_names_do_no_harm(tmp_path, shoot, select, capfd):
    folder = tmp_path / os.fsdecode(b"caf\xe9 [1]")
    names = ["a'\"; --.JPG", "b 🎉 *?.jpeg", os.fsdecode(b"c\xff.Png"), "d.heic", "e.dat"]
    for seed, name in enumerate(names):
        shoot(folder / "new.jpg", seed).rename(folder / name)
    for name in ("d.MOV", "film.mp4", "a.CR2", "._d.heic", "notes.txt"):
        (folder / name).write_bytes(b"II*\0" if name == "a.CR2" else b"words")
    for hidden in ("@eaDir", ".thumbnails"):
        shoot(folder / hidden / "small.jpg", 9)
    (folder / "loop").symlink_to(tmp_path)
    (folder / "self").symlink_to("self")
    os.mkfifo(folder / "pipe.jpg")
    with Store().lock():
        shoot(Store().root / "book" / "thumbnail.jpg", 9)
    select(tmp_path)

    paths = [on_disk(path) for (path,) in rows("SELECT path FROM picks ORDER BY position")]
    assert paths == [folder / name for name in names]
    (line,) = [line for line in capfd.readouterr().err.splitlines() if "passed over" in line]
    assert set(line.removeprefix("passed over ").split(", ")) == {
        "2 thumbnail and system folders",
        "2 other files",
        "1 link back into the library",
        "1 Live Photo video",
        "1 video",
        "1 RAW file",
        "1 hidden file",
        "1 Photale store",
    }


def test_a_deleted_photo_goes_but_what_is_out_of_reach_stays(tmp_path, select, monkeypatch):
    root = tmp_path / "library"
    for number, name in enumerate(["open", "locked"]):
        make_album(root / name, [2 * number, 2 * number + 1])
    (root / "linked").symlink_to(make_album(tmp_path / "drive", [5, 6]))
    select(root)
    expected = [("linked", ["1.jpg", "2.jpg"]), ("locked", ["1.jpg", "2.jpg"]), ("open", ["2.jpg"])]

    def scandir(path, real=os.scandir):  # Permissions would not stop a test that runs as root.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    (root / "open" / "1.jpg").unlink()
    shutil.rmtree(tmp_path / "drive")
    select(root)
    assert rows(ALBUMS) == expected

    root.rename(tmp_path / "unplugged")
    root.mkdir()
    with pytest.raises(PhotaleError, match="no photos"):
        select(root)
    select()
    assert rows(ALBUMS) == expected


def test_a_title_has_the_place_and_dates_and_redating_writes_nothing(tmp_path, shoot, tiny):
    for seed, name in enumerate(["walk/a.jpg", "walk/b.jpg", "undated/a.jpg"]):
        shoot(tmp_path / "in" / name, seed)

    def date(name, *day):
        seconds = int((datetime(*day, 12) - datetime(1970, 1, 1)).total_seconds())
        place = {"latitude": 43.467, "longitude": 11.885}
        record = {"photoTakenTime": {"timestamp": str(seconds)}, "geoData": place}
        (tmp_path / "in" / "walk" / f"{name}.json").write_text(json.dumps(record))

    date("a.jpg", 2008, 10, 22)
    run_stages(tmp_path / "in", profile=tiny)
    (undated,), (walk,) = rows("SELECT title FROM stories ORDER BY album")
    assert "—" not in undated and walk.endswith(" — Arezzo, 22 October 2008")

    date("b.jpg", 2008, 10, 24)
    assert run_stages(tmp_path / "in", profile=tiny)["generate"] == 0
    assert rows("SELECT title FROM stories WHERE album = 'walk'") == [
        (walk.replace("22", "22\N{EN DASH}24"),)
    ]


@pytest.mark.parametrize("given", ["p/1.jpg", "albums.csv"])
def test_a_photo_that_is_named_or_listed_has_its_takeout_date(tmp_path, select, given):
    make_album(tmp_path / "p", [1])
    (tmp_path / "p" / "1.jpg.json").write_text('{"photoTakenTime": {"timestamp": "1625400000"}}')
    (tmp_path / "albums.csv").write_text("album,path\ntrip,p/1.jpg\n")
    select(tmp_path / given, stages=["scan"])
    assert rows("SELECT taken_at, dated_by FROM photos") == [(datetime(2021, 7, 4, 12), "takeout")]


def test_the_walk_is_one_album_in_arezzo(public_data, select):
    select(public_data / "camera" / "walk")
    query = (
        "SELECT album, place, date_range(started_at, ended_at), count(*) FROM picks GROUP BY ALL"
    )
    assert rows(query) == [("walk", "Arezzo", "22 October 2008", 9)]


def test_a_manifest_gives_albums_and_their_order(tmp_path, select):
    make_album(tmp_path / "p", [1, 2, 3])
    lines = [
        "Album;File;Order",
        "a/b;p\\1.jpg;10",
        "a/b;p/3.jpg;9",
        "",
        "Été;p/2.jpg;",
        "Été;p/1.jpg;",
    ]
    (tmp_path / "albums.csv").write_text("\r\n".join(lines), "utf-8-sig")
    select(tmp_path / "albums.csv")
    assert rows(ALBUMS) == [("a/b", ["3.jpg", "1.jpg"]), ("Été", ["2.jpg", "1.jpg"])]

    (tmp_path / "p" / "1.jpg").unlink()
    select(tmp_path / "albums.csv")
    assert rows(ALBUMS) == [("a/b", ["3.jpg"]), ("Été", ["2.jpg"])]
    assert rows(f"SELECT DISTINCT {NAME} FROM failures") == [("1.jpg",)]


@pytest.mark.parametrize(
    ("album", "encoding"), [("A→B", "utf-8"), ("A→B", "utf-16"), ("Été", "cp1252")]
)
def test_a_manifest_is_read_in_the_encoding_that_it_was_saved_in(tmp_path, album, encoding):
    (tmp_path / "a.csv").write_text(f"album,path\n{album},{album}/1.jpg\n", encoding)
    assert read_albums(tmp_path / "a.csv") == [(album, album, [tmp_path / album / "1.jpg"])]


def test_a_file_of_terms_may_be_gzipped(tmp_path):
    (path := tmp_path / "terms.json.gz").write_bytes(gzip.compress(b'{"trip": [["dogs"]]}'))
    assert list(name_sources([path])) == [f"terms:{path}"]


@pytest.mark.parametrize(
    "document",
    [
        {"7": ["p/2.jpg", "p/1.jpg"]},
        [{"album": 7, "photos": ["p/2.jpg", "p/1.jpg"]}],
        [{"album": "7", "path": f"p/{n}.jpg", "position": 2 - n} for n in (1, 2)],
        {
            "annotations": [
                [
                    {
                        "album_id": "1",
                        "story_id": story,
                        "photo_flickr_id": id,
                        "worker_arranged_photo_order": at,
                    }
                ]
                for story, id, at in [("7", "1", 1), ("7", "2", 0), ("8", "not here", 0)]
            ]
        },
    ],
)
def test_json_manifests_and_vists_own_json_are_read(tmp_path, document):
    folder = make_album(tmp_path / "p", [1, 2])
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(document).encode()))
    (album,) = read_albums(tmp_path / "a.json.gz")
    assert (album.name, album.photos) == ("7", [folder / "2.jpg", folder / "1.jpg"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "x,y\n1,2", "header with the columns album and path"),
        ("a.csv", "album,path\ntrip,", "line 2 needs both"),
        ("a.csv", "album,path,order\ntrip,a.jpg,first", "'first' is not a number"),
        ("a.csv", "album,path\ntrip,gone.jpg", "none of the photos .*gone.jpg"),
        ("a.json", "[1]", "expected"),
        ("a.json", '{"annotations": [1]}', "VIST"),
    ],
)
def test_a_bad_manifest_gets_one_clear_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(PhotaleError, match=message):
        name_sources([tmp_path / name])


@pytest.fixture
def small_waves(monkeypatch):
    monkeypatch.setattr(waves, "SMALL_JOB", 5)
    monkeypatch.setattr(waves, "FIRST_WAVE", 5)


def test_a_large_job_tells_the_newest_first_and_ends_with_all(roll, small_waves, tiny, capfd):
    assert len(photale.tell(roll, profile=tiny)) == 3
    order = """
        SELECT month(started_at) FROM stories JOIN heads ON item = album_id
        WHERE stage = 'generate' ORDER BY commit, started_at
    """
    assert rows(order) == [(7,), (5,), (6,)]
    assert "5 of 15 photos done, about" in capfd.readouterr().err
    assert len(waves.plan_waves(open_job(Store(), tiny, roots=[str(roll)]))) == 1


def test_an_album_that_moves_goes_in_the_first_wave(roll, outing, small_waves, select, tiny):
    select(roll)
    outing(roll / "101APPLE", 40, "2021-05-01 09:50", 1)
    for month in (8, 9):
        outing(roll / "101APPLE", 10 * month, f"2021-0{month}-01 10:00")
    select(roll, stages=["scan"])
    first, last = waves.plan_waves(open_job(Store(), tiny, roots=[str(roll)]))
    assert [root[-19:-9] for root in first.roots] == ["2021-05-01", "2021-09-01"]
    assert (last.roots, last.photos) == ([str(roll)], 5)
