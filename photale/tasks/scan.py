"""Find photos, and read each new one's identity, time and place."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.library.images import BadPhotoError, open_image, photo_id
from photale.library.metadata import describe
from photale.library.sources import Found, find
from photale.storage.schemas import from_rows
from photale.tasks.stage import Failure, Output, Stage


class Scan(Stage):
    name = "scan"
    item = "file"
    unit = "files"
    batch_size = 2048
    shared = True

    def items(self, db: Database, roots: list[str] | None) -> str:
        found: list[Found] = []
        seen = []
        for root, paths in self.manifest.sources.items():
            # A root without photos is an unplugged drive: what it held is kept.
            if (roots is None or root in roots) and (files := list(find(root, paths))):
                found += files
                seen.append(root)
        columns = zip(*found, strict=True) if found else [[]] * len(Found._fields)
        db.register("found", pa.table([pa.array(c, pa.string()) for c in columns], Found._fields))
        db.execute("SET VARIABLE seen = ?::VARCHAR[]", [seen])
        return """
            SELECT DISTINCT to_json([event, path])::VARCHAR AS item, inputs, event, path FROM found
            UNION ALL
            SELECT item, inputs, event, path FROM heads
            WHERE stage = 'scan' AND NOT under(event, getvariable('seen'))
        """

    def compute(self, db: Database) -> Output:
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(_read, db.table("batch").to_arrow_table().to_pylist()))
        rows = [row for row in results if isinstance(row, dict)]
        failures = [failure for failure in results if isinstance(failure, Failure)]
        return Output({"photos": from_rows("photos", rows)}, failures)


def _read(entry: dict[str, str]) -> dict[str, Any] | Failure:
    row = {"file": entry["item"], "event": entry["event"], "path": entry["path"]}
    row |= json.loads(entry["inputs"])
    if "given_terms" in row:
        return row | {"photo_id": photo_id(entry["inputs"].encode())}
    try:
        data = Path(entry["path"]).read_bytes()
        return row | {"photo_id": photo_id(data)} | describe(open_image(data))
    except BadPhotoError as error:
        return Failure(entry["item"], str(error))
    except OSError as error:
        return Failure(entry["item"], error.strerror or str(error), passing=True)
