"""Stories as Markdown, JSON, CSV and a VIST challenge submission.

Exports get shared, so they name a photo by its file's name and its id, never by its folder.
"""

import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import TextIO
from urllib.parse import quote

from photale.evaluation.tokens import tokenize
from photale.library import album_files
from photale.library.sources import ALBUMS
from photale.spreadsheet import write_csv
from photale.storybook.chapters import Chapter, Passage

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=]|(?<=\d)[.)](?=\s)")


def write_markdown(file: TextIO, chapters: list[Chapter], pictures: Mapping[str, str]) -> None:
    """`pictures` gives, by photo id, a thumbnail's path from the file."""
    blocks = []
    for chapter in chapters:
        blocks.append(f"# {_escaped(chapter.title)}")
        for passage in chapter.passages:
            if picture := pictures.get(passage.photo_id or ""):
                blocks.append(f"![{_escaped(passage.alt)}]({quote(picture)})")
            blocks.append(_escaped(passage.text))
    file.write("\n\n".join(blocks) + "\n")


def write_json(file: TextIO, chapters: list[Chapter]) -> None:
    stories = [
        _about(chapter) | {"sentences": list(map(_sentence, chapter.passages))}
        for chapter in chapters
    ]
    _dump(file, stories)


def write_table(file: TextIO, chapters: list[Chapter]) -> None:
    rows = [
        _about(chapter) | {"number": number} | _sentence(passage)
        for chapter in chapters
        for number, passage in enumerate(chapter.passages, 1)
    ]
    write_csv(file, list(rows[0]), [row.values() for row in rows])


def write_vist(file: TextIO, chapters: list[Chapter], profile: str) -> None:
    stories: dict[tuple[str, ...], object] = {}
    for chapter in chapters:
        sequence = tuple(PurePath(passage.path or "").stem for passage in chapter.photos)
        text = " ".join(passage.text for passage in chapter.passages)
        story = {
            "album_id": _vist_album(chapter),
            "photo_sequence": sequence,
            "story_text_normalized": " ".join(tokenize(text)),
        }
        # The challenge takes one story for each sequence, however many people told it.
        stories.setdefault((_vist_album(chapter), *sequence), story)
    submission = {
        "team_name": "Photale",
        "evaluation_info": {"additional_description": f"profile {profile}"},
        "output_stories": list(stories.values()),
    }
    _dump(file, submission)


def _vist_album(chapter: Chapter) -> str:
    """VIST's own JSON gives events named FILE/ALBUM/STORY; any other album goes by its name."""
    above = PurePath(chapter.event).parent.name
    from_vist = chapter.event.startswith(ALBUMS) and not above.lower().endswith(
        album_files.SUFFIXES
    )
    return above if from_vist else chapter.album


def _about(chapter: Chapter) -> dict[str, object]:
    return {
        "album_id": chapter.album_id,
        "album": chapter.album,
        "title": chapter.title,
        "date": chapter.started_at and chapter.started_at.date().isoformat(),
    }


def _sentence(passage: Passage) -> dict[str, object]:
    return {
        "text": passage.text,
        "photo": passage.path and PurePath(passage.path).name,
        "photo_id": passage.photo_id,
        "edited": passage.edited,
    }


def _dump(file: TextIO, value: object) -> None:
    file.write(json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
