"""A store: immutable Parquet parts, and a manifest that one committer replaces."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout
from platformdirs import user_data_path

from photale.errors import PhotaleError
from photale.storage.manifest import Manifest
from photale.storage.schemas import SCHEMAS, conform
from photale.storage.views import views_sql


class Store:
    def __init__(self, root: str | Path | None = None) -> None:
        root = root or os.environ.get("PHOTALE_STORE") or user_data_path("photale")
        self.root = Path(root).expanduser().resolve()

    def exists(self) -> bool:
        return (self.root / "manifest.json").exists()

    def manifest(self) -> Manifest:
        if not self.exists():
            raise PhotaleError(f"no store at {self.root}: `photale tell` makes one")
        return Manifest.parse((self.root / "manifest.json").read_bytes(), str(self.root))

    def connect(self, profile: str | None = None) -> duckdb.DuckDBPyConnection:
        """An in-memory DuckDB over the latest commit, for one profile or for all."""
        # Without this, a query that names a URL would download an extension.
        db = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
        db.execute("SET enable_progress_bar = false")
        db.execute(views_sql(self.manifest(), str(self.root), profile))
        return db

    def write_part(self, table: str, rows: pa.Table) -> str:
        """Write rows where no reader sees them until a commit names the part. Needs no lock."""
        part = self.new_part(table)
        with (self.root / part).open("wb") as file:
            pq.write_table(conform(table, rows), file, compression="zstd", row_group_size=16_384)
            file.flush()
            os.fsync(file.fileno())
        return part

    def new_part(self, table: str) -> str:
        (self.root / "parts" / table).mkdir(parents=True, exist_ok=True)
        return f"parts/{table}/{uuid.uuid4().hex}.parquet"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the store's one committer, making the store if need be. A thread may nest this."""
        if self.exists():
            self.manifest()  # Refuse a newer format before touching anything.
        elif self.root.exists() and not (self.root / "lock").exists() and any(self.root.iterdir()):
            raise PhotaleError(f"{self.root} holds other files: a store needs its own folder")
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / "lock", is_singleton=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(f"waiting for another writer to finish with {self.root}", file=sys.stderr)
            lock.acquire()
        try:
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
            manifest.commit += 1
            yield manifest
            self._publish(manifest)

    def _prepare(self) -> None:
        """Make a new store, or mend the `views.sql` of one that was moved or cut short."""
        manifest = self.manifest() if self.exists() else Manifest()
        # An empty part gives a table its columns before it has rows.
        new = [table for table in SCHEMAS if table not in manifest.parts]
        manifest.add({name: self.write_part(name, SCHEMAS[name].empty_table()) for name in new})
        self._publish(manifest)

    def _publish(self, manifest: Manifest) -> None:
        self._replace("manifest.json", manifest.serialize())
        self._replace("views.sql", views_sql(manifest, str(self.root), movable=True).encode())

    def _replace(self, name: str, data: bytes) -> None:
        unfinished = self.root / f".{name}.part"
        with unfinished.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(self.root / name)
