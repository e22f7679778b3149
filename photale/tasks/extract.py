"""Embed each distinct photo that could be picked."""

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from PIL import Image

from photale.library.events import Event
from photale.library.images import BadPhotoError, decode, photo_id
from photale.library.looks import measure
from photale.library.names import on_disk
from photale.library.photo import Photo, distinct
from photale.library.picking import shortlist
from photale.library.sources import TERMS
from photale.models.hub import fingerprint
from photale.models.siglip import load_encoder
from photale.storage.manifest import Manifest
from photale.storage.schemas import TEXT, from_rows
from photale.tasks.scan import candidate_events
from photale.tasks.stage import Failure, Output, Stage


class Extract(Stage):
    name = "extract"
    after = ("scan",)
    item = "photo_id"
    unit = "photos"
    batch_size = 128
    uses_gpu = True

    def fingerprint(self) -> str:
        return fingerprint(self.settings.extract.model)

    def items(self, db: Database, roots: list[str] | None) -> str:
        rows = [
            {"item": photo.photo_id, "event": event.key, "path": photo.path}
            for event in candidate_events(db)
            for photo in to_embed(event, self.manifest)
        ]
        schema = pa.schema(dict.fromkeys(("item", "event", "path"), TEXT))
        db.register("to_embed", pa.Table.from_pylist(rows, schema))
        return "SELECT item, item AS inputs, event, path FROM to_embed"

    def compute(self, db: Database) -> Output:
        encoder = load_encoder(self.settings.extract, self.settings.device)
        failures, looks = [], {}

        def load(photo: tuple[str, str]) -> Image.Image | None:
            image = read_photo(*photo, encoder.size)
            if isinstance(image, Failure):
                failures.append(image)
                return None
            looks[photo[0]] = measure(image)
            return image

        photos = db.sql("SELECT item, path FROM batch").fetchall()
        rows = [
            {"photo_id": item, "embedding": embedding, **looks[item]}
            for (item, _), embedding in zip(photos, encoder.embed(photos, load), strict=True)
            if embedding is not None
        ]
        return Output({"features": from_rows("features", rows)}, failures)


def read_photo(item: str, path: str, size: int) -> Image.Image | Failure:
    try:
        data = on_disk(path).read_bytes()
        if photo_id(data) == item:
            return decode(data, size)
        return Failure(item, "changed since it was scanned", passing=True)
    except BadPhotoError as error:
        return Failure(item, str(error))
    except OSError as error:
        return Failure(item, error.strerror or str(error), passing=True)


def to_embed(event: Event, manifest: Manifest) -> list[Photo]:
    """An event's shortlist, and any of its photos that a correction names."""
    if event.key.startswith(TERMS):
        return []
    named = {each[field] for each in manifest.corrections for field in ("photo_id", "value")}
    return distinct(shortlist(event) + [p for p in event.photos if p.photo_id in named])
