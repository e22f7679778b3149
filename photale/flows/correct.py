"""Recompute what a correction touches, and nothing else that may be stale."""

from prefect import flow

from photale.flows.stages import FLOWS, Counts, call_stage
from photale.storage.store import Store


@flow(name="correct")
def correct(touched: list[str], events: list[str], store: str, profile: str) -> dict[str, Counts]:
    """Run the stages from the earliest of `touched`, over these events alone."""
    stages = list(FLOWS)
    first = min(map(stages.index, touched))
    with Store(store).lock():
        return {name: call_stage(name, store, profile, events) for name in stages[first:]}
