import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest
import requests
from photos import make_album, make_photo


def command(*arguments):
    return [sys.executable, "-m", *map(str, arguments)]


def long_ago(*files):
    for file in files:
        os.utime(file, (1e9, 1e9))


class Api:
    def __init__(self, address, serving):
        self.url, self.serving, self.session = f"{address}/api", serving, requests.Session()
        self.session.trust_env = False  # No proxy.

    def post(self, path, **body):
        response = self.session.post(f"{self.url}/{path}", json=body, timeout=60)
        response.raise_for_status()
        return response.json() if response.content else None

    def await_runs(self, deployment, count):
        """A deployment's first runs, once they have completed."""
        which = {"deployment_id": {"any_": [deployment]}}
        for _ in range(400):
            runs = self.post("flow_runs/filter", flow_runs=which, sort="EXPECTED_START_TIME_ASC")
            states = [run["state_type"] for run in runs]
            assert self.serving.poll() is None and not {"FAILED", "CRASHED"} & set(states), runs
            if states[:count] == ["COMPLETED"] * count:
                return runs[:count]
            time.sleep(1)
        pytest.fail(f"the runs are still {states}")

    def artifacts(self, run):
        found = self.post("artifacts/filter", artifacts={"flow_run_id": {"any_": [run["id"]]}})
        return {artifact["key"]: artifact["data"] for artifact in found}


@pytest.fixture
def serving(tmp_path, tiny, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect-home"))
    monkeypatch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "2")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    long_ago(*make_album(tmp_path / "photos" / "beach", [1, 2]).iterdir())
    schedule = ["--every", "15s", "--timezone", "Europe/Paris", "--port", 0]
    arguments = command("photale", "serve", tmp_path / "photos", *schedule, "--profile", tiny)
    with psutil.Popen(arguments, stdout=subprocess.PIPE, text=True, start_new_session=True) as run:
        yield run
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)


def test_a_schedule_fires_on_a_real_server(serving, tmp_path, store, cli):
    address = serving.stdout.readline().removeprefix("Prefect: ").strip()
    assert address.startswith("http://127.0.0.1:")
    api = Api(address, serving)
    assert "<html" in api.session.get(address).text
    ids = {d["entrypoint"].split(".")[-1]: d["id"] for d in api.post("deployments/filter")}
    assert set(ids) == set("pipeline scan extract select distill enrich rank generate".split())

    (first,) = api.await_runs(ids["pipeline"], 1)
    long_ago(*make_album(tmp_path / "photos" / "park", [3, 4]).iterdir())
    copying = make_photo(tmp_path / "photos" / "park" / "<b>.jpg", 5)
    assert "| beach |" in api.artifacts(first)["photale-stories"]

    # Pausing drops the queue, so that the stage need not wait behind it.
    started = {"state": {"type": {"any_": ["RUNNING", "COMPLETED"]}}}
    while (
        api.post("flow_runs/count", flow_runs=started, flows={"name": {"any_": ["pipeline"]}}) < 2
    ):
        assert serving.poll() is None
        os.utime(copying)
        time.sleep(1)
    api.post(f"deployments/{ids['pipeline']}/pause_deployment")
    environment = os.environ | {"PREFECT_API_URL": api.url}
    subprocess.run(
        command("prefect", "deployment", "run", "rank/photale"), env=environment, check=True
    )
    (alone,) = api.await_runs(ids["rank"], 1)
    assert [row.split()[1] for row in api.artifacts(alone)["photale-stages"].splitlines()[2:]] == [
        "rank"
    ]

    second = api.await_runs(ids["pipeline"], 2)[1]
    report = api.artifacts(second)
    assert first["end_time"] <= second["start_time"]
    assert "| park |" in report["photale-stories"] and "| beach |" not in report["photale-stories"]
    assert r"\<b\>.jpg | may still be being copied" in report["photale-failures"]
    assert "| extract | 2 | 0 | 0 | 0 |" in report["photale-stages"]

    # With PREFECT_API_URL set, a command uses that server.
    subprocess.run(
        command("photale", "rerun", "rank", "--profile", "tiny"), env=environment, check=True
    )
    assert api.post("flow_runs/count", flows={"name": {"any_": ["rerun"]}}) == 1

    def history():
        return b"".join(file.read_bytes() for file in store.glob("prefect/prefect.db*"))

    assert b"| beach |" in history()
    assert cli("forget", "beach", "--profile", "tiny")[0] == 0
    assert b"beach" not in history() and len(api.post("deployments/filter")) == len(ids)

    api.post(f"deployments/{ids['pipeline']}/resume_deployment")
    family = serving.children(recursive=True)
    os.killpg(serving.pid, signal.SIGINT)
    assert serving.wait(60) == 130
    assert psutil.wait_procs(family, timeout=60)[1] == []
    with closing(sqlite3.connect(store / "prefect" / "prefect.db")) as database:
        ((paused, active, schedule),) = database.execute(
            """SELECT paused, active, schedule
               FROM deployment d JOIN deployment_schedule s ON s.deployment_id = d.id"""
        )
    assert (paused, active, json.loads(schedule)["timezone"]) == (0, 1, "Europe/Paris")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--every", "often"], "expected a time like"),
        (["--every", "0m"], "more than zero"),
        (["--cron", "nightly"], "bad schedule 'nightly'"),
        (["--every", "1h", "--timezone", "Mars"], "unknown time zone 'Mars'"),
        (["--every", "1h", "--set", "sead=1"], "unknown setting"),
    ],
)
def test_a_bad_schedule_gets_one_line_and_starts_nothing(arguments, message, cli, tmp_path, store):
    code, out, err = cli("serve", tmp_path, *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1) and message in err
    assert not store.exists()
