"""Form albums from the candidate events, and pick the photos to tell."""

import hashlib
from collections import Counter
from dataclasses import replace
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.library.events import Event, main_spell, name_by_time
from photale.library.looks import Look
from photale.library.photo import Photo
from photale.library.picking import PICKED, judge, shortlist, split_by_content
from photale.library.places import name_place
from photale.models import hub
from photale.models.paperwork import is_paperwork
from photale.storage.schemas import TEXT, from_rows
from photale.tasks.corrections import PICK_CORRECTIONS, correct_picks
from photale.tasks.extract import to_embed
from photale.tasks.scan import candidate_events
from photale.tasks.stage import Output, Stage


class Select(Stage):
    name = "select"
    after = ("scan", "extract")
    item = "event"
    unit = "events"
    # An album's id passes from a retired event to a new one, so both must change in one commit.
    batch_size = None
    reusable = False

    def fingerprint(self) -> str:
        return hub.fingerprint(hub.learned(self.settings.select.weights))

    def items(self, db: Database, roots: list[str] | None) -> str:
        embedded = _embedded(db)
        corrections = dict(db.sql(f"FROM {PICK_CORRECTIONS}").fetchall())
        rows = []
        for event in self._ready(db, embedded):
            facts = [
                (p.digest, p.taken_at, embedded.get(p.photo_id), corrections.get(p.photo_id))
                for p in event.photos
            ]
            inputs = hashlib.sha256(repr([event.kind, facts]).encode()).hexdigest()[:32]
            rows.append({"event": event.key, "inputs": inputs})
        db.register("ready", pa.Table.from_pylist(rows, pa.schema({"event": TEXT, "inputs": TEXT})))
        return "SELECT event AS item, inputs, event, event AS path FROM ready"

    def _ready(self, db: Database, embedded: dict[str, str]) -> list[Event]:
        """The events, less those that `extract` has yet to reach or could read nothing of."""
        return [
            event
            for event in candidate_events(db)
            if any(photo.photo_id in embedded for photo in event.photos)
            or not to_embed(event, self.manifest)
        ]

    def compute(self, db: Database) -> Output:
        embedded = _embedded(db)
        ready = self._ready(db, embedded)
        due = {item for (item,) in db.sql("SELECT item FROM batch").fetchall()}
        events = [event for event in ready if event.key in due]
        looks = self._looks(db, [photo for event in events for photo in shortlist(event)])
        wanted = {photo.photo_id for event in events for photo in to_embed(event, self.manifest)}
        failed = wanted - embedded.keys()

        albums = {}
        for event in events:
            first, *others = split_by_content(event, looks)
            albums[event.key] = replace(event, photos=first)
            for photos in others:
                name = name_by_time(photos)
                albums[f"{event.key}/{name}"] = replace(event, name=name, photos=photos)
        old = db.sql("SELECT album_id, event, photo_id FROM albums").fetchall()
        staying = {event.key for event in ready} - due
        free = [row for row in old if row[1] not in staying]
        ids = album_ids(albums, free, taken={row[0] for row in old})
        rows = [
            row | {"album_id": ids[key]}
            for key, album in albums.items()
            for row in self._rows(album, looks, failed)
        ]
        return Output({"albums": from_rows("albums", rows)})

    def _looks(self, db: Database, photos: list[Photo]) -> dict[str, Look]:
        db.register("listed", pa.table({"photo_id": pa.array([p.photo_id for p in photos], TEXT)}))
        features = db.sql("FROM features SEMI JOIN listed USING (photo_id)").to_arrow_table()
        if not len(features):
            return {}
        embeddings = features["embedding"].combine_chunks().flatten().to_numpy()
        embeddings = embeddings.reshape(len(features), -1)
        paperwork = is_paperwork(embeddings, hub.learned(self.settings.select.weights))
        ids, *measured = (features[c].to_pylist() for c in ("photo_id", "sharpness", "glance"))
        return dict(zip(ids, map(Look, embeddings, *measured, paperwork), strict=True))

    def _rows(self, album: Event, looks: dict[str, Look], failed: set[str]) -> list[dict[str, Any]]:
        settings = self.settings.select
        reasons = judge(album, looks, failed, settings.max_photos, settings.handful)
        about: dict[str, Any] = {"album": album.name, "event": album.key}
        if PICKED in reasons.values():
            about |= when_and_where(album.photos)
        rows = [
            about
            | {"file": photo.file, "path": photo.path, "photo_id": photo.photo_id}
            | {"picked": reasons[photo] == PICKED, "reason": reasons[photo]}
            for photo in album.photos
        ]
        possible = [
            c for c in self.manifest.corrections if not {c["photo_id"], c["value"]} & failed
        ]
        return correct_picks(rows, possible)


def _embedded(db: Database) -> dict[str, str]:
    """The digest of each photo's features."""
    query = "SELECT item, digest FROM heads WHERE stage = 'extract' AND cause IS NULL"
    return dict(db.sql(query).fetchall())


def when_and_where(photos: list[Photo]) -> dict[str, Any]:
    """For the title. A screenshot, or the odd photo from a wrong clock, has no say in it."""
    dated = [photo for photo in photos if not photo.screenshot and photo.instant is not None]
    spell = main_spell(sorted(dated, key=lambda photo: photo.instant or 0))
    times = [photo.taken_at for photo in spell or dated if photo.taken_at]
    return {
        "started_at": min(times, default=None),
        "ended_at": max(times, default=None),
        "place": name_place([photo.position for photo in photos if photo.position]),
    }


def album_ids(
    albums: dict[str, Event], free: list[tuple[str, str, str]], taken: set[str]
) -> dict[str, str]:
    """Each album inherits the free id that it overlaps most, or gets one that is not `taken`.

    `free` is (album id, event, photo id) for the albums that are being replaced.
    """
    holders: dict[str, set[str]] = {}
    for key, album in albums.items():
        for photo in album.photos:
            holders.setdefault(photo.photo_id, set()).add(key)
    # An event keeps its own album before any other may claim it.
    overlaps = Counter(
        (albums[key].key == old_event, key, id)
        for id, old_event, photo in free
        for key in holders.get(photo, ())
    )
    ids: dict[str, str] = {}
    given = set()
    for _, key, id in sorted(overlaps, key=lambda o: (not o[0], -overlaps[o], o)):
        if key not in ids and id not in given:
            ids[key] = id
            given.add(id)
    for key in albums.keys() - ids.keys():
        id = key
        while (id := hashlib.sha256(id.encode()).hexdigest()[:12]) in taken:
            pass
        ids[key] = id
    return ids
