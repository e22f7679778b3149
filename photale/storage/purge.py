"""Take an album off the disk, with its history. Parts are immutable, so they are replaced."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.storage import corrections
from photale.storage.corrections import Correction
from photale.storage.manifest import Manifest
from photale.storage.parts import read_part
from photale.storage.schemas import SCHEMAS
from photale.storage.store import Store

#: Each fills a temporary table. Whatever another album still uses is `kept`.
_SURVEY = {
    "own": "SELECT file, photo_id FROM parts.albums WHERE album_id = $album",
    "others": """
        SELECT file, photo_id, event FROM heads h JOIN parts.photos USING (key, event)
        WHERE file NOT IN (SELECT file FROM own)
           OR file IN (SELECT file FROM albums WHERE profile = $profile AND album_id <> $album)
    """,
    # A folder with nothing else to tell goes whole, its unreadable files included.
    "gone_folders": """
        SELECT event FROM parts.photos WHERE file IN (SELECT file FROM own)
        EXCEPT SELECT event FROM others
        WHERE photo_id NOT IN (SELECT item FROM failures WHERE stage = 'extract')
    """,
    "kept": "FROM others WHERE event NOT IN (FROM gone_folders)",
    "gone_photos": """
        SELECT photo_id FROM own
        UNION SELECT photo_id FROM parts.photos WHERE event IN (FROM gone_folders)
        EXCEPT SELECT photo_id FROM kept
    """,
    "gone_files": """
        SELECT file FROM own
        UNION SELECT file FROM parts.photos WHERE photo_id IN (FROM gone_photos)
        UNION SELECT item FROM parts.ledger WHERE stage = 'scan' AND event IN (FROM gone_folders)
        EXCEPT SELECT file FROM kept
    """,
    # The same album may have had other ids, earlier or in other profiles.
    "gone_albums": """
        SELECT album_id FROM parts.albums WHERE file IN (FROM gone_files)
        EXCEPT SELECT album_id FROM albums WHERE file NOT IN (FROM gone_files)
        UNION SELECT $album
    """,
    "gone_events": """
        SELECT event FROM parts.albums WHERE album_id IN (FROM gone_albums)
        EXCEPT SELECT event FROM albums WHERE album_id NOT IN (FROM gone_albums)
    """,
    "its_names": "SELECT album FROM parts.albums WHERE album_id IN (FROM gone_albums)",
    "gone_names": """
        FROM its_names EXCEPT SELECT album FROM albums WHERE album_id NOT IN (FROM gone_albums)
    """,
    "gone_paths": """
        SELECT path FROM parts.photos WHERE file IN (FROM gone_files)
        EXCEPT SELECT path FROM parts.photos WHERE file IN (SELECT file FROM kept)
    """,
    "traces": """
        SELECT key, album_id FROM parts.terms WHERE photo_id IN (FROM gone_photos)
        UNION SELECT key, album_id FROM parts.sentences WHERE photo_id IN (FROM gone_photos)
    """,
    # An album that once held one of the photos loses its history: half a result is no result.
    "gone_keys": """
        SELECT key FROM traces
        UNION SELECT key FROM parts.photos WHERE photo_id IN (FROM gone_photos)
        UNION SELECT key FROM parts.ledger
        WHERE item IN (SELECT album_id FROM traces) AND key NOT IN (SELECT key FROM heads)
    """,
}

#: A row goes if any of its columns has a value that is gone.
_GONE = {
    "key": "FROM gone_keys",
    "file": "FROM gone_files",
    "photo_id": "FROM gone_photos",
    "album_id": "FROM gone_albums",
    "album": "FROM gone_names",
    "item": """
        FROM gone_files UNION FROM gone_photos UNION FROM gone_albums UNION FROM gone_events
    """,
}

# A photo that another album shares may have been read from the forgotten folder.
_UNNAMED = """REPLACE (
    if(path IN (FROM gone_paths), NULL, path) AS path,
    if(path IN (FROM gone_paths) OR event IN (FROM gone_events), NULL, event) AS event
)"""


@dataclass(frozen=True)
class Forgotten:
    #: How many distinct photos the store no longer knows, and how many other albums still use.
    photos: int
    shared: int
    #: The correction that keeps the album from coming back.
    correction: int


def purge_album(store: Store, profile: str, album_id: str) -> Forgotten:
    """Remove the album from every profile, and leave only hashes by which to pass it over."""
    with store.lock(), store.connect() as db:
        for table, query in _SURVEY.items():
            given = {"album": album_id, "profile": profile}
            used = {name: value for name, value in given.items() if f"${name}" in query}
            db.execute(f"CREATE TEMP TABLE {table} AS {query}", used)
        photos = _column(db, "FROM gone_photos")
        files = _column(
            db,
            """SELECT md5(item || inputs) FROM heads
               WHERE stage = 'scan' AND item IN (FROM gone_files)""",
        )
        shared = _column(db, "SELECT photo_id FROM own EXCEPT FROM gone_photos")
        with store.commit() as manifest:
            _drop_corrections(db, manifest, set(photos))
            _drop_sources(db, manifest)
            for table in _album_tables():
                gone = [f"{c} IN ({q})" for c, q in _GONE.items() if c in SCHEMAS[table].names]
                if table == "sheet_keys":  # It knows albums by name alone, so a namesake's go too.
                    gone = ["album IN (FROM its_names)"]
                query = f"""SELECT * {_UNNAMED if table == "ledger" else ""} FROM part
                            WHERE ({" OR ".join(gone)}) IS NOT true"""
                _rewrite(store, db, manifest, table, query)
            (mark,) = corrections.record(
                manifest, [Correction("forget", album_photos=photos, files=files)]
            )
        _delete_unlisted_parts(store)
    return Forgotten(len(photos), len(shared), mark.id)


def rescan_passed_over(store: Store, manifest: Manifest) -> None:
    """Have `scan` look again at files that it read and left out, once a `forget` is undone."""
    with store.connect() as db:
        passed_over = "stage = 'scan' AND digest = 'empty' AND cause IS NULL"
        items = f"SELECT item FROM heads WHERE {passed_over}"
        db.execute(f"CREATE TEMP TABLE passed_over AS {items}")
        _rewrite(store, db, manifest, "ledger", "FROM part WHERE item NOT IN (FROM passed_over)")


def _album_tables() -> list[str]:
    # `scores` has a column `file` too, but it names a file of stories.
    return [
        table for table, schema in SCHEMAS.items() if {"key", "album"}.intersection(schema.names)
    ]


def _rewrite(store: Store, db: Database, manifest: Manifest, table: str, query: str) -> None:
    """Replace each of the table's parts that `query`, which reads `part`, would change."""
    for number, part in enumerate(manifest.parts[table]):
        before = read_part(store.root, part)
        after = db.register("part", before).sql(query).to_arrow_table()
        if len(after) < len(before) or _blanks(after) > _blanks(before):
            manifest.parts[table][number] = store.write_part(table, after)


