"""VIST's story-in-sequence layout, which lists "storylets": one photo of one story each."""

from collections import defaultdict
from typing import Any, NamedTuple

_ORDER = "worker_arranged_photo_order"


class VistStory(NamedTuple):
    id: str
    album_id: str
    photo_ids: list[str]
    #: Lower-cased and tokenized, with placeholders for names. Empty where the file has none.
    texts: list[str]
    #: As its author wrote it, where the file has that.
    originals: list[str]


def is_vist(document: Any) -> bool:
    return isinstance(document, dict) and "annotations" in document


def vist_stories(document: Any) -> list[VistStory]:
    """Raises ValueError for another layout."""
    stories = defaultdict(list)
    try:
        for (storylet,) in document["annotations"]:
            stories[str(storylet["story_id"])].append(storylet)
        return [_story(id, storylets) for id, storylets in stories.items()]
    except KeyError as error:
        raise ValueError(f"as VIST's story-in-sequence layout, it lacks {error}") from error
    except (TypeError, ValueError) as error:
        raise ValueError("expected VIST's story-in-sequence annotations") from error


def _story(id: str, storylets: list[dict[str, Any]]) -> VistStory:
    storylets.sort(key=lambda storylet: int(storylet[_ORDER]))
    return VistStory(
        id,
        str(storylets[0]["album_id"]),
        [str(storylet["photo_flickr_id"]) for storylet in storylets],
        [str(storylet.get("text") or "") for storylet in storylets],
        [str(s.get("original_text") or s.get("text") or "") for s in storylets],
    )
