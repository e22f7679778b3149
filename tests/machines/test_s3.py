"""The store and the photos on a real S3 server."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fault_trials import check_rows, results
from filelock import Timeout
from photos import make_album, make_photo
from stages import run_stages

import photale
from photale.storage import compaction, lease, s3
from photale.storage.files import names_in, write_file
from photale.storage.store import Store

PLACES = ("run_id", "album_id", "path", "event", "file")


def upload(folder, target):
    for file in (file for file in folder.rglob("*") if file.is_file()):
        write_file(target / file.relative_to(folder), file.read_bytes())
    return target


def test_a_bucket_gives_what_a_disk_gives(bucket, tmp_path, store, tiny, cli, monkeypatch):
    library = make_album(tmp_path / "photos" / "beach", [1, 2]).parent
    make_album(library / "park", [3, 4])
    make_photo(library / "park" / "été #1 *?%20.jpg", 5)
    sidecar = {"photoTakenTime": {"timestamp": "1600000000"}}
    (library / "beach" / "1.jpg.json").write_text(json.dumps(sidecar))
    (library / "beach" / "empty.jpg").touch()
    photos, remote = upload(library, bucket / "photos"), str(bucket / "store")
    (tmp_path / "graph.tsv").write_text("dog\tchases\tball\nman\trides\tbike\n")
    for target in (store, remote):
        photale.graph_add("triples", tmp_path / "graph.tsv", store=target)
    run_stages(library, profile=tiny)

    code, out, err = cli("tell", photos, "--store", remote, "--profile", tiny)
    assert code == 0 and f"skipped {photos}/beach/empty.jpg: the file is empty" in err
    assert f"storybook: {remote}/book/tiny/index.html" in out
    assert len(names_in(bucket / "store/book/tiny/photos")) == 5 + 2
    monkeypatch.setattr(s3, "SMALL", 4000)  # Larger parts are read in ranges.
    assert results(remote, PLACES) == results(store, PLACES)
    assert photale.graph_paths("dog", "ball", store=remote) == photale.graph_paths("dog", "ball")

    # Once in a while a newly uploaded object is scanned a second time, which changes nothing.
    again = run_stages(photos, profile=tiny, store=remote)
    assert not any(count for stage, count in again.items() if stage != "scan")
    assert not any(run_stages(photos, profile=tiny, store=remote).values())
    photale.export("park", output=tmp_path / "park.md", store=remote, profile=tiny)
    assert len(list(tmp_path.glob("park-photos/*.jpg"))) == 3

    photale.forget(str(photos / "beach"), store=remote, profile=tiny)
    assert photale.sql("FROM stories", store=remote)["album"].to_pylist() == ["park"]
    assert len(names_in(bucket / "store/book/tiny/photos")) == 3 + 1
    check_rows(remote)


def test_a_manifest_in_a_bucket_names_photos_beside_it_or_by_url(bucket, tmp_path, tiny):
    photos = upload(make_album(tmp_path / "photos", [1, 2]), bucket / "photos")
    rows = f"album,path\nwalk,../photos/2.jpg\nwalk,{photos}/1.jpg\n"
    write_file(listed := bucket / "lists" / "albums.csv", rows.encode())
    run_stages(listed, profile=tiny, stages=["scan"])
    found = photale.sql("SELECT path FROM event_photos ORDER BY given_position")
    assert found["path"].to_pylist() == [f"{photos}/2.jpg", f"{photos}/1.jpg"]


def test_a_replaced_part_has_its_grace_and_a_damaged_one_is_named(bucket, capfd):
    store = Store(bucket)
    with store.lock():
        (part,) = store.manifest().parts["votes"]
    written = (bucket / part).stat().st_mtime
    write_file(bucket / part, b"damaged")
    time.sleep(1)
    with store.lock():
        assert f"{part} is damaged" in capfd.readouterr().err
        assert (bucket / part).stat().st_mtime > written
        assert compaction.sweep(bucket, store.manifest()) == 0
    assert photale.compact(now=True, store=bucket).freed_bytes and not (bucket / part).exists()


def test_of_many_claimants_one_gets_the_lease(bucket):
    start = threading.Barrier(8)

    def claim(_):
        start.wait()
        try:
            (mine := lease.Lease(bucket / "lock")).acquire(blocking=False)
        except Timeout:
            return start.wait() * 0
        start.wait()
        mine.release()
        return 1

    with ThreadPoolExecutor(8) as pool:
        # The first round makes the object, and the others replace it.
        assert [sum(pool.map(claim, range(8))) for _ in range(3)] == [1, 1, 1]


def test_a_writer_waits_for_a_live_holder_past_the_term(bucket, monkeypatch, capfd):
    monkeypatch.setattr(lease, "TERM", 3)
    monkeypatch.setattr(lease, "RENEWAL", 0.2)

    def write():
        with Store(bucket).lock():
            return True

    (holder := lease.Lease(bucket / "lock")).acquire()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(write)
        time.sleep(5)
        made = Store(bucket).exists()
        holder.release()
        assert waiting.result() and not made
    assert "waiting for another writer" in capfd.readouterr().err


def test_a_silent_holder_loses_the_lease_and_cannot_commit(bucket, monkeypatch):
    monkeypatch.setattr(lease, "TERM", 1)
    monkeypatch.setattr(lease, "RENEWAL", 1000)
    store, heir = Store(bucket), lease.Lease(bucket / "lock")
    with pytest.raises(photale.PhotaleError, match="took over"), store.commit() as manifest:
        manifest.profiles["late"] = "default"
        heir.acquire()
    heir.write(bucket / "still-mine", b"")
    heir.release()
    assert store.manifest().profiles == {}


def test_bad_places_get_one_line(bucket, tmp_path, cli, tiny):
    album = make_album(tmp_path / "album", [1])
    upload(album, bucket / "photos")
    for arguments, message in [
        (["sql", "FROM stories", "--store", bucket / "none"], "no store at s3://photale/"),
        (["sql", "FROM stories", "--store", "s3://"], "names no bucket"),
        (["tell", bucket / "none", "--profile", tiny], "no such file or folder: s3://photale/"),
        (["tell", album, "--store", bucket, "--profile", tiny], "a store needs its own folder"),
    ]:
        code, _, err = cli(*arguments)
        assert code and err.count("\n") == 1 and message in err
    assert names_in(bucket) == {"photos"}
