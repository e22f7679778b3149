"""Paths on a disk or in a bucket.

`locate` gives a `Path` for either. What `Path` has no method for is a generic function here: its
body is the disk's way, and `s3.py` registers a bucket's.
"""

import os
from functools import singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from filelock import FileLock

from photale.errors import PhotaleError, needs_extra

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database


class Lock(Protocol):
    """As `filelock` has it: a thread may nest it, and `acquire` raises `Timeout`."""

    @property
    def lock_counter(self) -> int: ...
    def acquire(self, *, blocking: bool = True) -> object: ...
    def release(self) -> None: ...


def locate(text: str | Path) -> Path:
    if not str(text).startswith("s3:/"):  # `Path` folds a URL's two slashes into one.
        return Path(text)
    with needs_extra("s3", str(text)):
        from photale.storage.s3 import BucketPath
    return cast(Path, BucketPath.parse(str(text)))


@singledispatch
def entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        return list(listing)


def names_in(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in entries(folder)}
    except FileNotFoundError:
        return set()


@singledispatch
def access(path: Path, mode: int) -> bool:
    return os.access(path, mode)


@singledispatch
def at_hand(path: Path) -> Path | bytes:
    """The file in a form that is cheap to read twice."""
    return path


@singledispatch
def touch(path: Path) -> None:
    os.utime(path)


def holds(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() == data
    except FileNotFoundError:
        return False


@singledispatch
def write_file(path: Path, data: bytes, durable: bool = True) -> None:
    """Put a whole file in place in one step. If `durable`, wait until the disk has it."""
    unfinished = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise PhotaleError(
            f"cannot write to {path.parent}: {error.strerror}; the next run carries on from here"
        ) from error
    unfinished.replace(path)
    if durable and os.name == "posix":  # After a power cut, a manifest must find its parts.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@singledispatch
def lock_at(path: Path) -> Lock:
    return FileLock(path, is_singleton=True)


@singledispatch
def write_locked(path: Path, data: bytes, lock: Path) -> None:
    """Write only if this process still has the lock. An OS lock cannot be lost, but a lease can."""
    write_file(path, data)


@singledispatch
def open_to(path: Path, db: "Database") -> None:
    """Let DuckDB read the parts at or below a path."""
