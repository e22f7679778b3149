"""`train`: rebuild what Photale has learned."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from photale.configs.profile import full_key, load_settings
from photale.errors import PhotaleError, UsageError
from photale.flows.connection import prefect_server


def train(
    *models: str,
    data: str | Path,
    out: str | Path = "learned",
    profile: str = "default",
    settings: Mapping[str, Any] | None = None,
) -> Path:
    """Train the named models, or all of them, and return the folder that holds their files."""
    chosen = load_settings(profile, {full_key(k): v for k, v in (settings or {}).items()})
    if not Path(data).is_dir():
        raise PhotaleError(f"no such folder: {data}")
    if not all(map(find_spec, ("torch", "transformers", "peft", "sklearn", "spacy"))):
        raise PhotaleError("training needs Photale's `train` extra, which is not installed")
    from photale.training.recipes import RECIPES

    if unknown := set(models) - RECIPES.keys():
        raise UsageError(f"unknown model {min(unknown)!r}: the models are {', '.join(RECIPES)}")
    with prefect_server():
        from photale.flows.train import train as flow

        flow(list(models or RECIPES), Path(data).resolve(), Path(out).resolve(), chosen)
    return Path(out).resolve()
