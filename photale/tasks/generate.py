"""Write one sentence for each photo, and one for each chosen bridge."""

from collections import ChainMap, Counter
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.models import hub
from photale.models.outline import GIST_SIZE, Line, Outline
from photale.models.phrases import SETTINGS, SURE
from photale.models.vocabulary import words
from photale.models.writer import load_writer
from photale.tasks.corrections import (
    correct_outline,
    read_corrections,
    with_word_corrections,
)
from photale.tasks.plans import Photo, read_plans
from photale.tasks.stage import Output, Stage, by_album, read_batch
from photale.tasks.stories import story_tables

Row = dict[str, Any]

#: The gist names what an album is about, in this order of roles. A word needs this mean support:
#: a half for each photo that surely shows it, and its score on top.
GIST = {"occasion": 0.12, "place": 0.45, "animal": 0.3, "person": 0.4, "thing": 0.35}
#: These are in any album, and so are the gist of none.
ANYWHERE = frozenset("group man people person room sky wall woman".split())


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
        if not settings.phrases:
            plans = {album: [photo.bare() for photo in plan] for album, plan in plans.items()}
        chosen = by_album(read_batch(db, "(FROM rankings WHERE chosen AND bridge IS NOT NULL)"))
        sure = f"(FROM visible WHERE role IN {list(GIST)} AND coalesce(truth, score) >= {SURE})"
        seen = by_album(read_batch(db, sure, "term, position"))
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
    # An occasion colours the whole story, so it must be sure enough for some photo's phrase.
    told = {term for photo in plan for term in photo.terms}
    shown = [row for row in shown if row["role"] != "occasion" or row["term"] in told]
    gist = _gist(shown, len(plan))
    # The first sentence sets the scene for all of the photos, unless its own is set elsewhere.
    own = {row["role"] for row in shown if row["term"] in plan[0].terms}
    setting = [row["term"] for row in gist if row["role"] in set(SETTINGS) - own]
    after = {row["position"]: row["bridge"] for row in bridges}
    lines = []
    for position, photo in enumerate(plan):
        shows = _shows([photo], [*photo.terms, " ".join(photo.phrase), *setting * (position == 0)])
        lines.append(Line(tuple(photo.phrase), visible=shows))
        if position in after and position + 1 < len(plan):
            lines.append(_bridge(after[position], plan[position : position + 2]))
    names = [(row["role"] in SETTINGS and row["form"]) or row["term"] for row in gist]
    return Outline(tuple(names), tuple(lines))


def _gist(shown: list[Row], photos: int) -> list[Row]:
    """The few terms that most photos share, each as the photo that scores it best has it."""
    totals: Counter[str] = Counter()
    for row in shown:
        if row["term"] not in ANYWHERE:
            totals[row["term"]] += (row["score"] + 0.5) / GIST[row["role"]] / photos
    rows = {row["term"]: row for row in sorted(shown, key=lambda row: row["score"])}
    best = [rows[term] for term, total in totals.most_common(GIST_SIZE) if total >= 1]
    return sorted(best, key=lambda row: list(GIST).index(row["role"]))


def _bridge(terms: list[str], photos: list[Photo]) -> Line:
    if (shows := _shows(photos, terms)) is None:
        return Line(tuple(terms), bridge=True)
    # A photo shows a path's middle, but not that its head did anything to it.
    terms = [terms[0], *terms[1:][-2:]]
    forms = ChainMap(*(photo.forms for photo in photos))
    # It spans two photos, and would put the people of one into the other.
    shows = shows.difference(*(photo.actors for photo in photos))
    cue = [forms.get(term, term) for term in terms]
    if (photos[0].visible or {}).get(terms[-2], 0) < SURE:  # The story has yet to get there.
        cue[-2] = f"to {cue[-2]}"
    return Line(tuple(cue), bridge=True, visible=shows)


def _shows(photos: list[Photo], given: list[str]) -> frozenset[str] | None:
    seen = [photo.visible for photo in photos if photo.visible is not None]
    sure = [word for each in seen for word, chance in each.items() if chance >= SURE]
    # The rules see one word at a time, and there is no dog in a photo of a hot dog.
    return frozenset([*given, *words(" ".join(given)), *sure]) if seen else None
