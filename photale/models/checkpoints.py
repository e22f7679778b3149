"""Where the networks that `photale train` makes are kept. They do not ship."""

import os
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

from photale.configs.settings import Settings
from photale.errors import PhotaleError, without_extra


def folder(settings: Settings) -> Path:
    chosen = settings.checkpoints or os.environ.get("PHOTALE_CHECKPOINTS")
    return Path(chosen or user_data_path("photale-checkpoints")).resolve()


def find(settings: Settings, model: str, trained_as: str = "") -> Path:
    """A model's checkpoint. `photale train` knows it by that name, or else as `trained_as`."""
    path = folder(settings) / f"{model}.safetensors"
    if not path.is_file():
        raise PhotaleError(
            f"no checkpoint of {model} in {path.parent}: make it with"
            f" `photale train {trained_as or model} --data DIR`,"
            " or name its folder with --set checkpoints=DIR"
        )
    if not find_spec("torch"):
        raise PhotaleError(without_extra("gpu", model))
    return path
