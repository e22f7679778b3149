"""Read another system's stories, in the layouts that VIST systems release."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import StrictStr

from photale.errors import PhotaleError
from photale.evaluation.systems import Told, sequence_name
from photale.json_files import checked, read_json


@dataclass
class _Sentence:
    text: str
    photo: str | None = None


@dataclass
class _Story:
    """What `tell --json` prints."""

    album: str
    sentences: list[_Sentence]


@dataclass
class _Entry:
    photo_sequence: list[str]
    story_text_normalized: str


@dataclass
class _Challenge:
    """A submission to the 2018 Visual Storytelling Challenge."""

    output_stories: list[_Entry]


_LAYOUT = _Challenge | list[_Story] | dict[str, StrictStr | list[StrictStr]]
_EXPECTED = 'stories as {"name": "story"}, a VIST challenge file, or the output of `tell --json`'


def read_story_file(path: Path) -> list[Told]:
    match checked(read_json(path), _LAYOUT, path, _EXPECTED):
        case _Challenge(entries):
            told = [Told(sequence_name(e.photo_sequence), e.story_text_normalized) for e in entries]
        case list(stories):
            told = [
                Told(
                    story.album,
                    " ".join(sentence.text for sentence in story.sentences),
                    tuple(sentence.photo for sentence in story.sentences if sentence.photo),
                )
                for story in stories
            ]
        case texts:
            told = [
                Told(name, text if isinstance(text, str) else " ".join(text))
                for name, text in texts.items()
            ]
    if not told:
        raise PhotaleError(f"no stories in {path}")
    return told
