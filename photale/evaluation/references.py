"""People's stories, and the two ways in which the papers pair a system's stories with them.

album     one story for each album, against all of the album's stories (AREL, KAGS)
sequence  one story for each photo sequence, against the stories of that sequence (GLAC, KG-Story)
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

from pydantic import StrictStr

from photale.errors import PhotaleError, UsageError
from photale.evaluation.layouts import read_json, read_json_lines
from photale.evaluation.systems import System, Told, sequence_name

Protocol = Literal["album", "sequence"]


@dataclass(frozen=True)
class Reference:
    text: str
    album: str | None
    sequence: str | None = None
    story_id: str | None = None


@dataclass(frozen=True)
class Pairing:
    protocol: Protocol
    #: A story, and the texts that it is scored against.
    pairs: list[tuple[Told, list[str]]]
    #: Stories that the references do not know.
    unknown: int
    #: Albums or sequences of the references that have no story.
    untold: int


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


@dataclass
class _Storylet:
    story_id: str
    album_id: str
    photo_flickr_id: str
    worker_arranged_photo_order: int
    text: str


@dataclass
class _StoryInSequence:
    annotations: list[tuple[_Storylet]]


_LAYOUT = _StoryInSequence | dict[str, list[StrictStr | list[StrictStr]]]


def read_references(path: Path) -> list[Reference]:
    """VIST's normalised `text` is preferred: the published figures were scored against it."""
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
    else:
        expected = 'references as {"album": ["story", ...]}, or VIST\'s story-in-sequence file'
        match read_json(path, _LAYOUT, expected):
            case _StoryInSequence(annotations):
                references = _join([storylet for (storylet,) in annotations])
            case albums:
                references = [
                    Reference(story if isinstance(story, str) else " ".join(story), album)
                    for album, stories in albums.items()
                    for story in stories
                ]
    if not (references := [reference for reference in references if reference.text.strip()]):
        raise PhotaleError(f"no stories in {path}")
    return references


def _join(storylets: list[_Storylet]) -> list[Reference]:
    storylets.sort(key=lambda part: (part.story_id, part.worker_arranged_photo_order))
    stories = (list(parts) for _, parts in groupby(storylets, lambda part: part.story_id))
    return [
        Reference(
            " ".join(part.text for part in parts),
            parts[0].album_id,
            sequence_name([part.photo_flickr_id for part in parts]),
            parts[0].story_id,
        )
        for parts in stories
    ]


def pair(system: System, references: list[Reference], protocol: Protocol | None) -> Pairing:
    """By default, the sequence protocol wherever the stories say which sequence they are for."""
    # One number can be both a story's id and an album's, so a system's names are read one way.
    indexes = {
        kind: {getattr(reference, kind): reference for reference in references}
        for kind in ("album", "story_id", "sequence")
    }
    kind = max(indexes, key=lambda kind: sum(s.name in indexes[kind] for s in system.stories))
    known = [(s, indexes[kind][s.name]) for s in system.stories if s.name in indexes[kind]]
    if not known:
        raise PhotaleError(
            f"no story of {system.name} is named for an album, a story or a sequence of the"
            f" references: it has {system.stories[0].name!r}, they have {references[0].album!r}"
        )
    has_sequences = kind != "album" and any(reference.sequence for _, reference in known)
    protocol = protocol or ("sequence" if has_sequences else "album")
    if protocol == "sequence" and not has_sequences:
        raise UsageError(
            f"nothing says which photo sequence each story of {system.name} is for:"
            " use the album protocol"
        )

    texts = defaultdict(list)
    for reference in references:
        if unit := getattr(reference, protocol):
            texts[unit].append(reference.text)
    placed = [(unit, story) for story, found in known if (unit := getattr(found, protocol))]
    if not placed:
        raise PhotaleError(f"the references give no {protocol} for the stories of {system.name}")
    first: dict[str, Told] = {}
    for unit, story in placed:
        first.setdefault(unit, story)
    pairs = [(story, texts[unit]) for unit, story in first.items()]
    return Pairing(protocol, pairs, len(system.stories) - len(placed), len(texts) - len(pairs))
