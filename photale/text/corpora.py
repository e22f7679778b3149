"""Read stories and captions as their data sets publish them. The text comes back uncleaned."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from natsort import natsorted

from photale.errors import PhotaleError, UsageError
from photale.text.casing import split_sentences
from photale.text.vist import vist_stories


@dataclass(frozen=True)
class Story:
    id: str
    album_id: str | None
    sentences: list[str]
    photo_ids: list[str] | None = None
    """One for each sentence, where the data set says which photo a sentence is about."""
    reference_terms: list[list[str]] | None = None
    """Each sentence's terms where the file has them, as KG-Story writes them: "Motion_Frame"."""


def read_stories(path: Path | str) -> Iterator[Story]:
    """Read a file of stories in the format that its name ends with, gzipped or not."""
    path = Path(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _READERS:
        raise UsageError(f"{path}: a file of stories must end in {', '.join(_READERS)}")
    with _opened(path) as file:
        stories = _READERS[suffix](file)
        if (first := next(stories, None)) is None:
            raise ValueError("holds no stories")
        yield first
        yield from stories


def read_captions(path: Path | str) -> Iterator[Story]:
    """Read JSON of the form {photo: [captions]} as a one-sentence story for each caption."""
    with _opened(Path(path)) as file:
        photos = json.load(file)
        if not isinstance(photos, dict):
            raise ValueError("expected an object that maps each photo to its captions")
        for photo, captions in photos.items():
            for number, caption in enumerate(_texts(captions, f"the captions of {photo}")):
                # VIST joins repeated submissions of one caption with "|".
                yield Story(f"{photo}#{number}", None, [caption.split("|")[0].strip()], [photo])


def _story_in_sequence(file: TextIO) -> Iterator[Story]:
    for story in vist_stories(json.load(file)):
        if any(story.originals):
            yield Story(story.id, story.album_id, story.originals, story.photo_ids)


def _roc_stories(file: TextIO) -> Iterator[Story]:
    # Spreadsheets in much of the world save "CSV" with semicolons.
    delimiter = max(",;\t", key=file.readline().count)
    file.seek(0)
    rows = csv.DictReader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows.fieldnames = header = [name.strip().lower() for name in rows.fieldnames or []]
    columns = natsorted(name for name in header if re.fullmatch(r"(input)?sentence\d+", name))
    if not columns:
        raise ValueError("expected ROCStories' columns, sentence1 or InputSentence1 onwards")
    for number, row in enumerate(rows, 1):
        if not any(row.values()):
            continue
        if None in row or None in row.values():
            raise ValueError(
                f"line {rows.line_num} does not have the header's {len(header)} fields"
            )
        sentences = [row[column] for column in columns]
        # The Story Cloze files offer two endings, and say which is the story's own.
        if "answerrightending" in row:
            answer = row["answerrightending"].strip().removesuffix(".0")
            if answer not in {"1", "2"}:
                raise ValueError(
                    f"line {rows.line_num}: the right ending is {answer!r}, not 1 or 2"
                )
            sentences.append(row[f"randomfifthsentencequiz{answer}"])
        story_id = row.get("storyid") or row.get("inputstoryid") or str(number)
        yield Story(story_id, None, [sentence for sentence in sentences if sentence.strip()])


def _json_lines(file: TextIO) -> Iterator[Story]:
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not JSON: {error.msg}") from error
        if not isinstance(record, dict):
            raise ValueError(f"line {number} is not a JSON object")
        sentences = _texts(record.get("sentences"), f'"sentences" on line {number}')
        photos, album = record.get("photo_ids"), record.get("album_id")
        if photos is not None and not (isinstance(photos, list) and len(photos) == len(sentences)):
            raise ValueError(f'"photo_ids" on line {number} must name one photo for each sentence')
        yield Story(
            str(record.get("story_id", record.get("id", number))),
            None if album is None else str(album),
            sentences,
            None if photos is None else [str(photo) for photo in photos],
            record.get("terms"),
        )


def _plain_text(file: TextIO) -> Iterator[Story]:
    """A story to a paragraph, or to a line where the file has no blank lines."""
    text = file.read().strip()
    paragraphs = re.split(r"\n\s*\n", text)
    for number, story in enumerate(paragraphs if len(paragraphs) > 1 else text.splitlines(), 1):
        yield Story(str(number), None, split_sentences(" ".join(story.split())))


_READERS = {
    ".json": _story_in_sequence,
    ".csv": _roc_stories,
    ".jsonl": _json_lines,
    ".txt": _plain_text,
}


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    """Open a text file, and name it in whatever goes wrong while it is read."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except KeyError as error:
        raise PhotaleError(f"{path}: a record lacks {error}") from error
    except UnicodeDecodeError as error:
        raise PhotaleError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, ValueError, TypeError, csv.Error, zlib.error) as error:
        raise PhotaleError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _texts(value: Any, what: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{what} must be a list of strings")
    return value
