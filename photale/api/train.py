"""`train`: rebuild what Photale has learned, or train the papers' networks."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from photale.configs.profile import load_settings, profile_name
from photale.configs.settings import Settings
from photale.errors import PhotaleError, UsageError, without_extra
from photale.flows.connection import prefect_server
from photale.models import checkpoints
from photale.storage.manifest import Manifest
from photale.storage.store import Store
from photale.tasks.jobs import Change
from photale.training.papers import NETWORKS, hyperparameters, profile_of


def train(
    *models: str,
    data: str | Path,
    out: str | Path | None = None,
    hyper: Mapping[str, Any] | None = None,
    store: str | Path | None = None,
    profile: str | None = None,
    settings: Mapping[str, Any] | None = None,
    unset: Iterable[str] = (),
) -> Path:
    """Train the named models, or all that ship, and return the folder that holds their files.

    A paper's network is by default trained under its paper's profile, into the folder where that
    profile looks. `hyper` changes its hyperparameters. `settings` hold for this run only.
    Training photos' features go to `store`, by default `work/store` in that folder.
    """
    if not all(map(find_spec, ("torch", "transformers", "peft", "sklearn", "spacy"))):
        raise PhotaleError(without_extra("train", "training"))
    from photale.training.papers.bench import Bench
    from photale.training.recipes import RECIPES

    benches, hyper, unset = {}, dict(hyper or {}), list(unset)
    for model in models or RECIPES:
        if model in NETWORKS:
            hyperparameters(model, hyper)
        elif model not in RECIPES:
            known = ", ".join([*RECIPES, *NETWORKS])
            raise UsageError(f"unknown model {model!r}: the models are {known}")
        elif hyper:
            raise UsageError(f"--hyper is for {', '.join(NETWORKS)}, not for {model}")
        change = Change(profile or profile_of(model), settings or {}, unset)
        chosen = _settings(store, change)
        folder = Path(out or (checkpoints.folder(chosen) if model in NETWORKS else "learned"))
        # Not the user's own store, whose library would gain the training photos.
        features = Store(store or folder / "work" / "store")
        benches[model] = Bench(
            Path(data).resolve(), folder.resolve(), chosen, features, change.profile
        )
    folder, *others = {bench.out for bench in benches.values()}
    if others:
        raise UsageError(
            "these models belong in different folders: train them apart, or give --out"
        )
    if not Path(data).is_dir():
        raise PhotaleError(f"no such folder: {data}")
    with prefect_server():
        from photale.flows.train import train as flow

        flow(benches, hyper)
    return folder


def _settings(store: str | Path | None, change: Change) -> Settings:
    """Those in force for the store and profile, with a change that is not recorded."""
    manifest = Store(store).manifest() if store and Store(store).exists() else Manifest()
    name = profile_name(change.profile)
    change.apply(manifest, stages=())
    return load_settings(manifest.profiles[name], manifest.overrides[name])
