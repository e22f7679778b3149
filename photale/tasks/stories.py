"""A writer's stories as rows of `stories` and `sentences`."""

from collections.abc import Sequence
from typing import Any

from photale.models.draft import Story
from photale.models.outline import Outline
from photale.storage.schemas import from_rows
from photale.tasks.corrections import correct_title
from photale.tasks.plans import Photo
from photale.tasks.stage import Output


def story_tables(
    plans: dict[str, list[Photo]],
    outlines: Sequence[Outline],
    written: Sequence[Story],
    corrections: dict[str, list[dict[str, Any]]],
) -> Output:
    """`outlines` and `written` are in the order of `plans`, with a sentence for each line."""
    stories, sentences = [], []
    for (album, plan), told, story in zip(plans.items(), outlines, written, strict=True):
        text = " ".join(story.sentences)
        title = correct_title(story.title, corrections.get(album, []))
        stories.append(vars(story) | {"album_id": album, "text": text, "title": title})
        position = -1
        for number, (line, text) in enumerate(zip(told.lines, story.sentences, strict=True)):
            position += not line.bridge
            photo_id = None if line.bridge else plan[position].photo_id
            place = {"album_id": album, "number": number, "position": position}
            sentences.append(place | {"photo_id": photo_id, "bridge": line.bridge, "text": text})
    return Output(
        {"stories": from_rows("stories", stories), "sentences": from_rows("sentences", sentences)}
    )
