"""What corrections do to `select`, `distill` and `generate`.

A replaced sentence or title is not here: the views lay it over the writer's, so it needs no stage.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.models.outline import GIST_SIZE, Outline
from photale.models.vocabulary import words
from photale.tasks.plans import Photo
from photale.tasks.stage import by_album, read_batch
from photale.text.frames import frame_of

Row = dict[str, Any]

#: SQL for a digest of the corrections that `select` reads, by photo.
PICK_CORRECTIONS = """(
    SELECT photo_id, string_agg(concat(kind, value), ' ' ORDER BY id) AS corrections
    FROM corrections WHERE kind IN ('swap', 'drop', 'keep') GROUP BY photo_id
)"""


def with_word_corrections(items: str) -> str:
    """A stage's `items`, whose inputs now change with the album's corrected words too."""
    return f"""
        SELECT i.* REPLACE (concat(inputs, corrections) AS inputs) FROM ({items}) i
        LEFT JOIN (
            SELECT album_id AS item,
                   md5(string_agg([kind, photo_id, value]::VARCHAR ORDER BY id)) AS corrections
            FROM album_corrections WHERE kind IN ('ban', 'add', 'occasion') GROUP BY album_id
        ) USING (item)
    """


def read_corrections(db: Database) -> dict[str, list[Row]]:
    """The corrections of each album in the batch, oldest first."""
    return by_album(read_batch(db, "album_corrections", "id"))


def correct_picks(photos: list[Row], corrections: list[Row]) -> list[Row]:
    """Swap, drop and keep. `photos` are all of one album's, in order; `corrections`, anyone's."""
    photos = [dict(photo) for photo in photos]
    # Of a photo's copies, the one that is told stands for them all.
    by_id = {p["photo_id"]: p for p in sorted(photos, key=lambda p: p["picked"])}
    for correction in corrections:
        then = correction["album_photos"]
        if 2 * len(by_id.keys() & then) < min(len(then), len(by_id)):
            continue  # Made in another album, which at most shares a photo with this one.
        kind, photo = correction["kind"], by_id.get(correction["photo_id"])
        if kind == "swap" and (new := by_id.get(correction["value"])):
            new |= {"picked": True, "reason": "swapped in by you"}
            if photo:
                photo |= {"picked": False, "reason": "swapped out by you"}
                a, b = photos.index(photo), photos.index(new)
                photos[a], photos[b] = new, photo
        elif photo and kind == "drop" and sum(p["picked"] for p in photos) > photo["picked"]:
            photo |= {"picked": False, "reason": "dropped by you"}
        elif photo and not photo["picked"] and kind in ("keep", "sentence", "bridge", "add"):
            # New photos may not push out one that the user has written about.
            photo |= {"picked": True, "reason": "kept by you"}
    positions = count()
    return [p | {"position": next(positions) if p["picked"] else None} for p in photos]


def correct_terms(
    photo: Row, said: list[Row], seen: list[Row], corrections: Iterable[Row]
) -> tuple[list[Row], list[Row]]:
    """A photo's terms and visible words. A score of None marks terms given in place of a photo."""
    score = None if photo["embedding"] is None else 1.0
    phrase, banned = _phrase(said), set()
    for correction in _about(photo["photo_id"], corrections):
        if correction["kind"] == "ban":
            said, seen = (_without(rows, correction["words"]) for rows in (said, seen))
            banned.update(correction["words"])
        elif correction["kind"] == "add":
            term: Row = _term(correction["value"]) | {"score": score}
            term["form"] = term["term"] if phrase else None
            said, seen = (_without(rows, [term["term"]]) for rows in (said, seen))
            said.insert(1 if term["kind"] == "verb" else len(said), term)
            seen.append(term)
        elif correction["kind"] == "occasion":
            name = " ".join(correction["value"].lower().split())
            term = {"term": name, "kind": "noun", "role": "occasion", "score": score}
            term["form"] = name if phrase else None
            said, seen = (
                [row for row in rows if row.get("role") != "occasion" and row["term"] != name]
                for rows in (said, seen)
            )
            said = [term, *said] if photo["position"] == 0 else said
            seen.append(term)
    if _phrase(said) != phrase or any(f" {word} " in f" {phrase} " for word in banned):
        # The words that joined the old terms may not fit the new ones.
        forms = {row["term"]: row["form"] for row in seen}
        said = [row | {"form": forms.get(row["term"], row["term"])} for row in said if row["form"]]
    if score and not any(row["kind"] == "noun" for row in said):
        # A sentence needs something to be about.
        nouns = [row | {"kind": "noun"} for row in seen if row["role"] != "action"]
        nothing = {"term": None, "kind": "noun", "score": score}
        said = [max(nouns, key=lambda row: row.get("truth", 1), default=nothing), *said]
    return said, seen if score else []


def correct_outline(outline: Outline, plan: list[Photo], corrections: list[Row]) -> Outline:
    """Put the named occasion first in the gist, and close each line to its banned words."""
    if not corrections:
        return outline
    occasion = _occasion(corrections)
    everywhere = banned_words(corrections, None)
    gist = dict.fromkeys([*filter(None, [occasion.lower()]), *outline.gist])
    lines, position = [], -1
    for line in outline.lines:
        position += not line.bridge
        photos = plan[position : position + 1 + line.bridge]
        banned = frozenset().union(*(banned_words(corrections, photo.photo_id) for photo in photos))
        lines.append(
            replace(
                line,
                terms=tuple(term for term in line.terms if term not in banned),
                visible=None if line.visible is None else line.visible.union(words(occasion)),
                banned=banned,
            )
        )
    kept = tuple(term for term in gist if term not in everywhere)[:GIST_SIZE]
    return replace(outline, gist=kept, lines=tuple(lines))


def correct_title(title: str, corrections: list[Row]) -> str:
    """A named occasion is the title, in the user's own spelling."""
    occasion = _occasion(corrections)
    return occasion[:1].upper() + occasion[1:] or title


def _phrase(said: list[Row]) -> str:
    return " ".join(filter(None, (row.get("form") for row in said)))


def _about(photo_id: str | None, corrections: Iterable[Row]) -> list[Row]:
    return [each for each in corrections if each["photo_id"] in (None, photo_id)]


def banned_words(corrections: list[Row], photo_id: str | None) -> frozenset[str]:
    bans: list[list[str]] = []
    for correction in _about(photo_id, corrections):
        if correction["kind"] == "ban":
            bans.append(correction["words"])
        elif correction["kind"] == "add":
            bans = [ban for ban in bans if _term(correction["value"])["term"] not in ban]
    return frozenset().union(*bans)


def _occasion(corrections: list[Row]) -> str:
    return next((c["value"] for c in reversed(corrections) if c["kind"] == "occasion"), "")


def _without(rows: list[Row], terms: list[str]) -> list[Row]:
    return [row for row in rows if row["term"] not in terms]


def _term(value: str) -> Row:
    if (verb := value.removesuffix("_VERB")) != value:
        return {"term": verb, "kind": "verb", "role": "action", "frame": frame_of(verb)}
    return {"term": value, "kind": "noun", "role": "thing"}
