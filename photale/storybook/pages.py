"""Render chapters as HTML. No template is given a path, a coordinate or any other EXIF field."""

import base64
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from photale.storybook.chapters import Chapter, Passage
from photale.storybook.contests import Contest
from photale.storybook.thumbnails import Thumbnails

HERE = Path(__file__).parent

_templates = Environment(
    loader=FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


@dataclass(frozen=True)
class Picture:
    src: str
    width: int
    height: int


@dataclass(frozen=True)
class Pages:
    thumbnails: Thumbnails
    #: Put photos and styles in the page itself.
    embed: bool = False

    def index(self, chapters: list[Chapter]) -> str:
        return _templates.get_template("index.html").render(pages=self, years=_years(chapters))

    def story(self, chapter: Chapter, contest: Contest) -> str:
        template = _templates.get_template("story.html")
        return template.render(pages=self, chapter=chapter, contest=contest)

    def single(self, chapters: list[Chapter], contests: dict[str, Contest]) -> Iterator[str]:
        """One page of them all, in pieces, since a library's photos may not fit in memory."""
        template = _templates.get_template("single.html")
        return template.generate(pages=self, chapters=chapters, contests=contests)

    def photo(self, passage: Passage) -> Picture | None:
        if not (file := self.thumbnails.file(passage)):
            return None
        with file.open("rb") as data, Image.open(data) as image:
            return Picture(self._src(file), *image.size)

    def cover(self, chapter: Chapter) -> str | None:
        return self._src(file) if (file := self.thumbnails.cover(chapter)) else None

    def _src(self, file: Path) -> str:
        if self.embed:
            return f"data:image/jpeg;base64,{base64.b64encode(file.read_bytes()).decode()}"
        return f"{file.parent.name}/{file.name}"


def stylesheet() -> bytes:
    return (HERE / "templates" / "book.css").read_bytes()


@cache
def design() -> str:
    """A digest of the code and templates, so that a new Photale redraws every page."""
    files = sorted([*HERE.glob("*.py"), *HERE.glob("templates/*.html")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _years(chapters: list[Chapter]) -> list[tuple[str, list[Chapter]]]:
    groups = groupby(chapters, lambda c: str(c.started_at.year) if c.started_at else "Undated")
    return [(year, list(group)) for year, group in groups]
