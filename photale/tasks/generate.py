"""Write one sentence for each photo, and one for each chosen bridge."""

from collections import ChainMap, Counter
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.models import hub
from photale.models.outline import Line, Outline
from photale.models.rules import words
from photale.models.writer import load_writer
from photale.tasks.bridges import kept_terms
from photale.tasks.corrections import (
    correct_outline,
    read_corrections,
    with_word_corrections,
)
from photale.tasks.plans import Photo, read_plans
from photale.tasks.stage import Output, Stage, by_album, read_batch
from photale.tasks.stories import story_tables

Row = dict[str, Any]

#: The gist names what an album's photos agree on: by role, the mean score that a word needs.
GIST = {"occasion": 0.2, "place": 0.25, "animal": 0.5, "thing": 0.45}
#: A photo with fewer terms than this gets the gist as well, if it shows it.
THIN = 3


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
        seen = by_album(
            read_batch(db, f"(FROM visible WHERE role IN {list(GIST)})", "term, position")
        )
        corrections = read_corrections(db)
        outlines = [
            correct_outline(
                outline(plan, chosen.get(album, []), seen.get(album, [])),
                plan,
                corrections.get(album, []),
            )
            for album, plan in plans.items()
        ]
        return story_tables(plans, outlines, writer.write(outlines, settings), corrections)


def outline(plan: list[Photo], bridges: list[Row], shown: list[Row]) -> Outline:
    """`shown` are the rows of `visible` that could be the gist."""
    totals: Counter[str] = Counter()
    for row in shown:
        totals[row["term"]] += row["score"] / GIST[row["role"]]
    gist = tuple(term for term, total in totals.most_common(2) if total >= len(plan))

    def line(terms: list[str], photos: list[Photo], bridge: bool) -> Line:
        seen = [photo.visible for photo in photos if photo.visible is not None]
        # The rules see one word at a time, and there is no dog in a photo of a hot dog.
        visible = frozenset(terms).union(words(" ".join(terms)), gist, *seen)
        if bridge:  # It spans two photos, and would put the people of one into the other.
            visible = visible.difference(*(photo.actors for photo in photos))
        forms = ChainMap(*(photo.forms for photo in photos))
        return Line(
            tuple(forms.get(term, term) for term in terms), bridge, visible if seen else None
        )

    after = {row["position"]: row["bridge"] for row in bridges}
    if plan and plan[0].visible is not None:
        # A photo shows a path's middle, but not that its head did anything to it.
        after = {gap: [terms[0], *terms[1:][-2:]] for gap, terms in after.items()}
    kept = kept_terms(plan, {gap: terms[-2] for gap, terms in after.items()})
    lines = []
    for position, photo in enumerate(plan):
        terms = kept[position]
        if len(terms) < THIN:
            terms = terms + [t for t in gist[:1] if t in (photo.visible or {}) and t not in terms]
        lines.append(line(terms, [photo], bridge=False))
        if position in after and position + 1 < len(plan):
            lines.append(line(after[position], plan[position : position + 2], bridge=True))
    return Outline(gist, tuple(lines))
