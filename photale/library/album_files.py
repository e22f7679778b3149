"""Albums and their order given outright: a manifest in CSV or JSON, or VIST's own JSON."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from photale.errors import PhotaleError
from photale.json_files import read_json
from photale.library.names import on_disk
from photale.library.walk import Walk
from photale.spreadsheet import decode, find_table
from photale.storage.files import locate
from photale.text.vist import VistStory, is_vist, vist_stories

SUFFIXES = (".csv", ".tsv", ".json", ".json.gz")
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
        if path.suffix.lower() in (".csv", ".tsv"):
            return _albums(path, _csv_rows(decode(path.read_bytes())))
        if is_vist(document := read_json(path)):
            return _vist(path, vist_stories(document))
        return None if _lists_terms(document) else _albums(path, _json_rows(document))
    except UnicodeDecodeError as error:
        raise PhotaleError(f"{path} is not text in a known encoding; save it as UTF-8") from error
    except (ValueError, csv.Error) as error:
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
    header, reader = find_table(text, lambda row: {"album", "path"} <= set(map(_role, row)))
    if not header:
        raise ValueError("a manifest needs a header with the columns album and path")
    for row in reader:
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(f"line {reader.line_num} has more fields than the header")
        if any("\n" in cell and reader.dialect.delimiter in cell for cell in row):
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


def _vist(path: Path, stories: list[VistStory]) -> list[Listed]:
    """An album for each story that has photos here: files named by Flickr id, beside or below."""
    files = {photo.stem: photo for photo, _ in Walk().photos(path.parent)}
    return [
        Listed(
            f"{story.album_id}/{story.id}",
            story.id,
            [files.get(id, path.parent / f"{id}.jpg") for id in story.photo_ids],
        )
        for story in stories
        if any(id in files for id in story.photo_ids)
    ]
