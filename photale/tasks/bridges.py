"""What a path would add to a story, and whether it has earned its place."""

from collections.abc import Mapping
from typing import Any

from photale.tasks.plans import Photo
from photale.text.frames import frame_of

Path = dict[str, Any]

#: A bridge is told as fact, so a photo must show what it claims at least this surely.
SURE = 0.5


def bridge_terms(path: Path, plan: list[Photo]) -> list[str]:
    """The terms of the sentence that would tell a path."""
    # A relation such as "play in" starts with its verb; one such as "at location" has none.
    verbs = [edge["relation"].partition(" ")[0] for edge in path["edges"]]
    verbs = [verb for verb in verbs if frame_of(verb) and _shown([verb], path, plan)]
    return [path["head"], *verbs[:1], *filter(None, [path["middle"]]), path["tail"]]


def kept_terms(plan: list[Photo], middles: Mapping[int, str | None]) -> list[list[str]]:
    """Each photo's terms, less a spare one that the bridge in a gap beside it takes over."""
    kept = [photo.terms for photo in plan]
    for gap, middle in middles.items():
        for position, photo in enumerate(plan[gap : gap + 2], gap):
            if middle in photo.spare:
                kept[position] = [term for term in kept[position] if term != middle]
    return kept


def objection(path: Path, terms: list[str], plan: list[Photo]) -> str | None:
    """Why a bridge may not be told, if there is a reason."""
    before, after = plan[path["position"] : path["position"] + 2]
    kept = kept_terms(plan, {path["position"]: path["middle"]})
    if any(path["middle"] in said for said in kept):
        return "its middle is already in the story"
    if set(terms) <= {*before.terms, *after.terms} - {path["middle"]}:
        return "it only repeats its neighbours"
    if path["middle"]:
        return None
    if path["head"] in after.terms or path["tail"] in before.terms:
        return "both ends are in one photo"
    if not _shown(terms, path, plan):
        return "neither photo shows it"
    return None


def _shown(words: list[str], path: Path, plan: list[Photo]) -> bool:
    """Whether one of the two photos around a path shows all of `words`."""
    return any(
        photo.visible is None or all(photo.visible.get(word, 0) >= SURE for word in words)
        for photo in plan[path["position"] : path["position"] + 2]
    )
