"""`extract`, with each photo's regions and feature map beside its embedding."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Database

from photale.models.detectors import choice
from photale.models.detectors.base import Detections, UndetectedError
from photale.models.devices import torch_device
from photale.storage.schemas import TEXT, from_rows
from photale.tasks.extract import Extract, read_photo
from photale.tasks.regions import pack
from photale.tasks.stage import Failure, Output

Row = dict[str, Any]


class ExtractRegions(Extract):
    reads = ("extract", "regions")

    def fingerprint(self) -> str:
        return f"{super().fingerprint()} {choice.fingerprint(self.settings.regions)}"

    def compute(self, db: Database) -> Output:
        settings, device = self.settings.regions, self.settings.device
        detector, resnet = choice.load(settings, torch_device(device), self.fingerprint())
        embedded = super().compute(db)
        features, failures = embedded.tables["features"], embedded.failures
        paths = dict(db.sql("SELECT item, path FROM batch").fetchall())
        regions: list[Row] = []
        maps: list[Row] = []
        for item in features["photo_id"].to_pylist():
            image = read_photo(item, paths[item], settings.size)
            if isinstance(image, Failure):
                failures.append(image)
                continue
            try:
                found = detector.detect(image, PurePath(paths[item]).stem)
            except UndetectedError as error:
                # Passing, since a TSV knows a photo by its name, which is no part of the key.
                failures.append(Failure(item, str(error), passing=True))
                continue
            regions += [{"photo_id": item} | row for row in _best(found, settings.count)]
            grid = resnet.feature_map(image) if resnet else found.feature_map
            if grid is not None and settings.resnet != "none":
                maps.append({"photo_id": item, "side": len(grid), "activations": pack(grid)})

        failed = pa.array([failure.item for failure in failures], TEXT)
        tables = {
            "features": features.filter(~pc.field("photo_id").isin(failed)),
            "regions": from_rows("regions", regions),
            "feature_maps": from_rows("feature_maps", maps),
        }
        return Output(tables, failures)


def _best(found: Detections, count: int) -> Iterator[Row]:
    """Regions without scores keep the order that they came in."""
    scores = np.zeros(len(found.boxes)) if found.scores is None else found.scores
    for number, index in enumerate(np.argsort(-scores, kind="stable")[:count]):
        yield {
            "number": number,
            "label": found.labels[index] if found.labels else None,
            "score": None if found.scores is None else float(scores[index]),
            "box": found.boxes[index].clip(0, 1).tolist(),
            "vector": pack(found.vectors[index]),
        }
