"""Each stage as a Prefect flow of batched tasks."""

import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from prefect import Flow, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.utilities.annotations import opaque
from tqdm import tqdm

from photale.errors import PhotaleError
from photale.storage.store import Store
from photale.tasks import STAGES, runner
from photale.tasks.jobs import Job, open_job
from photale.tasks.runner import Entry, Receipt


@dataclass
class Counts:
    computed: int = 0
    reused: int = 0
    failed: int = 0
    retired: int = 0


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


def run_stage(job: Job, name: str) -> Counts:
    started_at, clock = datetime.now(UTC), time.monotonic()
    work = runner.find_work(job, name)
    counts = Counts(reused=len(work.reused), retired=len(work.retired))
    total, unit = sum(map(len, work.batches)), STAGES[name].unit
    # What needs no computing goes with the first batch, so that readers see the change whole.
    ready = work.reused + work.retired
    with tqdm(
        desc=name, total=total, unit=f" {unit}", leave=False, disable=None if total else True
    ) as bar:
        for batch in work.batches:
            receipt = compute_batch(opaque(job), name, opaque(batch))
            failed = sum(entry["cause"] is not None for entry in receipt.entries)
            counts.failed += failed
            counts.computed += len(batch) - failed
            runner.commit(job, name, Receipt(ready + receipt.entries, receipt.parts))
            ready = []
            bar.update(len(batch))
    seconds = time.monotonic() - clock
    run = {"started_at": started_at, "seconds": seconds} | vars(counts)
    runner.commit(job, name, Receipt(ready), run)

    done = ", ".join(f"{count} {what}" for what, count in vars(counts).items() if count)
    print(
        f"{name:9}{f'{unit}: {done} in {seconds:.1f} s' if done else 'up to date'}", file=sys.stderr
    )
    return counts


def _stage_flow(name: str) -> Flow:
    def stage(store: str, profile: str = "default", roots: list[str] | None = None) -> Counts:
        run_id = str(flow_run.root_flow_run_id)
        with Store(store).lock():
            return run_stage(open_job(Store(store), profile, run_id, roots), name)

    return flow(stage, name=name, description=sys.modules[STAGES[name].__module__].__doc__)


FLOWS = {name: _stage_flow(name) for name in STAGES}
