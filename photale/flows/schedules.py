"""Register the deployments, and run them as the server schedules them."""

import asyncio
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from photale.errors import UsageError
from photale.flows import deployed


def make_schedule(cron: str | None, every: timedelta | None, zone: ZoneInfo) -> Schedule | None:
    if every:
        # From a fixed midnight, or each restart would put the next run off.
        return Interval(every, anchor_date=datetime(2024, 1, 1, tzinfo=zone), timezone=zone.key)
    try:
        return None if cron is None else Cron(cron, timezone=zone.key)
    except ValueError as error:
        raise UsageError(
            f'bad schedule {cron!r}: cron takes five fields, as in "0 2 * * *"'
        ) from error


def register(
    name: str, schedule: Schedule | None, shared: dict[str, Any], **pipeline: Any
) -> Runner:
    """`shared` are the parameters of every deployment, and the others the whole pipeline's."""
    # One run at a time: the others stay in the server's queue.
    runner = Runner(name, limit=1, pause_on_shutdown=False)
    for flow in (*deployed.STAGE_FLOWS.values(), deployed.pipeline):
        whole = flow is deployed.pipeline
        deployment = flow.to_deployment(
            name,
            schedules=[schedule] if whole and schedule else [],
            parameters=shared | pipeline if whole else shared,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        runner.add_deployment(deployment)  # type: ignore[arg-type]
    return runner


def run_until_stopped(runner: Runner) -> None:
    asyncio.run(runner.start())
