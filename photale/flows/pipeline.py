"""The stages in order."""

import sys
import time

from prefect import flow

from photale.flows.stages import FLOWS, Counts, call_stage
from photale.library.sources import name_sources
from photale.storage.store import Store
from photale.storybook.build import build_book
from photale.tasks.jobs import open_job
from photale.tasks.waves import plan_waves, progress


@flow(name="tell")
def tell(
    paths: list[str],
    store: str,
    profile: str = "default",
    settle: float = 0,
    without: list[str] | None = None,
) -> dict[str, Counts]:
    """Turn the photos under `paths` into stories, newest first, computing only what is missing."""
    sources = name_sources(paths)
    with Store(store).lock():
        with Store(store).commit() as manifest:
            manifest.sources |= sources
        counts = {name: Counts() for name in FLOWS}
        counts["scan"] = call_stage("scan", store, profile, list(sources), settle)
        waves = plan_waves(open_job(Store(store), profile, roots=list(sources)))
        seconds: list[float] = []
        for wave in waves:
            clock = time.monotonic()
            for name in (name for name in FLOWS if name not in ["scan", *(without or [])]):
                counts[name] += call_stage(name, store, profile, wave.roots)
            if wave is not waves[-1]:
                index = build_book(Store(store), profile)
                seconds.append(time.monotonic() - clock)
                print(
                    f"{progress(waves, seconds)}; the newest stories are in {index}",
                    file=sys.stderr,
                )
        return counts


@flow(name="rerun")
def rerun(stages: list[str], store: str, profile: str = "default") -> dict[str, Counts]:
    """Run some stages over the whole store, from what is stored upstream."""
    with Store(store).lock():
        return {name: call_stage(name, store, profile) for name in stages}
