"""The short form of benchmarks/faults.py, and what else a store must survive."""

import json
import os
import signal
import threading
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from fault_trials import TITLE, Trials, check_rows, cut_short, flip_a_bit, results
from photos import make_album
from stages import run_stages

import photale
from photale.storage import compaction
from photale.storage.store import Store
from photale.tasks import scan


@pytest.fixture(scope="module")
def trials(tmp_path_factory, tiny):
    return Trials(tmp_path_factory.mktemp("faults"), tiny)


def largest_part(store, table):
    return max(
        Store(store).manifest().parts[table], key=lambda p: pq.read_metadata(store / p).num_rows
    )


def files(store):
    return {file.relative_to(store).as_posix() for file in store.glob("parts/*/*")}


@pytest.mark.parametrize("at_write", [11, 44, 83])
def test_after_kill_9_the_next_run_finishes_the_job(trials, at_write):
    assert trials.strike(signal.SIGKILL, at_write).exitcode == -signal.SIGKILL


def test_a_run_killed_while_making_the_store_does_not_block_the_next(trials, store):
    trials.start(store, signal.SIGKILL, at_write=5).join()
    assert files(store) and not Store(store).exists()
    with Store(store).lock():
        assert len(photale.sql("FROM stories")) == 0


def test_a_full_disk_is_one_line_and_the_next_run_finishes_the_job(trials):
    run = trials.strike("full", at_write=57)
    (line,) = run.log.read_text().splitlines()
    assert run.exitcode == 1 and "No space left on device" in line


def test_writers_wait_their_turn_and_a_reader_sees_only_whole_results(trials):
    assert trials.crowd() > 0


def test_ctrl_c_stops_a_query(store):
    with Store(store).lock(), pytest.raises(KeyboardInterrupt):
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        photale.sql("SELECT sum(hash(range)) FROM range(1e11::BIGINT)")


@pytest.mark.parametrize(("table", "damage"), [("ledger", Path.unlink), ("sentences", flip_a_bit)])
def test_a_lost_part_is_named_and_computed_again(trials, table, damage):
    trials.lose(largest_part(trials.after, table), damage)


def test_a_reader_names_a_damaged_part(trials, cli):
    store = trials.copy(trials.after)
    cut_short(store / (part := largest_part(store, "ledger")))
    for command in (["status", "--profile", trials.profile], ["sql", "FROM stories"]):
        code, _, err = cli(*command, "--store", store)
        assert (code, err.count("\n")) == (1, 1) and f"{part} is damaged" in err


@pytest.mark.parametrize("damage", [Path.unlink, cut_short])
def test_corrections_survive_the_loss_of_the_manifest(trials, damage, cli):
    store = trials.copy(trials.after)
    damage(store / "manifest.json")
    assert TITLE in cli("sql", "FROM stories", "--store", store)[1]
    assert "manifest.json is missing or damaged" in cli("compact", "--store", store)[2]
    assert TITLE in json.dumps(json.loads((store / "manifest.json").read_text())["corrections"])


def test_a_photo_that_fails_once_is_read_at_the_second_try(tmp_path, tiny, monkeypatch):
    faults, open_image = [OSError("the network drive blinked")], scan.open_image

    def flaky(path):
        if faults:
            raise faults.pop()
        return open_image(path)

    monkeypatch.setattr(scan, "open_image", flaky)
    run_stages(make_album(tmp_path / "album", [1, 2]), profile=tiny, stages=["scan"])
    assert not faults and len(photale.sql("FROM photos")) == 2
    assert len(photale.sql("FROM failures")) == 0


def test_compacting_changes_no_answer_and_keeps_history(trials):
    store = trials.copy(trials.after)
    queries = ["FROM history('stories') ORDER BY ALL", "FROM heads ORDER BY ALL", "FROM failures"]
    before = [photale.sql(query, store=store) for query in queries]
    done = photale.compact(now=True, store=store)

    assert done.parts_after < done.parts_before
    assert files(store) == Store(store).manifest().live_parts()
    assert results(store) == trials.expected and len(before[0]) == 4
    assert [photale.sql(query, store=store) for query in queries] == before
    assert len(photale.sql("FROM parts.ledger WHERE superseded", store=store))


def test_a_superseded_result_is_still_reused(trials):
    store = trials.copy(trials.after)
    generate = {"profile": trials.profile, "store": store, "stages": ["generate"]}
    assert run_stages(**generate, settings={"seed": 1}) == {"generate": 3}
    photale.compact(store=store)
    assert run_stages(**generate, settings={"seed": 0}) == {"generate": 0}
    assert results(store) == trials.expected


def test_replaced_and_orphaned_parts_go_only_after_their_grace(trials):
    store = trials.copy(trials.after)

    def age():
        for file in files(store):
            then = (store / file).stat().st_mtime - compaction.GRACE - 1
            os.utime(store / file, (then, then))

    age()
    orphan = Store(store).write_part("stories", photale.sql("FROM parts.stories", store=store))
    with Store(store).connect() as reader:
        photale.compact(store=store)
        assert len(reader.sql("FROM stories").fetchall()) == 3 and orphan in files(store)
    age()
    with Store(store).lock():
        assert files(store) == Store(store).manifest().live_parts()
    check_rows(store)


def test_commits_keep_the_number_of_parts_down(trials, store):
    row = photale.sql("FROM runs LIMIT 1", store=trials.after)
    for _ in range(30):
        with Store(store).commit() as manifest:
            manifest.add({"runs": Store(store).write_part("runs", row)})
        assert len(manifest.parts["runs"]) <= compaction.CROWD
    assert len(photale.sql("FROM runs")) == 30


def test_a_store_that_lacks_a_table_and_a_column_is_read_untouched_and_upgraded_by_a_writer(trials):
    store = trials.copy(trials.after)
    manifest = Store(store).manifest()
    del manifest.parts["votes"], manifest.columns["votes"]
    manifest.columns["stories"].remove("score")
    rows = photale.sql("SELECT * EXCLUDE (score) FROM parts.stories", store=store)
    pq.write_table(rows, store / "parts/stories/old.parquet")
    manifest.parts["stories"] = ["parts/stories/old.parquet"]
    (store / "manifest.json").write_bytes(manifest.serialize())

    query = "SELECT count(*) AS n, count(score) AS scored, (SELECT count(*) FROM votes) AS votes"
    expected, before = [{"n": 3, "scored": 0, "votes": 0}], files(store)
    assert photale.sql(f"{query} FROM stories", store=store).to_pylist() == expected
    assert (files(store), Store(store).manifest()) == (before, manifest)
    with Store(store).lock():
        assert "score" in pq.read_schema(store / largest_part(store, "stories")).names
    assert photale.sql(f"{query} FROM stories", store=store).to_pylist() == expected
