"""Find photos, read each new one's identity, time and place, and form candidate events."""

import json
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.library.events import HANDPICKED, Event, form_events
from photale.library.images import BadPhotoError, open_image, photo_id
from photale.library.metadata import describe
from photale.library.names import on_disk
from photale.library.photo import Photo
from photale.library.sources import ALBUMS, LOOSE, TERMS, Found, find
from photale.library.takeout import Sidecar, read_sidecar
from photale.library.walk import Walk
from photale.models.devices import cores
from photale.storage.files import at_hand
from photale.storage.schemas import from_rows
from photale.tasks.stage import Failure, Output, Stage

#: The events last asked for, by their folder and a hash of its photos.
_formed: dict[tuple[str, int], list[Event]] = {}


class Scan(Stage):
    name = "scan"
    item = "file"
    unit = "files"
    batch_size = 2048
    shared = True

    def items(self, db: Database, roots: list[str] | None) -> str:
        sources = {r: p for r, p in self.manifest.sources.items() if roots is None or r in roots}
        known = db.sql("SELECT path FROM heads WHERE stage = 'scan'").fetchall() if sources else []
        walk = Walk({path for (path,) in known})
        found: list[Found] = []
        seen = []
        for root, paths in sources.items():
            # A root without photos is an unplugged drive: what it held is kept.
            if files := list(find(root, paths, walk)):
                found += files
                seen.append(root)
            else:
                print(f"nothing found at {root}: its stories are kept", file=sys.stderr)
        for folder, cause in walk.unreadable.items():
            print(f"skipped {folder}: {cause}", file=sys.stderr)
        if walk.summary():
            print(f"passed over {walk.summary()}", file=sys.stderr)

        columns = zip(*found, strict=True) if found else [[]] * len(Found._fields)
        db.register("found", pa.table([pa.array(c, pa.string()) for c in columns], Found._fields))
        db.execute("SET VARIABLE seen = ?::VARCHAR[]", [seen])
        db.execute("SET VARIABLE unreadable = ?::VARCHAR[]", [list(walk.unreadable)])
        return """
            FROM (SELECT DISTINCT to_json([event, path])::VARCHAR AS item, inputs, event, path
                  FROM found)
            WHERE md5(item || inputs) NOT IN (FROM forgotten_files)
            UNION ALL
            SELECT item, inputs, event, path FROM heads ANTI JOIN found USING (event, path)
            WHERE stage = 'scan' AND (NOT under(event, getvariable('seen'))
                                      OR under(path, getvariable('unreadable')))
        """

    def compute(self, db: Database) -> Output:
        with ThreadPoolExecutor(cores()) as pool:
            batch = db.table("batch").to_arrow_table().to_pylist()
            results = list(pool.map(lambda entry: _read(entry, self.settle), batch))
        # A forgotten photo stays forgotten when it is moved or copied.
        forgotten = {id for (id,) in db.sql("FROM forgotten_photos").fetchall()}
        rows = [r for r in results if isinstance(r, dict) and r["photo_id"] not in forgotten]
        failures = [failure for failure in results if isinstance(failure, Failure)]
        return Output({"photos": from_rows("photos", rows)}, failures)


def _read(entry: dict[str, str], settle: float) -> dict[str, Any] | Failure:
    row: dict[str, Any] = {"file": entry["item"], "event": entry["event"], "path": entry["path"]}
    row |= json.loads(entry["inputs"])
    if "given_terms" in row:
        given = {name: row[name] for name in ("given_position", "given_terms")}
        return row | {"photo_id": photo_id(json.dumps(given).encode())}
    if abs(time.time() - row.get("mtime", 0) / 1e9) < settle:
        return Failure(entry["item"], "may still be being copied", passing=True)
    path = on_disk(entry["path"])
    try:
        sidecar = read_sidecar(path.with_name(row["sidecar"])) if "sidecar" in row else Sidecar()
        with open_image(source := at_hand(path)) as image:
            return row | describe(image, path, sidecar) | {"photo_id": photo_id(source)}
    except BadPhotoError as error:
        return Failure(entry["item"], str(error))
    except OSError as error:
        # A listed photo that is not there leaves its album. Any other fault may pass.
        deleted = isinstance(error, FileNotFoundError) and "mtime" not in row
        return Failure(entry["item"], error.strerror or str(error), passing=not deleted)


def candidate_events(db: Database) -> list[Event]:
    """The events of all scanned photos. Callers share them, and must not change them.

    They are not stored, since one new photo can move a boundary between old ones. A process forms
    a folder's again only when its photos have changed.
    """
    global _formed
    query = "SELECT event, sum(hash(digest)) FROM event_photos GROUP BY event ORDER BY event"
    states, before = db.sql(query).fetchall(), _formed
    changed = [state[0] for state in states if state not in before]
    fresh = dict(_form_events(db, changed)) if changed else {}
    _formed = now = {s: before[s] if s in before else fresh[s[0]] for s in states}
    return [event for events in now.values() for event in events]


def _form_events(db: Database, folders: list[str]) -> Iterator[tuple[str, list[Event]]]:
    columns = ", ".join(field.name for field in fields(Photo) if field.name != "instant")
    query = f"""SELECT event, {columns} FROM event_photos
                WHERE event IN (SELECT unnest(?::VARCHAR[])) ORDER BY event, path"""
    for folder, files in groupby(db.execute(query, [folders]).fetchall(), itemgetter(0)):
        photos = [Photo(*row[1:]) for row in files]
        # Many loose photos are a shell's `*.jpg`, which means the folder.
        few_loose = folder.startswith(LOOSE) and len(photos) <= HANDPICKED
        yield folder, form_events(folder, photos, few_loose or folder.startswith((ALBUMS, TERMS)))
