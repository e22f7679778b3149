"""Train the papers' networks. Each has a module with its `Hyper` and its `learn`."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from photale.errors import UsageError

if TYPE_CHECKING:
    from photale.training.papers.bench import Bench
    from photale.training.papers.loop import Hyper

#: By name in `photale train`, which is also that of the checkpoint.
NETWORKS = {
    "kg-story-distiller": "photale.training.papers.kg_story_distiller",
    "kg-story-ranker": "photale.training.papers.kg_story_ranker",
    "kg-story-writer": "photale.training.papers.kg_story_writer",
    "kags": "photale.training.papers.kags",
}


def profile_of(model: str) -> str:
    """The profile that uses a model."""
    return next((it for it in ("kg-story", "kags", "vist") if model.startswith(it)), "default")


def hyperparameters(model: str, changes: Mapping[str, Any]) -> "Hyper":
    """The paper's, with the user's changes."""
    defaults = import_module(NETWORKS[model]).Hyper
    try:
        return defaults(**changes)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "extra_forbidden":
            known = ", ".join(defaults.model_fields)
            raise UsageError(f"{model} has no {fault['loc'][0]!r}: it has {known}") from error
        key = "".join(map(str, fault["loc"][:1])) or "hyperparameters"
        raise UsageError(f"bad {key} for {model}: {fault['msg']}") from error


def learn(model: str, bench: "Bench", changes: Mapping[str, Any]) -> None:
    import torch

    hyper = hyperparameters(model, changes)
    torch.manual_seed(hyper.seed)
    import_module(NETWORKS[model]).learn(bench, hyper)
