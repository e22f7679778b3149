"""What a path would add to a story, and whether it has earned its place."""

from typing import Any

from photale.models.phrases import SURE
from photale.tasks.plans import Photo
from photale.text.frames import frame_of

Path = dict[str, Any]


def bridge_terms(path: Path, plan: list[Photo]) -> list[str]:
    """The terms of the sentence that would tell a path."""
    # A relation such as "play in" starts with its verb; one such as "at location" has none.
    verbs = [edge["relation"].partition(" ")[0] for edge in path["edges"]]
    verbs = [verb for verb in verbs if frame_of(verb) and _shown([verb], path, plan)]
    return [path["head"], *verbs[:1], *filter(None, [path["middle"]]), path["tail"]]


def objection(path: Path, terms: list[str], plan: list[Photo]) -> str | None:
    """Why a bridge may not be told, if there is a reason."""
    before, after = plan[path["position"] : path["position"] + 2]
    if any(path["middle"] in photo.terms for photo in plan):
        return "its middle is already in the story"
    if set(terms) <= {*before.terms, *after.terms}:
        return "it only repeats its neighbours"
    if path["middle"]:
        return None
    if path["head"] in after.terms or path["tail"] in before.terms:
        return "both ends are in one photo"
    if before.visible is not None:  # Its ends are told already, and no photo shows what joins them.
        return "it passes through nothing that a photo shows"
    return None


def _shown(words: list[str], path: Path, plan: list[Photo]) -> bool:
    """Whether one of the two photos around a path shows all of `words`."""
    return any(
        photo.visible is None or all(photo.visible.get(word, 0) >= SURE for word in words)
        for photo in plan[path["position"] : path["position"] + 2]
    )