def _blanks(rows: pa.Table) -> int:
    return sum(column.null_count for column in rows.columns)


def _drop_corrections(db: Database, manifest: Manifest, photos: set[str]) -> None:
    albums = _column(db, "FROM gone_albums")
    elsewhere = _column(
        db, "SELECT id FROM album_corrections WHERE album_id NOT IN (FROM gone_albums)"
    )
    inside = _column(db, "SELECT id FROM album_corrections WHERE album_id IN (FROM gone_albums)")
    ids = [
        each.id
        for each in corrections.read(manifest)
        if each.photo_id in photos
        or (each.id not in elsewhere and (each.id in inside or each.album_id in albums))
    ]
    corrections.remove(manifest, ids)


def _drop_sources(db: Database, manifest: Manifest) -> None:
    emptied = db.execute(
        """
        SELECT root FROM (SELECT unnest(?::VARCHAR[]) AS root) JOIN heads ON under(event, [root])
        WHERE stage = 'scan' GROUP BY root HAVING bool_and(item IN (FROM gone_files))
        """,
        [list(manifest.sources)],
    ).fetchall()
    for (root,) in emptied:
        del manifest.sources[root]


def _delete_unlisted_parts(store: Store) -> None:
    """No grace period: parts that compaction replaced, or a crash left, hold the album too."""
    parts = store.manifest().parts
    for table in _album_tables():
        live = {store.root / part for part in parts[table]}
        for file in set((store.root / "parts" / table).iterdir()) - live:
            file.unlink()


def _column(db: Database, query: str) -> list[Any]:
    return sorted(value for (value,) in db.sql(query).fetchall())
