"""The text that the writer reads and writes, in training and in use alike.

    Album: beach dog
    3 kids playing in sand: The kids got right to playing in the sand.
    2> sand to waves dog: Then we headed down to the waves.
    1 dog swimming: The dog went straight in for a swim.
    0: A day at the beach.

The first line is the album's gist. Each later line opens with a cue: how many sentences remain,
`>` for a bridge, and the terms, bare or as a phrase. A bridge's middle has "to" if it lies ahead.
A cue just before its sentence keeps that sentence on its photo, and the count lets a story of any
length open and end.
"""

from collections.abc import Sequence
from dataclasses import dataclass

GIST_SIZE = 3


@dataclass(frozen=True)
class Line:
    terms: tuple[str, ...]
    bridge: bool = False
    #: What the sentence may mention without making it up. None if no photo can say.
    visible: frozenset[str] | None = None
    #: Words and phrases that the user has forbidden.
    banned: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Outline:
    gist: tuple[str, ...]
    lines: tuple[Line, ...]

    def cues(self) -> list[str]:
        """The text before each sentence, and last before the title."""
        cues = [
            f"\n{min(len(self.lines) - i, 9)}{'>' * line.bridge}{_spaced(line.terms)}:"
            for i, line in enumerate(self.lines)
        ]
        return [f"Album:{_spaced(self.gist)}{cues[0]}", *cues[1:], "\n0:"]


def _spaced(terms: Sequence[str]) -> str:
    return "".join(f" {term}" for term in terms)
