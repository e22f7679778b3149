import hashlib
import os
import signal
from pathlib import Path

import pytest
import tiny_models
from hypothesis import settings

from photale.cli import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]

# A job started with `&` ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Each parallel worker keeps to its share of the cores, or their idle threads spin in the way.
if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
    usable, workers = sorted(os.sched_getaffinity(0)), int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
    os.sched_setaffinity(0, usable[int(worker.removeprefix("gw")) % workers :: workers] or usable)
    os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    """No test may reach the developer's own store or Prefect server."""
    monkeypatch.setenv("PHOTALE_STORE", str(tmp_path / "store"))
    monkeypatch.delenv("PREFECT_API_URL", raising=False)


@pytest.fixture
def store(tmp_path):
    """The store that commands use in this test when they are given none."""
    return tmp_path / "store"


@pytest.fixture(scope="session")
def tiny(request):
    """The path of the profile `tiny`. Building it imports transformers, so pytest keeps it."""
    version = hashlib.sha256(Path(tiny_models.__file__).read_bytes()).hexdigest()[:8]
    folder = request.config.cache.mkdir(f"tiny-{version}")
    profile = folder / "tiny.toml"
    return str(profile if profile.exists() else tiny_models.build(folder))


@pytest.fixture
def cli(capfd):
    """Run a command in this process, where Prefect is already up. Gives (exit code, out, err)."""

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, *capfd.readouterr()

    return run
