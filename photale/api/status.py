"""`status`: done, stale and failed, per stage."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photale.api.corrections import Listed, corrections
from photale.storage.store import Store
from photale.tasks.jobs import open_job
from photale.tasks.status import StageStatus, stage_statuses


@dataclass(frozen=True)
class Status:
    store: str
    profile: str
    #: The `--set` values in force.
    settings: dict[str, Any]
    stages: list[StageStatus]
    #: Corrections whose photo or album is gone.
    lost_corrections: list[Listed]


def status(*, store: str | Path | None = None, profile: str = "default") -> Status:
    """What each stage has done, what is stale and why, and the settings in force."""
    job = open_job(Store(store), profile)
    overrides = job.store.manifest().overrides.get(job.profile, {})
    lost = [each for each in corrections(store=store, profile=profile) if each.lost]
    return Status(str(job.store.root), job.profile, overrides, stage_statuses(job), lost)
