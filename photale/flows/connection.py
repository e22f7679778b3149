"""Give flows a Prefect server: the one in PREFECT_API_URL, or else a temporary one."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from photale.errors import PhotaleError

#: Whether anyone can look at the runs. The temporary server has no page, and keeps nothing.
HISTORY_IS_KEPT = ContextVar("HISTORY_IS_KEPT", default=True)


def start_early() -> None:
    """The temporary server takes seconds to start, and can do so beside a command's imports."""
    if not os.environ.get("PREFECT_API_URL"):
        _server()


@contextmanager
def prefect_server(meanwhile: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Import flows inside this block: the server then starts while Prefect is being imported.

    `meanwhile` is work to do ahead, and is done only if there is a server to wait for.
    """
    # Photale reports its own progress and errors. Prefect's log still goes to a real server.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if url := os.environ.get("PREFECT_API_URL"):
        with _using(url):
            yield
        return

    _server()
    from prefect import settings

    import photale.flows.pipeline  # noqa: F401

    if not _address.cache_info().currsize:
        meanwhile()
    updates: dict[Any, Any] = {
        settings.PREFECT_API_URL: _address(),
        settings.PREFECT_API_KEY: None,
        settings.PREFECT_LOGGING_TO_API_ENABLED: False,
    }
    token = HISTORY_IS_KEPT.set(False)
    try:
        with settings.temporary_settings(updates):
            yield
    finally:
        HISTORY_IS_KEPT.reset(token)


@contextmanager
def scheduling_server(home: Path, port: int) -> Iterator[str]:
    """Yield the address of a server that fires schedules, which the temporary one does not."""
    if url := os.environ.get("PREFECT_API_URL"):
        with _using(url):
            yield url
        return
    # Leaving the block closes the child's input, which ends it.
    with _start("lasting_server", str(home), str(port)) as server:
        url = server.stdout.readline().strip() if server.stdout else ""
        if not url.startswith("http"):
            cause = url or f"`python -m photale.flows.lasting_server {home} {port}` shows why"
            raise PhotaleError(f"Prefect's server did not start: {cause}")
        with _using(url):
            yield url


@contextmanager
def _using(url: str) -> Iterator[None]:
    """Prefect reads its environment once, as it is imported, which may have been long ago."""
    from prefect import get_client, settings

    with settings.temporary_settings({settings.PREFECT_API_URL: url}):
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise PhotaleError(f"cannot reach the Prefect server at {url}: {error}")
        yield


@cache
def _server() -> subprocess.Popen[str]:
    """Started once, and kept for as long as this process lives."""
    return _start("temporary_server")


def _start(module: str, *arguments: str) -> subprocess.Popen[str]:
    # A proxy must not see what is meant for the loopback.
    for name in ("no_proxy", "NO_PROXY"):
        known = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ[name] = ",".join(filter(None, [known, "127.0.0.1"]))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"photale.flows.{module}", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Ctrl-C is the parent's to handle.
    )


@cache
def _address() -> str:
    output = _server().stdout
    if not output or not (address := output.readline().strip()):
        raise PhotaleError(
            "Prefect's temporary server did not start:"
            " `python -m photale.flows.temporary_server` shows why"
        )
    return address
