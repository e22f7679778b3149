"""`book` and `export`: stories to look at and to share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO, get_args

from photale.api.albums import find_album, told_profile
from photale.errors import PhotaleError, UsageError
from photale.library.images import SUFFIXES as PHOTO_SUFFIXES
from photale.storage.store import Store
from photale.storybook import formats
from photale.storybook.build import build_book, thumbnails_of
from photale.storybook.chapters import Chapter, read_chapters
from photale.storybook.contests import read_contests
from photale.storybook.pages import Pages
from photale.storybook.thumbnails import Thumbnails

Format = Literal["markdown", "json", "csv", "html", "vist"]
SUFFIXES: dict[str, Format] = {".md": "markdown", ".json": "json", ".csv": "csv", ".html": "html"}


def book(*, store: str | Path | None = None, profile: str = "default") -> Path:
    """Bring the storybook up to date, and return its index page."""
    target = Store(store)
    return build_book(target, told_profile(target, profile))


def export(
    *albums: str,
    format: Format | None = None,
    output: str | Path | None = None,
    store: str | Path | None = None,
    profile: str = "default",
) -> None:
    """Write the albums' stories, or all, to `output` or standard output.

    The format follows `output`'s suffix unless it is given.
    """
    file = Path(output).expanduser() if output else None
    format = format or (SUFFIXES.get(file.suffix.lower()) if file else "markdown")
    if not format or format not in get_args(Format):
        raise UsageError(f"choose a format with --format: {', '.join(get_args(Format))}")
    target = Store(store)
    name = told_profile(target, profile)
    thumbnails = thumbnails_of(target, name)
    with target.connect(name) as db:
        chapters = read_chapters(db, [find_album(db, album) for album in albums] or None)
        if not chapters:
            raise PhotaleError("no story to export: `photale tell` writes them")
        with _opened(file, format) as out:
            if format == "html":
                thumbnails.make(chapters)
                contests = read_contests(db, [chapter.album_id for chapter in chapters])
                out.writelines(Pages(thumbnails, embed=True).single(chapters, contests))
            elif format == "markdown":
                pictures = _copy_beside(file, chapters, thumbnails) if file else {}
                formats.write_markdown(out, chapters, pictures)
            elif format == "json":
                formats.write_json(out, chapters)
            elif format == "csv":
                formats.write_table(out, chapters)
            else:
                formats.write_vist(out, chapters, name)


@contextmanager
def _opened(file: Path | None, format: Format) -> Iterator[TextIO]:
    if not file:
        yield sys.stdout
        return
    if file.suffix.lower() in PHOTO_SUFFIXES:
        raise UsageError(f"{file} is named like a photo, and Photale never writes to those")
    file.parent.mkdir(parents=True, exist_ok=True)
    # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
    with file.open("w", encoding="utf-8-sig" if format == "csv" else "utf-8", newline="") as out:
        yield out


def _copy_beside(file: Path, chapters: list[Chapter], thumbnails: Thumbnails) -> dict[str, str]:
    """Copy thumbnails to a folder beside `file`, and give their paths from it by photo id."""
    thumbnails.make(chapters)
    folder, pictures = file.with_name(f"{file.stem}-photos"), {}
    for passage in (passage for chapter in chapters for passage in chapter.photos):
        if source := thumbnails.file(passage):
            if not folder.exists():
                folder.mkdir()
                (folder / ".nomedia").touch()  # Or `scan` would take the copies for new photos.
            (folder / source.name).write_bytes(source.read_bytes())
            pictures[source.stem] = f"{folder.name}/{source.name}"
    return pictures
