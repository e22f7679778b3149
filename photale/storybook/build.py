"""Keep a profile's storybook in step with its views."""

import hashlib
import json
from pathlib import Path

from photale.storage.files import names_in
from photale.storage.store import Store
from photale.storage.views import focus
from photale.storybook.chapters import Chapter, read_chapters
from photale.storybook.contests import read_contests
from photale.storybook.files import write_whole
from photale.storybook.pages import Pages, design, stylesheet
from photale.storybook.thumbnails import Thumbnails

#: Page to a digest of what it was drawn from.
STAMPS = ".stamps.json"


def books_folder(store: Store) -> Path:
    return store.root / "book"


def index_of(store: Store, profile: str) -> Path:
    return books_folder(store) / profile / "index.html"


def thumbnails_of(store: Store, profile: str) -> Thumbnails:
    return Thumbnails(books_folder(store) / profile / "photos")


def build_book(store: Store, profile: str) -> Path:
    """Draw the pages that changed, delete what no story needs, and return the index."""
    index = index_of(store, profile)
    with store.lock(), store.connect(profile) as db:
        folder, pages = index.parent, Pages(thumbnails := thumbnails_of(store, profile))
        focus(db)
        chapters = read_chapters(db)
        thumbnails.make(chapters)
        by_page = {f"{chapter.album_id}.html": chapter for chapter in chapters}
        stamps = {page: _stamp(chapter, thumbnails) for page, chapter in by_page.items()}
        drawn = _drawn(folder)
        due = {page: by_page[page] for page in stamps if drawn.get(page) != stamps[page]}
        contests = read_contests(db, [chapter.album_id for chapter in due.values()]) if due else {}
        for page, chapter in due.items():
            write_whole(folder / page, pages.story(chapter, contests[chapter.album_id]).encode())

        shared = {
            "book.css": stylesheet(),
            ".nomedia": b"",  # So that a copy of the book is not scanned for photos.
            index.name: pages.index(chapters).encode(),
            STAMPS: json.dumps(stamps).encode(),
        }
        for name, data in shared.items():
            write_whole(folder / name, data)
        _prune(thumbnails, chapters, folder)
    return index


def rebuild_books(store: Store) -> None:
    """Bring every book that has been built up to date, after a change that all profiles share."""
    for profile in names_in(books_folder(store)) & store.manifest().profiles.keys():
        build_book(store, profile)


def _stamp(chapter: Chapter, thumbnails: Thumbnails) -> str:
    shown = [bool(thumbnails.file(passage)) for passage in chapter.photos]
    return hashlib.sha256(repr((design(), chapter, shown)).encode()).hexdigest()[:16]


def _drawn(folder: Path) -> dict[str, str]:
    try:
        stamps = json.loads((folder / STAMPS).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return {page: stamps[page] for page in names_in(folder) & stamps.keys()}


def _prune(thumbnails: Thumbnails, chapters: list[Chapter], folder: Path) -> None:
    pages = {"index", *(chapter.album_id for chapter in chapters)}
    photos = {str(passage.photo_id) for chapter in chapters for passage in chapter.photos}
    for place, suffix, used in [(folder, ".html", pages), (thumbnails.folder, ".jpg", photos)]:
        for file in (place / name for name in names_in(place)):
            unused = file.suffix == suffix and file.stem.removesuffix("-cover") not in used
            if unused or file.match(".*.part"):
                file.unlink()
