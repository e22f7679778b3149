"""A store: immutable Parquet parts, and a manifest that one committer replaces."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa
from filelock import Timeout
from platformdirs import user_data_path

from photale.errors import PhotaleError
from photale.storage import compaction, repair
from photale.storage.files import holds, locate, lock_at, write_file, write_locked
from photale.storage.manifest import BadManifestError, Manifest
from photale.storage.parts import write_part
from photale.storage.views import open_views, views_sql

#: The manifest holds what cannot be computed again, corrections above all, so it has a twin.
MANIFEST, SPARE = "manifest.json", "manifest.spare.json"
LOCK = "lock"


class Store:
    def __init__(self, root: str | Path | None = None) -> None:
        root = root or os.environ.get("PHOTALE_STORE") or user_data_path("photale")
        self.root = locate(root).expanduser().resolve()

    def exists(self) -> bool:
        return any((self.root / name).exists() for name in (MANIFEST, SPARE))

    def manifest(self) -> Manifest:
        try:
            return self._read(MANIFEST)
        except (FileNotFoundError, NotADirectoryError, BadManifestError):
            if not self.exists():
                raise PhotaleError(f"no store at {self.root}: `photale tell` makes one") from None
            if not (self.root / SPARE).exists():
                raise
            return self._read(SPARE)

    @contextmanager
    def connect(
        self, profile: str | None = None, private: bool = False, at: Manifest | None = None
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        """An in-memory DuckDB over the latest commit or `at` another, for one profile or for all.

        Make only temporary tables in it, unless it is `private`.
        """
        manifest = at or self.manifest()
        with (
            _interruptible(),
            self._naming_faults(manifest),
            open_views(manifest, self.root, profile, private) as db,
        ):
            try:
                yield db
            finally:
                db.interrupt()  # Or closing would wait for a query that Ctrl-C has abandoned.

    def write_part(self, table: str, rows: pa.Table) -> str:
        """Write rows where no reader sees them until a commit names the part. Needs no lock."""
        return write_part(self.root, table, rows)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the store's one committer, making the store if need be. A thread may nest this."""
        if self.exists():
            self.manifest()  # Refuse a newer format before touching anything.
        elif self.root.exists() and any(self.root.iterdir()) and not (self.root / LOCK).exists():
            raise PhotaleError(f"{self.root} holds other files: a store needs its own folder")
        self.root.mkdir(parents=True, exist_ok=True)
        lock = lock_at(self.root / LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"waiting for another writer to finish with {self.root}", file=sys.stderr)
            lock.acquire()
        try:
            with _interruptible():
                if lock.lock_counter == 1:
                    self._prepare()
                yield
        finally:
            lock.release()

    @contextmanager
    def commit(self) -> Iterator[Manifest]:
        """Yield the next manifest to change. All of the change becomes visible, or none."""
        with self.lock():
            manifest = self.manifest()
            before = manifest.live_parts()
            manifest.commit += 1
            yield manifest
            compaction.merge_crowded(self.root, manifest)
            compaction.start_grace(self.root, before - manifest.live_parts())
            self._publish(manifest)

    def _prepare(self) -> None:
        """Make a new store, or mend one that was moved, damaged or cut short."""
        if self.exists():
            manifest = self.manifest()
            self._name_lost_manifest()
            compaction.sweep(self.root, manifest)  # First, since the disk may be full.
        else:
            manifest = Manifest()
        before = manifest.live_parts()
        repair.mend(self.root, manifest)
        compaction.start_grace(self.root, before - manifest.live_parts())
        self._publish(manifest)

    def _name_lost_manifest(self) -> None:
        try:
            self._read(MANIFEST)
        except (FileNotFoundError, BadManifestError):
            print(f"{self.root / MANIFEST} is missing or damaged: using {SPARE}", file=sys.stderr)

    def _publish(self, manifest: Manifest) -> None:
        """Replacing the manifest is the commit. The next writer puts the other two right."""
        data, views = manifest.serialize(), views_sql(manifest, str(self.root)).encode()
        if not holds(self.root / MANIFEST, data):
            write_locked(self.root / MANIFEST, data, self.root / LOCK)
        for name, content in {SPARE: data, "views.sql": views}.items():
            if not holds(self.root / name, content):
                write_file(self.root / name, content, durable=name == SPARE)

    def _read(self, name: str) -> Manifest:
        return Manifest.parse((self.root / name).read_bytes(), str(self.root))

    @contextmanager
    def _naming_faults(self, manifest: Manifest) -> Iterator[None]:
        """If reading fails because of a damaged part, say that and not what DuckDB tripped on."""
        try:
            yield
        except (duckdb.Error, OSError, PhotaleError) as error:
            cause = error.__cause__ if isinstance(error, PhotaleError) else error
            if cause is None or isinstance(cause, duckdb.ParserException | duckdb.CatalogException):
                raise
            for part, fault in repair.faults(self.root, manifest).items():
                raise PhotaleError(
                    f"{self.root / part} is {fault}: the next `photale tell` mends the store"
                ) from error
            raise


@contextmanager
def _interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an ordinary error, which would be retried or shown as a crash."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
