"""The flows that deployments run: each does all that a command would, then reports to Prefect."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect import Flow, flow
from prefect.deployments import run_deployment
from prefect.runtime import flow_run

from photale.configs.profile import profile_name
from photale.errors import PhotaleError
from photale.flows import pipeline as stages_in_order
from photale.flows.report import publish_report
from photale.flows.stages import FLOWS
from photale.graphs import catalog
from photale.storage.store import Store
from photale.storybook.build import build_book
from photale.tasks.jobs import Change

#: Seconds for which a file must have been left alone before a deployment reads it.
SETTLE = 30.0


@flow
def pipeline(
    paths: list[str],
    store: str,
    profile: str = "default",
    settle: float = SETTLE,
    generate_on: str = "",
) -> None:
    """Turn new and changed photos into stories.

    Args:
        paths: Folders of photos, as the machine that runs the flow sees them.
        store: The store's folder, or its s3:// address.
        profile: A profile's name or file.
        settle: A file written in the last so many seconds waits for the next run.
        generate_on: Another deployment that writes the stories, such as generate/gpu.
    """
    with _reported(Store(store), profile) as name:
        stages_in_order.tell(paths, store, name, settle, ["generate"] if generate_on else [])
    # The lock is free by now: the other deployment needs it.
    if generate_on:
        run = run_deployment(generate_on, parameters={"store": store, "profile": name})
        if not run.state.is_completed():  # type: ignore[union-attr]
            raise PhotaleError(f"{generate_on} did not finish: see its run in Prefect")


def _alone(name: str) -> Flow:
    def stage(store: str, profile: str = "default") -> None:
        with _reported(Store(store), profile) as known_as:
            FLOWS[name].fn(store, known_as, settle=SETTLE)

    stage.__name__ = name  # A deployment finds its flow in this module by this name.
    return flow(description=FLOWS[name].description)(stage)


@contextmanager
def _reported(store: Store, profile: str) -> Iterator[str]:
    """Hold the store and yield the profile's name. A run that fails reports what it did, too."""
    name = profile_name(profile)
    with store.lock():
        with store.commit() as manifest:
            Change(profile, {}, []).apply(manifest)
            catalog.copy_built_in(store, manifest)
        try:
            yield name
            build_book(store, name)
        finally:
            publish_report(store, name, str(flow_run.root_flow_run_id))


STAGE_FLOWS = {name: _alone(name) for name in FLOWS}
globals().update(STAGE_FLOWS)
