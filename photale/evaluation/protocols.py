"""The two ways in which the papers pair a system's stories with people's.

album     one story for each album, against all of the album's stories (AREL, KAGS)
sequence  one story for each photo sequence, against the stories of that sequence (GLAC, KG-Story)
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from photale.errors import PhotaleError, UsageError
from photale.evaluation.references import Reference
from photale.evaluation.systems import System, Told

Protocol = Literal["album", "sequence"]


@dataclass(frozen=True)
class Pairing:
    protocol: Protocol
    #: A story, and the texts that it is scored against.
    pairs: list[tuple[Told, list[str]]]
    #: Stories that the references do not know.
    unknown: int
    #: Albums or sequences of the references that have no story.
    untold: int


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
