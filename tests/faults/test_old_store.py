import shutil
from pathlib import Path

from fault_trials import TITLE, check_rows, results

import photale

FIXTURE = Path(__file__).parents[1] / "fixtures" / "store_v1"


def contents(store):
    return {file: file.read_bytes() for file in store.rglob("*") if file.is_file()}


def test_a_version_1_store_is_read_untouched_and_can_be_written(store, capfd):
    shutil.copytree(FIXTURE, store)
    before, told = contents(store), results(store)
    titles = photale.sql("SELECT title FROM stories ORDER BY album")["title"].to_pylist()
    assert len(titles) == 2 and titles[0] == TITLE and len(told["photos"]) == 5
    assert photale.sql("FROM failures")["path"][0].as_py().endswith("empty.jpg")
    assert contents(store) == before

    photale.compact(now=True)
    check_rows(store)
    assert results(store) == told and capfd.readouterr().err == ""
