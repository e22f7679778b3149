"""Blind ranking sheets: a page to read, and a CSV to vote in.

Neither names a system, an album or a file. The key goes into the store, so that the whole folder
can be handed to a voter.
"""

import hashlib
import json
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from jinja2 import Environment, PackageLoader
from natsort import natsorted, ns
from PIL import Image

from photale.errors import PhotaleError, UsageError
from photale.evaluation.systems import System, Told
from photale.evaluation.tokens import plain
from photale.evaluation.votes import COLUMNS
from photale.library.images import SUFFIXES, BadPhotoError, decode
from photale.library.names import on_disk
from photale.spreadsheet import write_csv

PHOTO_SIZE = 800


@dataclass(frozen=True)
class Entry:
    letter: str
    system: str
    text: str


@dataclass(frozen=True)
class Item:
    number: int
    album: str
    photos: list[str]
    entries: list[Entry]


def draw(systems: list[System], photos: Path | None, seed: int, most: int | None) -> list[Item]:
    """Shuffle the albums that every system tells, and each album's stories."""
    if not 2 <= len(systems) <= len(ascii_uppercase):
        raise UsageError("a ranking sheet needs 2 to 26 systems: files, profiles or runs")
    stories = {system.name: _by_album(system) for system in systems}
    albums = sorted(set.intersection(*map(set, stories.values())))
    if not albums:
        raise PhotaleError("no album has exactly one story from each of the systems")
    chance = random.Random(seed)
    chance.shuffle(albums)
    folders = {path.name: path for path in photos.iterdir()} if photos else None

    items = []
    for number, album in enumerate(albums[:most], 1):
        order = chance.sample(sorted(stories), len(stories))
        entries = [
            Entry(letter, system, plain(stories[system][album].text))
            for letter, system in zip(ascii_uppercase, order, strict=False)
        ]
        if folders is None:
            # Every system's photos, or the sheet would favour one system's choice. Terms that
            # stood in for a photo have a relative path.
            told = (path for name in sorted(stories) for path in stories[name][album].photos)
            shown = [path for path in dict.fromkeys(told) if on_disk(path).is_absolute()]
        elif not (shown := _photos_in(folders.get(album))):
            raise PhotaleError(f"{photos} has no folder of photos called {album!r}")
        items.append(Item(number, album, shown, entries))
    return items


def sheet_id(items: list[Item]) -> str:
    """Starts with a word, or a spreadsheet could take it for a number."""
    content = json.dumps([[item.album, [vars(e) for e in item.entries]] for item in items])
    return "sheet-" + hashlib.sha256(content.encode()).hexdigest()[:10]


def write_sheet(items: list[Item], folder: Path) -> None:
    """The folder appears whole or not at all, and never replaces votes."""
    if folder.exists() and any(folder.iterdir()):
        raise PhotaleError(f"{folder} is not empty: a sheet needs a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    sheet = sheet_id(items)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".sheet-") as scratch:
        draft = Path(scratch, "sheet")
        (draft / "photos").mkdir(parents=True)
        (draft / "photos" / ".nomedia").touch()  # `tell` must not take the copies for an album.
        for item in items:
            for place, path in enumerate(item.photos, 1):
                _copy_pixels(on_disk(path), draft / "photos" / f"{item.number}-{place}.jpg")
        page = templates.get_template("sheet.html").render(sheet=sheet, items=items)
        (draft / "index.html").write_text(page, encoding="utf-8")
        # Excel reads UTF-8 only after a byte-order mark.
        with (draft / "votes.csv").open("w", encoding="utf-8-sig", newline="") as file:
            rows = ((sheet, i.number, e.letter, "", e.text) for i in items for e in i.entries)
            write_csv(file, [*COLUMNS, "text"], rows)
        folder.mkdir(exist_ok=True)
        for finished in draft.iterdir():
            finished.rename(folder / finished.name)


def _by_album(system: System) -> dict[str, Told]:
    """Two albums of one name cannot be told apart across systems, so both are left out."""
    counts = Counter(story.name for story in system.stories)
    return {story.name: story for story in system.stories if counts[story.name] == 1}


def _photos_in(folder: Path | None) -> list[str]:
    files = folder.glob("[!.]*") if folder else []
    photos = [str(path) for path in files if path.suffix.lower() in SUFFIXES]
    return natsorted(photos, alg=ns.PATH | ns.IGNORECASE)


def _copy_pixels(photo: Path, copy: Path) -> None:
    try:
        image = decode(photo.read_bytes(), PHOTO_SIZE)
    except BadPhotoError as error:
        raise PhotaleError(f"{photo}: {error}") from error
    image.thumbnail((PHOTO_SIZE, PHOTO_SIZE))
    # A new image has no EXIF, GPS or comment to pass on.
    Image.frombytes("RGB", image.size, image.tobytes()).save(copy, quality=85)
