"""Write one sentence for each photo, and one for each chosen bridge."""

from collections import Counter
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.models import hub
from photale.models.outline import Line, Outline
from photale.models.writer import load_writer
from photale.storage.schemas import from_rows
from photale.tasks.corrections import (
    correct_outline,
    correct_title,
    read_corrections,
    with_word_corrections,
)
from photale.tasks.plans import Photo, read_plans
from photale.tasks.stage import Output, Stage, by_album, read_batch

Row = dict[str, Any]

#: The gist names the album's setting, if its photos agree on one this surely on average.
GIST = 0.22


class Generate(Stage):
    name = "generate"
    after = ("distill", "rank")
    batch_size = 128
    uses_gpu = True

    def fingerprint(self) -> str:
        settings = self.settings.generate
        return hub.fingerprint(settings.model, hub.learned(settings.adapter))

    def items(self, db: Database, roots: list[str] | None) -> str:
        return with_word_corrections(super().items(db, roots))

    def compute(self, db: Database) -> Output:
        settings = self.settings.generate
        adapter = hub.learned(settings.adapter)
        writer = load_writer(settings.model, adapter, self.settings.device, self.fingerprint())
        plans = read_plans(db)
        chosen = by_album(read_batch(db, "(FROM rankings WHERE chosen AND bridge IS NOT NULL)"))
        settings_seen = by_album(
            read_batch(db, "(FROM visible WHERE role IN ('place', 'occasion'))", "position, term")
        )
        corrections = read_corrections(db)
        outlines = [
            correct_outline(
                outline(plan, chosen.get(album, []), settings_seen.get(album, [])),
                plan,
                corrections.get(album, []),
            )
            for album, plan in plans.items()
        ]

        stories, sentences = [], []
        written = writer.write(outlines, settings)
        for (album, plan), told, story in zip(plans.items(), outlines, written, strict=True):
            text = " ".join(story.sentences)
            title = correct_title(story.title, corrections.get(album, []))
            stories.append(vars(story) | {"album_id": album, "text": text, "title": title})
            position = -1
            for number, (line, text) in enumerate(zip(told.lines, story.sentences, strict=True)):
                position += not line.bridge
                photo_id = None if line.bridge else plan[position].photo_id
                place = {"album_id": album, "number": number, "position": position}
                sentences.append(
                    place | {"photo_id": photo_id, "bridge": line.bridge, "text": text}
                )
        return Output(
            {
                "stories": from_rows("stories", stories),
                "sentences": from_rows("sentences", sentences),
            }
        )


def outline(plan: list[Photo], bridges: list[Row], scenes: list[Row]) -> Outline:
    """`scenes` are the rows of `visible` that name a place or an occasion."""
    totals: Counter[str] = Counter()
    for scene in scenes:
        totals[scene["term"]] += scene["score"]
    gist = tuple(term for term, total in totals.most_common(2) if total >= GIST * len(plan))

    def line(terms: list[str], photos: list[Photo], bridge: bool) -> Line:
        seen = [photo.visible for photo in photos if photo.visible is not None]
        visible = frozenset(terms).union(gist, *seen)
        if bridge:  # It spans two photos, and would put the people of one into the other.
            visible = visible.difference(*(photo.actors for photo in photos))
        return Line(tuple(terms), bridge, visible if seen else None)

    after = {row["position"]: row["bridge"] for row in bridges}
    lines = []
    for position, photo in enumerate(plan):
        lines.append(line(photo.terms, [photo], bridge=False))
        if position in after and position + 1 < len(plan):
            lines.append(line(after[position], plan[position : position + 2], bridge=True))
    return Outline(gist, tuple(lines))
