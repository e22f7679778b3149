"""A store, a profile and the settings in force: what every stage runs under."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photale.configs.profile import anchored, full_key, load_settings, locate, profile_name
from photale.configs.settings import Settings
from photale.errors import UsageError
from photale.storage.manifest import Manifest
from photale.storage.store import Store
from photale.tasks import STAGES, stage_class
from photale.tasks.stage import Stage


@dataclass(frozen=True)
class Job:
    """All that a worker needs to run its share of a stage."""

    store: Store
    profile: str
    settings: Settings
    run_id: str
    #: The events to work on, by prefix; None is the whole store.
    roots: list[str] | None = None
    settle: float = 0

    def stage(self, name: str) -> Stage:
        return stage_class(name, self.settings)(self.settings, self.store.manifest(), self.settle)

    def recipe(self, name: str) -> str:
        """The settings that a stage reads, as JSON."""
        return stage_class(name, self.settings).recipe(self.settings)


def open_job(store: Store, profile: str, run_id: str = "", roots: list[str] | None = None) -> Job:
    manifest, name = store.manifest(), profile_name(profile)
    settings = load_settings(
        manifest.profiles.get(profile, profile), manifest.overrides.get(name, {})
    )
    return Job(store, name, settings, run_id, roots)


@dataclass(frozen=True)
class Change:
    """`--profile`, `--set` and `--unset`. `stage` owns any key that several stages have."""

    profile: str
    values: Mapping[str, Any]
    unset: Iterable[str]
    stage: str | None = None

    def apply(self, manifest: Manifest, stages: Iterable[str] = STAGES) -> None:
        """Record the change, or raise if `stages` could not run with it."""
        name = profile_name(self.profile)
        source = locate(manifest.profiles.get(self.profile, self.profile))
        overrides = dict(manifest.overrides.get(name, {}))
        for key in self.unset:
            overrides.pop(key if key in overrides else full_key(key, self.stage), None)
        for key, value in self.values.items():
            overrides[full_key(key, self.stage)] = anchored(key, value, Path.cwd())
        settings = load_settings(source, overrides)
        for stage in stages:
            stage_class(stage, settings)(settings, manifest).fingerprint()
        manifest.profiles[name], manifest.overrides[name] = source, overrides


def stages_from(stage: str, downstream: bool) -> list[str]:
    names = list(STAGES)
    if stage not in names:
        raise UsageError(f"unknown stage {stage!r}: the stages are {', '.join(names)}")
    return names[names.index(stage) :] if downstream else [stage]
