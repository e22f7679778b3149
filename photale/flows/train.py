"""Train models: the files that ship in photale/learned, and the papers' networks."""

from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from photale.training import papers
from photale.training.papers.bench import Bench
from photale.training.recipes import RECIPES


@task(task_run_name="{model}", cache_policy=NO_CACHE, persist_result=False)
def learn(model: str, bench: Bench, hyper: dict[str, Any]) -> None:
    bench.out.mkdir(parents=True, exist_ok=True)
    if model in RECIPES:
        RECIPES[model](bench)
    else:
        papers.learn(model, bench, hyper)


@flow(name="train", validate_parameters=False)
def train(benches: dict[str, Bench], hyper: dict[str, Any]) -> None:
    """Train each model at its bench. A stopped run resumes from the bench's folder."""
    for model, bench in benches.items():
        learn(model, bench, hyper)
