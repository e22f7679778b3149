"""The run history of the server that `serve` starts. This module does without Prefect's imports."""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

from photale.models.hub import cache_folder
from photale.storage.store import Store


def history_folder(store: Store) -> Path:
    if isinstance(store.root, Path):
        return store.root / "prefect"
    # SQLite cannot live in a bucket.
    return cache_folder() / f"prefect-{hashlib.sha256(bytes(store.root)).hexdigest()[:12]}"


def erase_history(store: Store) -> None:
    """Delete the past runs, whose artifacts, parameters and logs name albums and tell stories.

    Deployments and runs to come stay. It makes no difference whether the server is running.
    """
    if not (file := history_folder(store) / "prefect.db").exists():
        return
    with closing(sqlite3.connect(file, timeout=60)) as database:
        database.executescript(
            """
            PRAGMA foreign_keys = ON;
            BEGIN IMMEDIATE;
            DELETE FROM flow_run WHERE end_time IS NOT NULL OR parent_task_run_id IS NOT NULL;
            DELETE FROM artifact;
            DELETE FROM artifact_collection;
            DELETE FROM log;
            DELETE FROM events;
            DELETE FROM event_resources;
            COMMIT;
            -- Deleted rows linger in free pages and in the write-ahead log.
            VACUUM;
            PRAGMA wal_checkpoint(TRUNCATE);
            """
        )
