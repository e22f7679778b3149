"""A user's corrections.

Nothing can recompute them, so they live in the manifest itself and not in a Parquet part.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from photale.errors import PhotaleError
from photale.storage.manifest import Manifest

Kind = Literal[
    "ban", "add", "occasion", "swap", "drop", "keep", "sentence", "bridge", "title", "forget"
]

_COLUMNS = {
    "id": "INTEGER",
    "kind": "VARCHAR",
    "value": "VARCHAR",
    "photo_id": "VARCHAR",
    "words": ["VARCHAR"],
    "album_id": "VARCHAR",
    "album": "VARCHAR",
    "album_photos": ["VARCHAR"],
    "files": ["VARCHAR"],
    "made_at": "TIMESTAMP",
}


@dataclass(frozen=True)
class Correction:
    kind: Kind
    #: The term or the text; for a swap, the id of the photo that comes in.
    value: str | None = None
    #: The photo corrected, or the one before a bridge. None for the whole album.
    photo_id: str | None = None
    #: Every form of a banned word.
    words: list[str] = field(default_factory=list)
    #: The album as it was then. Its photos find it again, whatever becomes of its id and name.
    album_id: str | None = None
    album: str | None = None
    album_photos: list[str] = field(default_factory=list)
    #: Hashes by which `scan` passes over a forgotten album's files without knowing their names.
    files: list[str] = field(default_factory=list)
    id: int = 0
    made_at: str = ""


def read(manifest: Manifest) -> list[Correction]:
    """Oldest first. Where two disagree, the later holds."""
    return [Correction(**values) for values in manifest.corrections]


def record(manifest: Manifest, corrections: Iterable[Correction]) -> list[Correction]:
    first = max((correction.id for correction in read(manifest)), default=0) + 1
    now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")
    made = [replace(each, id=id, made_at=now) for id, each in enumerate(corrections, first)]
    manifest.corrections += map(asdict, made)
    return made


def remove(manifest: Manifest, ids: Iterable[int]) -> list[Correction]:
    known, ids = {correction.id: correction for correction in read(manifest)}, set(ids)
    if unknown := ids - known.keys():
        raise PhotaleError(f"no correction {min(unknown)}: `photale edit` lists them")
    manifest.corrections = [values for values in manifest.corrections if values["id"] not in ids]
    return [known[id] for id in sorted(ids)]


def as_json(manifest: Manifest) -> tuple[str, str]:
    """The corrections and their types, as DuckDB's `from_json` takes them."""
    return json.dumps(manifest.corrections), json.dumps([_COLUMNS])
