"""The errors that users see as one line."""

from collections.abc import Iterator
from contextlib import contextmanager


class PhotaleError(Exception):
    """The work cannot be done; the message names the cause. The command line exits with 1."""


class UsageError(PhotaleError):
    """The request itself is wrong. The command line exits with 2."""


def without_extra(extra: str, what: str) -> str:
    return f"{what} needs Photale's `{extra}` extra, which is not installed"


@contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Import an optional dependency inside this block."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PhotaleError(without_extra(extra, what)) from error
