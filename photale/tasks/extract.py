"""Embed each distinct photo."""

from pathlib import Path

from duckdb import DuckDBPyConnection as Database
from PIL import Image

from photale.library.images import BadPhotoError, decode, photo_id
from photale.models.hub import fingerprint
from photale.models.siglip import load_encoder
from photale.storage.schemas import from_rows
from photale.tasks.stage import Failure, Output, Stage


class Extract(Stage):
    name = "extract"
    after = ("scan",)
    item = "photo_id"
    unit = "photos"
    batch_size = 128

    def fingerprint(self) -> str:
        return fingerprint(self.settings.extract.model)

    def items(self, db: Database, roots: list[str] | None) -> str:
        return """
            SELECT photo_id AS item, photo_id AS inputs, event, path
            FROM event_photos WHERE given_terms IS NULL
        """

    def compute(self, db: Database) -> Output:
        encoder = load_encoder(self.settings.extract, self.settings.device)
        failures = []

        def load(photo: tuple[str, str]) -> Image.Image | None:
            item, path = photo
            try:
                data = Path(path).read_bytes()
                if photo_id(data) == item:
                    return decode(data, encoder.size)
                failures.append(Failure(item, "changed since it was scanned", passing=True))
            except BadPhotoError as error:
                failures.append(Failure(item, str(error)))
            except OSError as error:
                failures.append(Failure(item, error.strerror or str(error), passing=True))
            return None

        photos = db.sql("SELECT item, path FROM batch").fetchall()
        rows = [
            {"photo_id": item, "embedding": embedding}
            for (item, _), embedding in zip(photos, encoder.embed(photos, load), strict=True)
            if embedding is not None
        ]
        return Output({"features": from_rows("features", rows)}, failures)
