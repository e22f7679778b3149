"""The stages in order."""

from prefect import flow

from photale.flows.stages import FLOWS, Counts
from photale.library.sources import name_sources
from photale.storage.store import Store


@flow(name="tell")
def tell(paths: list[str], store: str, profile: str = "default") -> dict[str, Counts]:
    """Turn the photos under `paths` into stories, computing only what is missing."""
    sources = name_sources(paths)
    with Store(store).lock():
        with Store(store).commit() as manifest:
            manifest.sources |= sources
        return {name: stage(store, profile, list(sources)) for name, stage in FLOWS.items()}


@flow(name="rerun")
def rerun(stages: list[str], store: str, profile: str = "default") -> dict[str, Counts]:
    """Run some stages over the whole store, from what is stored upstream."""
    with Store(store).lock():
        return {name: FLOWS[name](store, profile) for name in stages}
