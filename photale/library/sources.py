"""What `tell` was given, as a list of files with the candidate event of each.

A source is a folder, some loose photos, or a file of terms. Its root prefixes the ids of its
events, which is how a run keeps to what it was asked for.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from photale.errors import PhotaleError
from photale.library.images import SUFFIXES
from photale.library.term_files import read_terms

LOOSE, TERMS = "photos:", "terms:"


class Found(NamedTuple):
    event: str
    path: str
    #: JSON that changes when the file must be read again.
    inputs: str


def name_sources(paths: Sequence[str | Path]) -> dict[str, list[str]]:
    """The sources among a user's paths, by root. Refuses a path with nothing to tell."""
    sources, loose = {}, []
    for given in paths:
        path = Path(given).expanduser().resolve()
        if not path.exists():
            raise PhotaleError(f"no such file or folder: {given}")
        if path.is_dir():
            if not next(_walk(path), None):
                raise PhotaleError(f"no photos in {given}")
            sources[str(path)] = [str(path)]
        elif path.suffix.lower() == ".json":
            read_terms(path)
            sources[TERMS + str(path)] = [str(path)]
        elif path.suffix.lower() in SUFFIXES:
            loose.append(str(path))
        else:
            raise PhotaleError(f"not a photo, a folder or a JSON file of terms: {given}")
    if loose:
        digest = hashlib.sha256(json.dumps(sorted(set(loose))).encode()).hexdigest()[:12]
        sources[f"{LOOSE}{digest}/{Path(loose[0]).parent.name}"] = sorted(set(loose))
    return sources


def find(root: str, paths: list[str]) -> Iterator[Found]:
    if root.startswith(TERMS):
        albums = read_terms(Path(paths[0])) if Path(paths[0]).exists() else {}
        for album, photos in albums.items():
            for position, terms in enumerate(photos):
                given: dict[str, Any] = {"given_position": position, "given_terms": terms}
                yield Found(f"{root}/{album}", f"{album}/{position + 1}", json.dumps(given))
    elif root.startswith(LOOSE):
        yield from (_found(root, Path(path)) for path in paths if Path(path).exists())
    else:
        yield from (_found(str(path.parent), path) for path in _walk(Path(root)))


def _found(event: str, path: Path) -> Found:
    try:
        stat = path.stat()
    except OSError:  # Reading it will give the cause.
        return Found(event, str(path), "{}")
    return Found(event, str(path), json.dumps({"bytes": stat.st_size, "mtime": stat.st_mtime_ns}))


def _walk(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            path = Path(folder, name)
            if path.suffix.lower() in SUFFIXES and not name.startswith("."):
                yield path
