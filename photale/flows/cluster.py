"""Compute a stage's batches on a Ray cluster. Workers write parts, and the flow commits them."""

import math
import os
import socket
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from logging import ERROR
from typing import Any

from prefect import Task

from photale.errors import PhotaleError, needs_extra
from photale.flows import PRIVATE
from photale.tasks import stage_class
from photale.tasks.jobs import Job
from photale.tasks.runner import Entry, Receipt

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
with needs_extra("ray", "the setting `ray`"):
    import ray
    from prefect_ray import RayTaskRunner
    from prefect_ray.context import remote_options


def compute_on_ray(
    task: Task, job: Job, name: str, batches: list[list[Entry]]
) -> Iterator[Receipt]:
    """Ray runs a batch again elsewhere if its node dies. Nothing names the parts that it left."""
    _connect(job.settings.ray)
    stage = stage_class(name, job.settings)
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    options, workers = share_out(nodes, job.settings.device if stage.uses_gpu else "cpu")
    if stage.batch_size:  # Smaller batches, if some workers would have none.
        entries = [entry for batch in batches for entry in batch]
        size = min(stage.batch_size, math.ceil(len(entries) / workers))
        batches = [entries[start : start + size] for start in range(0, len(entries), size)]

    started: deque[Any] = deque()
    with RayTaskRunner() as runner:
        try:
            for batch in batches:
                with remote_options(**options):
                    started.append(runner.submit(task, {"job": job, "stage": name, "batch": batch}))
                if len(started) > 2 * workers:
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise PhotaleError(f"Ray could not run {name}: {cause}") from error
        finally:
            for future in started:
                ray.cancel(future.wrapped_future)


def share_out(nodes: list[dict[str, float]], device: str) -> tuple[dict[str, Any], int]:
    """What a batch asks Ray for, and how many can then run at once."""
    gpus = int(sum(node.get("GPU", 0) for node in nodes))
    if gpus and device != "cpu":
        # Left to itself, Ray ends a worker after each GPU task, and its model with it.
        return {"num_gpus": 1, "max_calls": 0}, gpus
    if device == "cuda":
        raise PhotaleError("device is cuda, but the Ray cluster has no GPU")
    if not (cpus := [node["CPU"] for node in nodes if node.get("CPU")]):
        raise PhotaleError("no node of the Ray cluster offers a CPU")
    # A model uses all of its machine's cores, so more workers would only hold more copies of it.
    return {"num_cpus": min(cpus)}, int(sum(count // min(cpus) for count in cpus))


@lru_cache(maxsize=1)
def _connect(address: str) -> None:
    """Once for a process: workers, and the models that they have loaded, end with a connection."""
    host, _, port = address.rpartition(":")
    try:  # Ray itself would keep trying for minutes.
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise PhotaleError(
            f"cannot reach Ray at {address}: {error.strerror or error}; --unset ray to run here"
        ) from error
    ray.shutdown()
    ray.init(address, runtime_env={"env_vars": PRIVATE}, log_to_driver=False, logging_level=ERROR)
