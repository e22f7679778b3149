"""Albums and their order given outright: a manifest in CSV or JSON, or VIST's own JSON."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from photale.errors import PhotaleError
from photale.library.names import on_disk
from photale.library.walk import Walk
from photale.storage.files import locate

SUFFIXES = (".csv", ".tsv", ".json", ".json.gz")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEADINGS = {
    "album": ("album", "album name", "album id", "event", "story"),
    "path": ("path", "photo", "file", "filename", "file name", "file path", "photo path", "image"),
    "position": ("position", "order", "index", "number"),
}
_LAYOUTS = '{"album": ["a.jpg", ...]} or [{"album": ..., "path": ...}, ...]'


class Listed(NamedTuple):
    #: Unique within the file.
    key: str
    name: str
    photos: list[Path]


def read_albums(path: Path) -> list[Listed] | None:
    """None for a JSON file that lists terms, not photos."""
    try:
        data = path.read_bytes()
        if path.suffix.lower() in (".csv", ".tsv"):
            text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=9).best()
            return _albums(path, _csv_rows(str(text or "").removeprefix("\ufeff")))
        document = json.loads(gzip.decompress(data) if path.suffix.lower() == ".gz" else data)
        if isinstance(document, dict) and "annotations" in document:
            return _vist(path, document["annotations"])
        return None if _lists_terms(document) else _albums(path, _json_rows(document))
    except json.JSONDecodeError as error:
        raise PhotaleError(f"{path} is not JSON: {error}") from error
    except (ValueError, csv.Error, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise PhotaleError(f"{path}: {error}") from error


def _lists_terms(document: Any) -> bool:
    if not isinstance(document, dict) or not all(isinstance(a, list) for a in document.values()):
        return False
    # A photo is there a list of terms or a bare id, and here a record or a path with a suffix.
    photos = [photo for album in document.values() for photo in album]
    return not any(isinstance(p, dict) or (isinstance(p, str) and "." in p) for p in photos)


def _role(heading: str) -> str | None:
    heading = " ".join(heading.lower().replace("_", " ").split())
    return next((role for role, headings in _HEADINGS.items() if heading in headings), None)


def _csv_rows(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for delimiter in ",;\t|":
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        # A title or notes may come before the header.
        header = next((r for r in reader if {"album", "path"} <= set(map(_role, r))), None)
        if header:
            break
    else:
        raise ValueError("a manifest needs a header with the columns album and path")
    for row in reader:
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(f"line {reader.line_num} has more fields than the header")
        if any("\n" in cell and delimiter in cell for cell in row):
            raise ValueError(f"a quotation mark before line {reader.line_num} is not closed")
        if any(cell.strip() for cell in row) and row != header:
            yield f"line {reader.line_num}", dict(zip(header, row, strict=False))


def _json_rows(document: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(document, dict) and isinstance(document.get("albums"), list | dict):
        document = document["albums"]
    if isinstance(document, dict):
        document = [{"album": name, "photos": photos} for name, photos in document.items()]
    if not isinstance(document, list) or not all(isinstance(entry, dict) for entry in document):
        raise ValueError(f"expected {_LAYOUTS}")
    for number, entry in enumerate(document, 1):
        photos = entry.get("photos", [{}])
        if not isinstance(photos, list) or not all(isinstance(p, str | dict) for p in photos):
            raise ValueError(f"expected {_LAYOUTS}")
        named = {"album": entry.get("name")} if "photos" in entry else {}
        for photo in photos:
            own = photo if isinstance(photo, dict) else {"path": photo}
            yield f"entry {number}", named | entry | own


def _albums(manifest: Path, rows: Iterable[tuple[str, dict[str, Any]]]) -> list[Listed]:
    albums: dict[str, list[tuple[float, Path]]] = {}
    for where, record in rows:
        # Of two columns for one role, the first counts.
        row = {_role(k): str(v).strip() for k, v in reversed(record.items()) if v is not None}
        if not row.get("album") or not row.get("path"):
            raise ValueError(f"{where} needs both an album and a path")
        position = row.get("position") or "inf"
        if not re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE]\+?\d+)?|inf", position):
            raise ValueError(f"{where}: the position {position!r} is not a number")
        photo = _locate(manifest.parent, row["path"])
        name = " ".join(row["album"].split())
        albums.setdefault(name, []).append((float(position.replace(",", ".")), photo))
    return [
        Listed(name, name, [photo for _, photo in sorted(photos, key=lambda p: p[0])])
        for name, photos in albums.items()
    ]


def _locate(folder: Path, given: str) -> Path:
    named = locate(given).expanduser() if given.startswith("~/") else locate(given)
    path = on_disk(named if named.is_absolute() else folder / named)
    if "\\" in given and not path.exists():  # Written on Windows.
        path = folder / given.replace("\\", "/")
    return path.parent.resolve() / path.name


def _vist(path: Path, annotations: Any) -> list[Listed]:
    """An album for each story that has photos here: files named by Flickr id, beside or below."""
    stories: dict[tuple[str, str], list[tuple[int, str]]] = {}
    try:
        for (line,) in annotations:
            photo = int(line["worker_arranged_photo_order"]), str(line["photo_flickr_id"])
            stories.setdefault((str(line["album_id"]), str(line["story_id"])), []).append(photo)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError("expected VIST's story-in-sequence annotations") from error
    files = {photo.stem: photo for photo, _ in Walk().photos(path.parent)}
    return [
        Listed(
            f"{album}/{story}",
            story,
            [files.get(id, path.parent / f"{id}.jpg") for _, id in sorted(photos)],
        )
        for (album, story), photos in stories.items()
        if any(id in files for _, id in photos)
    ]
