"""What `tell` was given, as a list of files with the folder or listed album of each.

A source is a folder, some loose photos, a file of albums or a file of terms. Its root prefixes
the ids of its events, which is how a run keeps to what it was asked for.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from photale.errors import PhotaleError
from photale.library import album_files
from photale.library.names import as_text, on_disk
from photale.library.takeout import find_sidecar
from photale.library.term_files import read_terms
from photale.library.walk import Walk, is_photo
from photale.storage.files import access, names_in

LOOSE, ALBUMS, TERMS = "photos:", "albums:", "terms:"

#: Folders that a camera or an importer fills in turn, with no regard to events: DCIM/100APPLE
#: (cameras count from 100), an iPhone's 202307__, and 2023/07.
_OVERFLOW = re.compile(
    r".*/([1-9]\d\d[A-Z_][A-Z\d_]{4}|\d{6}_[_a-z]|(19|20)\d\d/(\d{4}-)?(0[1-9]|1[0-2]))"
)


class Found(NamedTuple):
    event: str
    path: str
    #: JSON that changes when the file must be read again.
    inputs: str


def name_sources(paths: Sequence[str | Path]) -> dict[str, list[str]]:
    """The sources among a user's paths, by root. Refuses a path with nothing to tell."""
    sources, loose = {}, []
    for given in paths:
        path = on_disk(given).expanduser().resolve()
        text, shown = as_text(path), as_text(given)
        if not path.exists():
            raise PhotaleError(f"no such file or folder: {shown}")
        if path.is_dir():
            if not next((walk := Walk()).photos(path), None):
                if cause := walk.unreadable.get(text):
                    raise PhotaleError(f"cannot read {shown}: {cause}")
                others = f" (passed over {walk.summary()})" if walk.summary() else ""
                raise PhotaleError(f"no photos in {shown}{others}")
            sources[text] = [text]
        elif path.name.lower().endswith(album_files.SUFFIXES):
            sources[_kind_of_list(path, shown) + text] = [text]
        elif path.is_file() and is_photo(path):
            loose.append(text)
        else:
            raise PhotaleError(f"not a photo, a folder, a manifest or a file of terms: {shown}")
    if loose:
        digest = hashlib.sha256(json.dumps(sorted(set(loose))).encode()).hexdigest()[:12]
        sources[f"{LOOSE}{digest}/{Path(loose[0]).parent.name}"] = sorted(set(loose))
    return sources


def _kind_of_list(path: Path, shown: str) -> str:
    albums = album_files.read_albums(path)
    if albums is None:
        read_terms(path)
        return TERMS
    if not _any_here(albums):
        example = next((f", such as {as_text(album.photos[0])}," for album in albums), "")
        raise PhotaleError(f"none of the photos that {shown} lists{example} was found")
    return ALBUMS


def _any_here(albums: list[album_files.Listed]) -> bool:
    return any(access(photo, os.F_OK) for album in albums for photo in album.photos)


def find(root: str, paths: list[str], walk: Walk) -> Iterator[Found]:
    """Nothing, if the source is out of reach."""
    here = [path for path in map(on_disk, paths) if access(path, os.R_OK)]
    if not here:
        return
    neighbours = cache(_listing)

    def named(event: str, path: Path, **inputs: Any) -> Found:
        return _found(walk, event, path, find_sidecar(path.name, neighbours(path.parent)), **inputs)

    if root.startswith(TERMS):
        for album, terms in read_terms(here[0]).items():
            for position, photo in enumerate(terms):
                given = {"given_album": album, "given_position": position, "given_terms": photo}
                yield Found(f"{root}/{album}", f"{album}/{position + 1}", json.dumps(given))
    elif root.startswith(ALBUMS):
        albums = album_files.read_albums(here[0]) or []
        for key, name, photos in albums if _any_here(albums) else []:
            for position, path in enumerate(dict.fromkeys(photos)):
                yield named(f"{root}/{key}", path, given_album=name, given_position=position)
    elif root.startswith(LOOSE):
        yield from (named(root, path) for path in here)
    else:
        for path, sidecar in walk.photos(here[0]):
            folder = as_text(path.parent)
            if folder != root and _OVERFLOW.fullmatch(folder.replace(os.sep, "/")):
                folder = as_text(path.parent.parent)
            yield _found(walk, folder, path, sidecar)


def _listing(folder: Path) -> set[str]:
    try:
        return names_in(folder)
    except OSError:  # Its photos may still be readable by name.
        return set()


def _found(walk: Walk, event: str, path: Path, sidecar: str | None, **inputs: Any) -> Found:
    try:
        stat = walk.stat(path)
        inputs |= {"bytes": stat.st_size, "mtime": stat.st_mtime_ns}
        if sidecar:
            changed = walk.stat(path.parent / sidecar).st_mtime_ns
            inputs |= {"sidecar": sidecar, "sidecar_mtime": changed}
    except OSError:  # Reading it will give the cause.
        pass
    return Found(event, as_text(path), json.dumps(inputs))
