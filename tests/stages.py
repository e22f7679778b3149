"""Run the stages without Prefect, for tests of what they compute rather than how they are run."""

import uuid

from photale.library.sources import name_sources
from photale.storage.store import Store
from photale.tasks import STAGES, runner
from photale.tasks.jobs import Change, open_job


def run_stages(*paths, profile, stages=tuple(STAGES), settings=None, store=None):
    """Like `tell`, or with no paths like `rerun`. Gives how many items each stage computed."""
    store, sources, computed = Store(store), name_sources(paths), {}
    with store.lock():
        with store.commit() as manifest:
            Change(profile, settings or {}, []).apply(manifest)
            manifest.sources |= sources
        job = open_job(store, profile, uuid.uuid4().hex, list(sources) or None)
        for name in stages:
            counts = runner.run_stage(job, name)
            computed[name] = counts.computed + counts.failed
    return computed
