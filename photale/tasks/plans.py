"""An album's plan: the words for each of its photos, as `rank` and `generate` both see them."""

from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection as Database

from photale.tasks.stage import by_album, read_batch
from photale.text.frames import verb_for


@dataclass(frozen=True)
class Photo:
    photo_id: str
    terms: list[str]
    #: Each word that the photo shows, with its chance. None if terms were given in its place.
    visible: dict[str, float] | None
    #: Those of the visible words that are people or animals.
    actors: set[str] = field(default_factory=set)
    #: Those that a bridge may take for its middle.
    spare: set[str] = field(default_factory=set)
    #: Each of the visible words as a sentence would have it, singular or plural.
    forms: dict[str, str] = field(default_factory=dict)


#: SQL for the terms that are sure enough to say. A photo's best term is said whatever its score.
SAID = """(
    FROM terms
    QUALIFY kind = 'verb'
         OR coalesce(score, 1) >= least(0.42, max(score) OVER (PARTITION BY album_id, position))
)"""


def read_plans(db: Database) -> dict[str, list[Photo]]:
    terms = by_album(read_batch(db, SAID, "position, slot"))
    visible = by_album(read_batch(db, "visible", "position, score DESC, term"))
    plans = {}
    for album, picks in by_album(read_batch(db, "picks")).items():
        # The terms say which photos they were made for, even if `select` has since moved on.
        given = not any(row["score"] for row in terms.get(album, []))
        rows = picks if given else terms[album]
        photos = {
            row["position"]: Photo(row["photo_id"], [], None if given else {}) for row in rows
        }
        for row in terms.get(album, []):
            if (word := row["term"] or verb_for(row["frame"])) and row["position"] in photos:
                photos[row["position"]].terms.append(word)
        for row in visible.get(album, []):
            if (seen := photos[row["position"]].visible) is not None:
                seen[row["term"]] = row["score"]
            if row["spare"]:
                photos[row["position"]].spare.add(row["term"])
            if row["form"]:
                photos[row["position"]].forms[row["term"]] = row["form"]
            if row["role"] in ("person", "animal"):
                photos[row["position"]].actors.add(row["term"])
        plans[album] = list(photos.values())
    return plans
