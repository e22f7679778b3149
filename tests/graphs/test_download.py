import random

import pytest

from photale.errors import PhotaleError
from photale.graphs.download import downloaded

CONTENT = random.Random(0).randbytes(10_000)


@pytest.fixture
def fetch(publisher, tmp_path):
    publisher.files["/graph"] = CONTENT

    def fetch(url=f"{publisher.url}/graph"):
        with downloaded(url, tmp_path) as path:
            return path.read_bytes()

    return fetch


def test_cuts_and_errors_are_survived_without_fetching_a_byte_twice(publisher, fetch, tmp_path):
    publisher.faults = [503, *[("cut", 1000), 500, 429] * 4]
    assert fetch() == CONTENT
    assert publisher.starts == [0, 1000, 2000, 3000, 4000]
    assert not any(file.stat().st_size for file in tmp_path.iterdir())


def test_the_next_run_resumes_a_download_that_gave_up(publisher, fetch):
    publisher.faults = [("cut", 4000), 503, 503, 503]
    with pytest.raises(PhotaleError, match=r"HTTP 503.*run again to resume"):
        fetch()
    assert fetch() == CONTENT
    assert publisher.starts == [0, 4000]


def test_a_file_that_changed_meanwhile_is_not_spliced(publisher, fetch):
    publisher.faults = [("cut", 4000), 503, 503, 503]
    with pytest.raises(PhotaleError):
        fetch()
    publisher.files["/graph"] = CONTENT[::-1]
    assert fetch() == CONTENT[::-1]


def test_a_server_without_ranges_is_asked_again_but_not_forever(publisher, fetch):
    publisher.ranges = False
    publisher.faults = [("cut", 4000)] * 6
    with pytest.raises(PhotaleError, match="connection broke"):
        fetch()
    assert fetch() == CONTENT


def test_an_interrupted_import_does_not_cost_the_download(publisher, fetch, tmp_path):
    with pytest.raises(KeyboardInterrupt), downloaded(f"{publisher.url}/graph", tmp_path):
        raise KeyboardInterrupt
    assert fetch() == CONTENT
    assert publisher.starts == [0, len(CONTENT)]


def test_a_refusal_is_final_and_shows_no_password(publisher, fetch):
    publisher.faults = [403]
    with pytest.raises(PhotaleError) as error:
        fetch(publisher.url.replace("//", "//me:secret@") + "/graph?token=secret")
    assert str(error.value) == f"cannot download {publisher.url}/graph: HTTP 403 Forbidden"
