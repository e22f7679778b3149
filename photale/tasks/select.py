"""Form an album from each event, and pick the photos to tell."""

import hashlib
from collections import Counter
from itertools import groupby
from pathlib import PurePath
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Database
from natsort import natsorted, ns

from photale.storage.schemas import from_rows
from photale.tasks.stage import Output, Stage

Photo = dict[str, Any]

_USABLE = """(
    SELECT p.*, h.digest AS features FROM event_photos p
    LEFT JOIN (FROM heads WHERE stage = 'extract' AND cause IS NULL) h ON h.item = p.photo_id
    WHERE h.item IS NOT NULL OR p.given_terms IS NOT NULL
)"""


class Select(Stage):
    name = "select"
    after = ("scan", "extract")
    item = "event"
    unit = "events"
    # An album's id passes from a retired event to a new one, so both must change in one commit.
    batch_size = None
    reusable = False

    def items(self, db: Database, roots: list[str] | None) -> str:
        return f"""
            SELECT event AS item, md5(string_agg(concat(digest, features) ORDER BY path)) AS inputs,
                   event, event AS path
            FROM {_USABLE} GROUP BY event
        """

    def compute(self, db: Database) -> Output:
        query = f"FROM {_USABLE} WHERE event IN (SELECT item FROM batch) ORDER BY event"
        photos = db.sql(query).to_arrow_table().to_pylist()
        albums = {event: in_order(list(p)) for event, p in groupby(photos, lambda p: p["event"])}
        free = db.sql(
            f"""
            SELECT album_id, event, photo_id FROM albums
            WHERE event IN (SELECT item FROM batch) OR event NOT IN (SELECT event FROM {_USABLE})
            """
        ).fetchall()
        taken = {id for (id,) in db.sql("SELECT DISTINCT album_id FROM albums").fetchall()}
        ids = album_ids(albums, free, taken)
        rows = [
            row | {"album_id": ids[event], "album": PurePath(event).name}
            for event, album in albums.items()
            for row in pick(album, self.settings.select.max_photos)
        ]
        return Output({"albums": from_rows("albums", rows)})


def in_order(photos: list[Photo]) -> list[Photo]:
    """As given; else by time, an undated photo following the file named before it."""
    if photos[0]["given_position"] is not None:
        return sorted(photos, key=lambda photo: photo["given_position"])
    photos = natsorted(photos, lambda photo: photo["path"], alg=ns.PATH | ns.IGNORECASE)
    time = min((photo["taken_at"] for photo in photos if photo["taken_at"]), default=0)
    times = {photo["path"]: (time := photo["taken_at"] or time) for photo in photos}
    return sorted(photos, key=lambda photo: times[photo["path"]])


def pick(photos: list[Photo], most: int) -> list[Photo]:
    """Every photo with whether it is told and why. A long album is thinned evenly."""
    firsts: dict[str, Photo] = {}
    for photo in photos:
        firsts.setdefault(photo["photo_id"], photo)
    distinct = list(firsts.values())
    if photos[0]["given_position"] is not None:
        most = len(distinct)
    spread = np.linspace(0, len(distinct) - 1, min(most, len(distinct))).round().astype(int)
    reasons = {photo["path"]: "thinned out" for photo in distinct}
    positions = {distinct[index]["path"]: position for position, index in enumerate(spread)}
    return [
        photo | {"position": positions[path], "picked": True, "reason": "picked"}
        if (path := photo["path"]) in positions
        else photo | {"picked": False, "reason": reasons.get(path, "a copy of another photo")}
        for photo in photos
    ]


def album_ids(
    albums: dict[str, list[Photo]], free: list[tuple[str, str, str]], taken: set[str]
) -> dict[str, str]:
    """Each album inherits the free id that it overlaps most, or gets one that is not `taken`.

    `free` is (album id, event, photo id) for the albums that are being replaced.
    """
    events: dict[str, set[str]] = {}
    for event, photos in albums.items():
        for photo in photos:
            events.setdefault(photo["photo_id"], set()).add(event)
    # An event keeps its own album before any other may claim it.
    overlaps = Counter(
        (event == old_event, event, id)
        for id, old_event, photo in free
        for event in events.get(photo, ())
    )
    ids: dict[str, str] = {}
    given = set()
    for _, event, id in sorted(overlaps, key=lambda o: (not o[0], -overlaps[o], o)):
        if event not in ids and id not in given:
            ids[event] = id
            given.add(id)
    for event in albums.keys() - ids.keys():
        id = event
        while (id := hashlib.sha256(id.encode()).hexdigest()[:12]) in taken:
            pass
        ids[event] = id
    return ids
