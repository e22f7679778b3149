import hashlib
from pathlib import Path

import pytest
import tiny_models
from hypothesis import settings

from photale.cli import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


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
