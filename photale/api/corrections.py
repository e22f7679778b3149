"""The corrections in a store, as a user lists them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from photale.api.albums import find_album
from photale.configs.profile import profile_name
from photale.storage.store import Store


@dataclass(frozen=True)
class Listed:
    id: int
    kind: str
    album: str | None
    #: The photo's file name, or the start of its id once it is gone.
    photo: str | None
    value: str | None
    made_at: datetime
    #: Its photo or album is gone. It holds again if they come back.
    lost: bool


def corrections(
    album: str | None = None, *, store: str | Path | None = None, profile: str = "default"
) -> list[Listed]:
    """An album's corrections, or all, oldest first."""
    target = Store(store)
    if not album and not target.manifest().corrections:
        return []
    with target.connect(profile_name(profile)) as db:
        rows = db.execute(
            """
            WITH names AS (
                SELECT photo_id, min(parse_filename(path)) AS name FROM event_photos GROUP BY ALL
            ), anchors AS (
                SELECT id, bool_or(photo_id IN (SELECT photo_id FROM names)) AS present,
                       bool_or(photo_id IN (SELECT photo_id FROM albums)) AS in_albums
                FROM (SELECT id, unnest(album_photos) AS photo_id FROM corrections) GROUP BY id
            )
            SELECT id, c.kind, coalesce(a.album, c.album), coalesce(old.name, c.photo_id[:8]),
                CASE c.kind WHEN 'swap' THEN coalesce(new.name, c.value[:8])
                    WHEN 'forget' THEN len(album_photos) || ' photos' ELSE c.value END,
                made_at,
                -- A profile that has not told the album yet has not lost it.
                c.kind <> 'forget' AND (
                    a.id IS NULL AND (in_albums OR NOT present)
                    OR c.photo_id NOT NULL AND old.name IS NULL
                    OR c.kind = 'swap' AND new.name IS NULL
                )
            FROM corrections c LEFT JOIN album_corrections a USING (id) LEFT JOIN anchors USING (id)
            LEFT JOIN names old ON old.photo_id = c.photo_id
            LEFT JOIN names new ON new.photo_id = c.value
            WHERE $1::VARCHAR IS NULL OR coalesce(a.album_id, c.album_id) = $1 ORDER BY id
            """,
            [find_album(db, album) if album else None],
        ).fetchall()
    return [Listed(*row) for row in rows]
