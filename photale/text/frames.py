"""Verbs to FrameNet 1.7 frames and back, from a small learned table.

Each verb gets the one frame that it evokes most often in stories. FrameNet says which frames a
verb can evoke; sentences labelled with frames say which of those it usually does.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from photale.errors import PhotaleError

FRAMES = Path(__file__).parents[1] / "learned" / "frames.tsv"


class Sense(NamedTuple):
    verb: str
    frame: str
    uses: int
    """How often the verb evoked this frame in the training text."""
    examples: int
    """How many annotated examples of it FrameNet has."""


def frame_of(verb: str) -> str | None:
    """The frame that a verb's lemma usually evokes."""
    return _frames().get(verb)


def verb_for(frame: str) -> str | None:
    """The verb that evokes a frame most often."""
    return _verbs().get(frame)


def read_lexical_units(index: Path) -> dict[str, dict[str, int]]:
    """Read FrameNet's luIndex.xml as verb -> frame -> number of annotated examples."""
    try:
        root = ElementTree.parse(index).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise PhotaleError(f"cannot read FrameNet's index {index}: {error}") from error
    units: dict[str, dict[str, int]] = defaultdict(dict)
    for unit in root.iterfind("{*}lu"):
        verb, _, part_of_speech = unit.attrib["name"].rpartition(".")
        if part_of_speech == "v" and verb.isalpha():
            units[verb.lower()][unit.attrib["frameName"]] = int(unit.get("numAnnotInstances", 0))
    return dict(units)


def learn_frames(
    units: Mapping[str, Mapping[str, int]],
    sentences: Iterable[tuple[Collection[str], Collection[str]]],
) -> list[Sense]:
    """Rank each verb's frames, given the verbs and the frames of labelled sentences.

    The labels do not say which verb evoked which frame, so a verb is credited with each of the
    sentence's frames that FrameNet allows it. Its share of those counts as much as its share of
    FrameNet's own examples: the labels are a parser's, for which "run" is mostly to operate.
    """
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for verbs, frames in sentences:
        for verb in verbs:
            uses[verb].update(frame for frame in units.get(verb, ()) if frame in frames)

    senses = []
    for verb, examples in sorted(units.items()):
        weight = {
            frame: uses[verb][frame] / (uses[verb].total() + 1)
            + count / (sum(examples.values()) + 1)
            for frame, count in sorted(examples.items())
        }
        ranked = sorted(weight, key=weight.__getitem__, reverse=True)
        senses += [Sense(verb, frame, uses[verb][frame], examples[frame]) for frame in ranked]
    return senses


def write_frames(senses: Iterable[Sense], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([Sense._fields, *senses])


def _senses() -> list[Sense]:
    with FRAMES.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    return [Sense(verb, frame, int(uses), int(examples)) for verb, frame, uses, examples in rows]


@cache
def _frames() -> dict[str, str]:
    # A verb's usual frame comes first in the table, and the last entry wins in a dictionary.
    return {sense.verb: sense.frame for sense in reversed(_senses())}


@cache
def _verbs() -> dict[str, str]:
    rarest_first = sorted(_senses(), key=lambda sense: (sense.uses, sense.examples))
    return {sense.frame: sense.verb for sense in rarest_first}
