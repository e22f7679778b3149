"""Each stage as a Prefect flow of batched tasks."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from prefect import Flow, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.utilities.annotations import opaque

from photale.errors import PhotaleError
from photale.flows.connection import HISTORY_IS_KEPT
from photale.storage.store import Store
from photale.tasks import STAGES, runner
from photale.tasks.jobs import Job, open_job
from photale.tasks.runner import Counts, Entry, Receipt


def _may_pass(_task: Any, _run: Any, state: Any) -> bool:
    return not isinstance(state.result(raise_on_failure=False), PhotaleError)


# The store's keys decide what to skip. Prefect's own cache would hash a path by its name.
@task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=2,
    retry_delay_seconds=[1, 5],
    retry_condition_fn=_may_pass,
)
def compute_batch(job: Job, stage: str, batch: list[Entry]) -> Receipt:
    return runner.compute(job, stage, batch)


def _as_tasks(job: Job, name: str, batches: list[list[Entry]]) -> Iterator[Receipt]:
    if job.settings.ray:
        from photale.flows.cluster import compute_on_ray

        return compute_on_ray(compute_batch, job, name, batches)
    call: Callable[..., Receipt] = compute_batch  # Prefect's types do not know `opaque`.
    return (call(opaque(job), name, opaque(batch)) for batch in batches)


def run_stage(job: Job, name: str) -> Counts:
    clock = time.monotonic()
    counts = runner.run_stage(job, name, _as_tasks)
    seconds, unit = time.monotonic() - clock, STAGES[name].unit
    done = ", ".join(f"{count} {what}" for what, count in vars(counts).items() if count)
    print(
        f"{name:9}{f'{unit}: {done} in {seconds:.1f} s' if done else 'up to date'}", file=sys.stderr
    )
    return counts


def _stage_flow(name: str) -> Flow:
    def stage(
        store: str, profile: str = "default", roots: list[str] | None = None, settle: float = 0
    ) -> Counts:
        run_id = str(flow_run.root_flow_run_id)
        with Store(store).lock():
            job = open_job(Store(store), profile, run_id, roots)
            return run_stage(replace(job, settle=settle), name)

    return flow(name=name, description=sys.modules[STAGES[name].__module__].__doc__)(stage)


FLOWS = {name: _stage_flow(name) for name in STAGES}


def call_stage(name: str, *arguments: Any) -> Counts:
    """As a subflow where it can be seen. One costs more than most stages do for one album."""
    return (FLOWS[name] if HISTORY_IS_KEPT.get() else FLOWS[name].fn)(*arguments)
