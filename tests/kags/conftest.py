from pathlib import Path

import pytest
import tiny_detectors


@pytest.fixture(scope="session")
def detectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detectors")
    tiny_detectors.build(folder)
    return folder


@pytest.fixture
def kags(tiny, detectors, tmp_path):
    """The profile `kags`, with tiny models to look at the photos."""
    from photale.configs.profile import PROFILES

    eye = Path(tiny).parent / "eye"
    text = (PROFILES / "kags.toml").read_text().replace("[extract]", f"[extract]\nmodel = '{eye}'")
    profile = tmp_path / "kags.toml"
    profile.write_text(f"checkpoints = '.'\n{text}\n[regions]\ndetector = '{detectors / 'detr'}'\n")
    return str(profile)
