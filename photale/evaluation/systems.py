"""What is scored: a system's stories, wherever they come from."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Line:
    """A stored sentence with the evidence that it was written from."""

    text: str
    #: The terms planned for its photo. A bridge has none.
    terms: tuple[str, ...]
    #: What its photo shows, or either photo for a bridge. None if terms stood in for the photos.
    visible: frozenset[str] | None


@dataclass(frozen=True)
class Told:
    #: An album's name or id, a VIST story id, or photo ids joined by `sequence_name`.
    name: str
    text: str
    photos: tuple[str, ...] = ()
    lines: tuple[Line, ...] = ()


@dataclass(frozen=True)
class System:
    name: str
    stories: list[Told] = field(repr=False)
    file: str | None = None
    profile: str | None = None
    run_id: str | None = None


def sequence_name(photo_ids: list[str]) -> str:
    return " ".join(photo_ids)
