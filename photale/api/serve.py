"""`serve`: run the pipeline on a schedule, and any stage on demand."""

import os
import sys
from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tzlocal import get_localzone_name

from photale.configs.profile import profile_name
from photale.errors import PhotaleError, UsageError
from photale.flows.connection import scheduling_server
from photale.flows.history import history_folder
from photale.library.names import as_text, on_disk
from photale.storage.manifest import Manifest
from photale.storage.store import Store
from photale.tasks.jobs import Change


def serve(
    *paths: str | Path,
    cron: str | None = None,
    every: timedelta | None = None,
    timezone: str | None = None,
    name: str = "photale",
    port: int = 4200,
    store: str | Path | None = None,
    profile: str = "default",
    settings: Mapping[str, Any] | None = None,
    unset: Iterable[str] = (),
) -> None:
    """Serve until stopped. `port` is for the server that starts when PREFECT_API_URL names none."""
    if cron is not None and every is not None:
        raise UsageError("give a cron schedule or an interval, not both")
    if every is not None and every <= timedelta(0):
        raise UsageError("the interval must be more than zero")
    if not 0 <= port < 65536:
        raise UsageError(f"no such port: {port}")
    if not name.strip() or set(name) & set("/%&<>"):
        raise UsageError(f"a deployment cannot be called {name!r}")
    zone, places = _zone(timezone), [on_disk(path).expanduser().resolve() for path in paths]
    for place in places:
        if not place.exists():
            raise PhotaleError(f"no such file or folder: {as_text(place)}")
    target, change = Store(store), Change(profile, settings or {}, list(unset))
    change.apply(target.manifest() if target.exists() else Manifest())

    # Each run prints Photale's own lines here. Prefect's log goes to the server.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "ERROR")
    from photale.flows import schedules

    schedule = schedules.make_schedule(cron, every, zone)
    with target.commit() as manifest:
        change.apply(manifest)
    with scheduling_server(history_folder(target), port) as url:
        shared = {"store": str(target.root), "profile": profile_name(profile)}
        runner = schedules.register(name, schedule, shared, paths=list(map(as_text, places)))
        when = f"{cron or f'every {every}'} ({zone.key})" if schedule else "on demand"
        print(f"Prefect: {url.removesuffix('/api')}", flush=True)
        print(f"pipeline/{name} runs {when}; Ctrl-C stops serving", file=sys.stderr)
        schedules.run_until_stopped(runner)


def _zone(name: str | None) -> ZoneInfo:
    try:
        return ZoneInfo(name or get_localzone_name() or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UsageError(f"unknown time zone {name!r}: name one like Europe/Paris") from error
