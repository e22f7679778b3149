"""Learn the files that ship in photale/learned."""

from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from photale.configs.settings import Settings
from photale.training.recipes import RECIPES
from photale.training.workbench import Workbench


@flow(name="train")
def train(models: list[str], data: Path, out: Path, settings: Settings) -> None:
    """Train each model from the data sets under `data`. A stopped run resumes from `out`."""
    out.mkdir(parents=True, exist_ok=True)
    for model in models:
        task(RECIPES[model], cache_policy=NO_CACHE)(Workbench(data, out, settings))
