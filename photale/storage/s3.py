"""A bucket, through s3fs, as `files.py` needs it. AWS's own variables and files configure it."""

import errno
import io
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, Self

from botocore.exceptions import BotoCoreError
from duckdb import DuckDBPyConnection as Database
from fsspec import AbstractFileSystem
from s3fs import S3FileSystem

from photale.errors import UsageError
from photale.storage import files
from photale.storage.lease import Lease

# Without credentials, the client would go and ask a cloud's metadata address for some.
os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")

#: In bytes. A part up to this size is fetched whole and remembered, and a larger one in ranges.
SMALL = 1 << 20


class Stat(NamedTuple):
    st_size: int
    #: Whole seconds: only a listing has more, and only on some servers.
    st_mtime: int

    @property
    def st_mtime_ns(self) -> int:
        return self.st_mtime * 10**9


class Entry(NamedTuple):
    """An `os.DirEntry` for an object or a prefix, which knows its size and time already."""

    info: dict[str, Any]

    @property
    def path(self) -> str:
        return f"s3://{self.info['name']}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def is_dir(self) -> bool:
        return self.info["type"] == "directory"

    def is_file(self) -> bool:
        return not self.is_dir()

    def is_symlink(self) -> bool:
        return False

    def stat(self) -> Stat:
        modified = self.info.get("LastModified")
        return Stat(self.info["size"], int(modified.timestamp()) if modified else 0)


class BucketPath(PurePosixPath):
    """The methods of `Path` that Photale uses. Its parts are `s3:`, the bucket, and the key's."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if len((path := cls(text)).parts) < 2:
            raise UsageError(f"{text} names no bucket: write s3://BUCKET/FOLDER")
        return path

    def __str__(self) -> str:
        return super().__str__().replace("s3:/", "s3://", 1)

    def as_uri(self) -> str:
        return str(self)

    def is_absolute(self) -> bool:
        return True

    def expanduser(self) -> Self:
        return self

    def resolve(self) -> Self:
        return type(self)(posixpath.normpath(self))

    def mkdir(self, parents: bool = False, exist_ok: bool = False) -> None:
        """A bucket has no folders to make."""

    def exists(self) -> bool:
        return self._kind() is not None

    def is_dir(self) -> bool:
        return self._kind() == "directory"

    def is_file(self) -> bool:
        return self._kind() == "file"

    def stat(self) -> Stat:
        with self.client() as s3:
            return Entry(s3.info(str(self))).stat()

    def iterdir(self) -> Iterator[Self]:
        return (self / entry.name for entry in _entries(self))

    def read_bytes(self) -> bytes:
        with self.client() as s3:
            return s3.cat_file(str(self))

    def open(self, mode: str = "rb") -> IO[bytes]:
        return io.BytesIO(self.read_bytes())

    def unlink(self) -> None:
        self.call("delete_object")

    def call(self, operation: str, **arguments: Any) -> dict[str, Any]:
        """One request of S3's own API, about this object."""
        with self.client() as s3:
            bucket, key = self.parts[1], "/".join(self.parts[2:])
            return s3.call_s3(operation, Bucket=bucket, Key=key, **arguments)

    @contextmanager
    def client(self) -> Iterator[S3FileSystem]:
        """Errors come out as a disk's do: an `OSError` with a cause and the path."""
        try:
            yield _client()
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, "No such bucket or key", str(self)) from error
        except (OSError, BotoCoreError) as error:
            raise OSError(errno.EIO, str(error), str(self)) from error.__cause__ or error

    def _kind(self) -> str | None:
        try:
            with self.client() as s3:
                return s3.info(str(self))["type"]
        except FileNotFoundError:
            return None


@cache
def _client() -> S3FileSystem:
    return S3FileSystem(use_listings_cache=False)  # Other processes write too.


def _entries(folder: BucketPath) -> list[Entry]:
    with folder.client() as s3:
        listed = map(Entry, s3.ls(str(folder), detail=True))
    # Some tools mark a folder by an empty object with its name.
    return [entry for entry in listed if entry.name and entry.path != str(folder)]


def _touch(path: BucketPath) -> None:
    path.call("copy_object", CopySource="/".join(path.parts[1:]), MetadataDirective="REPLACE")


def _write_file(path: BucketPath, data: bytes, durable: bool = True) -> None:
    kind = {".html": "text/html", ".css": "text/css", ".jpg": "image/jpeg"}.get(path.suffix)
    path.call("put_object", Body=bytes(data), ContentType=kind or "application/octet-stream")


def _open_to(path: BucketPath, db: Database) -> None:
    if not db.filesystem_is_registered("s3"):
        db.register_filesystem(_Parts())


class _Parts(AbstractFileSystem):
    """What DuckDB reads through, so that it needs no extension.

    One query looks at each part dozens of times. Parts never change, so the bucket is asked once.
    """

    protocol = "s3"

    def glob(self, path: str, maxdepth: int | None = None, **_: Any) -> list[str]:
        return [re.sub(r"\[([*?[])\]", r"\1", path)]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": _stat(path).st_size}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(_stat(path).st_mtime)

    def open(self, path: str, mode: str = "rb", *_: Any, **__: Any) -> IO[bytes]:
        if (size := _stat(path).st_size) <= SMALL:
            return io.BytesIO(_contents(path))
        return _client().open(path, size=size, cache_type="none")


@lru_cache(maxsize=4096)
def _stat(part: str) -> Stat:
    return BucketPath(part).stat()


@lru_cache(maxsize=256)
def _contents(part: str) -> bytes:
    return BucketPath(part).read_bytes()


_lease = cache(Lease)
_IN_A_BUCKET: dict[Any, Callable[..., Any]] = {
    files.entries: _entries,
    files.access: lambda path, mode: path.exists(),
    files.at_hand: BucketPath.read_bytes,
    files.touch: _touch,
    files.write_file: _write_file,
    files.lock_at: _lease,
    files.write_locked: lambda path, data, lock: _lease(lock).write(path, data),
    files.open_to: _open_to,
}
for generic, function in _IN_A_BUCKET.items():
    generic.register(BucketPath, function)
