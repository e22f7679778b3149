"""What the commands print can be read by people and by programs."""

import json
import os
import subprocess
import sys

import pytest

from photale.storage.store import Store


@pytest.fixture(autouse=True)
def empty_store(store):
    with Store(store).lock():
        pass


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        ("TIMESTAMP '2020-01-03 10:00' - TIMESTAMP '2020-01-01'", "2 days, 10:00:00"),
        ("-INTERVAL 90 MINUTE", "-1:30:00"),
        ("INTERVAL 3 MONTH", "3 months, 0:00:00"),
    ],
)
def test_the_time_between_two_photos_reads_as_a_time(cli, interval, text):
    assert cli("sql", f"SELECT {interval} AS gap")[1] == f"gap\n{text}\n"
    assert json.loads(cli("sql", f"SELECT {interval} AS gap", "--json")[1]) == [{"gap": text}]


def test_json_has_no_nan_at_any_depth(cli):
    _, out, _ = cli("sql", "SELECT {'scores': [1, 'nan'::DOUBLE]} AS a", "--json")
    assert json.loads(out) == [{"a": {"scores": [1, None]}}]


def test_a_date_that_cannot_be_printed_gets_one_line(cli):
    code, out, err = cli("sql", "SELECT 'infinity'::TIMESTAMP")
    assert (code, out, err.count("\n")) == (1, "", 1) and "VARCHAR" in err


def test_output_is_utf_8_whatever_the_locale():
    command = [sys.executable, "-m", "photale", "sql", "SELECT 'Łódź' AS place", "--json"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert json.loads(out) == [{"place": "Łódź"}]
