"""What KAGS read and where it looked, for a "why this sentence" panel."""

import base64
import io
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from duckdb import DuckDBPyConnection as Database
from PIL import Image

#: Cells on each side of a word's map, and how dark a map leaves the least of its cells.
SIDE, DARKEST = 24, 0.8


@dataclass
class Maps:
    """One photo's. A map is a veil to lay over the photo, as an image's address."""

    triples: list[tuple[str, str, str]] = field(default_factory=list)
    #: Each word with its map.
    words: list[tuple[str, str]] = field(default_factory=list)
    activation: str | None = None


def read_maps(db: Database, album_ids: list[str]) -> dict[str, dict[str, Maps]]:
    """By album, then by photo."""
    albums: dict[str, dict[str, Maps]] = {id: defaultdict(Maps) for id in album_ids}

    def rows(columns: str, source: str, order: str) -> list[tuple]:
        query = f"""SELECT album_id, photo_id, {columns} FROM {source}
                    WHERE album_id IN (SELECT unnest(?::VARCHAR[])) ORDER BY {order}"""
        return db.execute(query, [album_ids]).fetchall()

    for album, photo, *triple in rows("head, relation, tail", "concepts", "rank"):
        albums[album][photo].triples.append(tuple(triple))
    for album, photo, side, cells in rows("side, cells", "activation_maps", "position"):
        albums[album][photo].activation = veil(np.reshape(cells, (side, side)))
    boxes = "(SELECT photo_id, list(box ORDER BY number) AS boxes FROM regions GROUP BY ALL)"
    attention = f"attention JOIN {boxes} USING (photo_id)"
    for album, photo, word, weights, own in rows("word, weights, boxes", attention, "number"):
        if word[0].isalnum():
            albums[album][photo].words.append((word, veil(coverage(weights, own))))
    return {album: dict(photos) for album, photos in albums.items()}


def coverage(weights: list[float], boxes: list[list[float]]) -> np.ndarray:
    """(SIDE, SIDE): each box's weight, spread evenly over the cells that it touches."""
    cells = np.zeros((SIDE, SIDE))
    for weight, box in zip(weights, boxes, strict=False):  # There are weights for padding too.
        left, top, right, bottom = (min(int(edge * SIDE), SIDE - 1) for edge in box)
        touched = cells[top : bottom + 1, left : right + 1]
        # By the root of its area, or specks would outshine all else.
        touched += weight / max(1, touched.size) ** 0.5
    return cells


def veil(cells: np.ndarray) -> str:
    """Black, and the clearer where `cells` are higher."""
    # The best tenth is clear, since the peak alone may be one cell.
    low, high = cells.min(), np.quantile(cells, 0.9)
    shade = np.interp(cells, [low, high if high > low else cells.max()], [1, 0])
    alpha = Image.fromarray((255 * DARKEST * shade**2).astype(np.uint8))
    data = io.BytesIO()
    Image.merge("LA", [Image.new("L", alpha.size), alpha]).save(data, "PNG")
    return f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
