"""Read people's stories, in VIST's layouts or as a list for each album."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import StrictStr

from photale.errors import PhotaleError
from photale.evaluation.systems import sequence_name
from photale.json_files import checked, read_json, read_json_lines
from photale.text.vist import is_vist, vist_stories


@dataclass(frozen=True)
class Reference:
    text: str
    album: str | None
    sequence: str | None = None
    story_id: str | None = None


@dataclass
class _Record:
    story_id: str
    #: Five stories of VIST's test split have no known album.
    album_id: str | None = None
    photo_ids: list[str] | None = None
    text: str | None = None
    sentences: list[str] | None = None

    def __post_init__(self) -> None:
        if self.text is None and self.sentences is None:
            raise ValueError("no story")


_ALBUMS = dict[str, list[StrictStr | list[StrictStr]]]


def read_references(path: Path) -> list[Reference]:
    if ".jsonl" in path.name.lower():
        expected = 'an object with "story_id", and "text" or "sentences"'
        references = [
            Reference(
                record.text or " ".join(record.sentences or []),
                record.album_id,
                sequence_name(record.photo_ids) if record.photo_ids else None,
                record.story_id,
            )
            for record in read_json_lines(path, _Record, expected)
        ]
    elif is_vist(document := read_json(path)):
        references = _from_vist(path, document)
    else:
        expected = 'references as {"album": ["story", ...]}, or VIST\'s story-in-sequence file'
        references = [
            Reference(story if isinstance(story, str) else " ".join(story), album)
            for album, stories in checked(document, _ALBUMS, path, expected).items()
            for story in stories
        ]
    if not (references := [reference for reference in references if reference.text.strip()]):
        raise PhotaleError(f"no stories in {path}")
    return references


def _from_vist(path: Path, document: Any) -> list[Reference]:
    """Its normalised texts: the published figures were scored against them."""
    try:
        return [
            Reference(" ".join(s.texts), s.album_id, sequence_name(s.photo_ids), s.id)
            for s in vist_stories(document)
        ]
    except ValueError as error:
        raise PhotaleError(f"{path}: {error}") from error
