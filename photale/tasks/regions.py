"""Region vectors and feature maps, between the store's float16 bytes and a network's arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.errors import PhotaleError
from photale.storage.schemas import TEXT

HALF = np.dtype("<f2")

#: (shape, dtype) to an array of zeros. Training puts its arrays on the disk.
Allocate = Callable[[tuple[int, ...], np.dtype], np.ndarray]


@dataclass(frozen=True)
class Regions:
    vectors: np.ndarray  # (photos, count, width), best first
    mask: np.ndarray  # (photos, count), False where a photo has fewer


def pack(values: np.ndarray) -> bytes:
    limit = np.finfo(HALF).max
    return values.clip(-limit, limit).astype(HALF).tobytes()


def read_regions(
    db: Database, photo_ids: Sequence[str], count: int, allocate: Allocate = np.zeros
) -> Regions:
    """The best `count` regions of each photo, in the order of `photo_ids`."""
    vectors, mask = None, np.zeros((len(photo_ids), count), bool)
    view = f"(FROM regions WHERE number < {count})"
    for rows, numbers, values in _stream(db, photo_ids, view, "number", "vector"):
        if vectors is None:
            vectors = allocate((*mask.shape, values.shape[1]), HALF)
        vectors[rows, numbers], mask[rows, numbers] = values, True
    if vectors is None:
        raise PhotaleError("these photos have no regions: --set extract.method=regions")
    return Regions(vectors, mask)


def read_maps(db: Database, photo_ids: Sequence[str], allocate: Allocate = np.zeros) -> np.ndarray:
    """(photos, side * side, channels)"""
    maps = None
    for rows, sides, values in _stream(db, photo_ids, "feature_maps", "side", "activations"):
        values = values.reshape(len(rows), sides[0] ** 2, -1)
        if maps is None:
            maps = allocate((len(photo_ids), *values.shape[1:]), HALF)
        maps[rows] = values
    if maps is None:
        raise PhotaleError("these photos have no feature maps: --unset regions.resnet")
    return maps


def _stream(
    db: Database, photo_ids: Sequence[str], view: str, number: str, blob: str
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each row's place in `photo_ids`, its `number` and its values. They may not fit in memory."""
    wanted = {"photo_id": pa.array(photo_ids, TEXT), "place": np.arange(len(photo_ids))}
    db.register("wanted_photos", pa.table(wanted))
    query = f"SELECT place, {number}, {blob} FROM {view} JOIN wanted_photos USING (photo_id)"
    for batch in db.sql(query).to_arrow_reader(256):
        blobs = batch[blob].to_pylist()
        if len(set(map(len, blobs))) > 1:
            raise PhotaleError("these photos' regions differ in width: `photale rerun extract`")
        values = np.frombuffer(b"".join(blobs), HALF).reshape(len(batch), -1)
        yield batch["place"].to_numpy(), batch[number].to_numpy(), values
