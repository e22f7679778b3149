"""An album's plan: the words for each of its photos, as `rank` and `generate` both see them."""

from dataclasses import dataclass, field, replace

from duckdb import DuckDBPyConnection as Database

from photale.tasks.stage import by_album, read_batch
from photale.text.frames import verb_for


@dataclass(frozen=True)
class Photo:
    photo_id: str
    terms: list[str]
    #: Each word that the photo may show, with the chance that it does. None if terms were given.
    visible: dict[str, float] | None
    #: Those of the visible words that are people or animals.
    actors: set[str] = field(default_factory=set)
    #: Each of the visible words as a sentence would have it, singular or plural.
    forms: dict[str, str] = field(default_factory=dict)
    #: `terms` as the writer gets them, with the words that join them: "dog", "on beach".
    phrase: list[str] = field(default_factory=list)

    def bare(self) -> "Photo":
        """For a writer that knows no phrases."""
        return replace(self, phrase=[self.forms.get(term, term) for term in self.terms])


#: SQL for the terms that are told: those of the photo's phrase, or all if it has none.
IS_SAID = "form IS NOT NULL OR count(form) OVER (PARTITION BY album_id, position) = 0"
SAID = f"(FROM terms QUALIFY {IS_SAID})"


def read_plans(db: Database) -> dict[str, list[Photo]]:
    terms = by_album(read_batch(db, SAID, "position, slot"))
    visible = by_album(read_batch(db, "visible", "position, score DESC, term"))
    plans = {}
    for album, picks in by_album(read_batch(db, "picks")).items():
        # The terms say which photos they were made for, even if `select` has since moved on.
        given = all(row["score"] is None for row in terms.get(album, []))
        rows = picks if given else terms[album]
        photos = {
            row["position"]: Photo(row["photo_id"], [], None if given else {}) for row in rows
        }
        for row in terms.get(album, []):
            if (word := row["term"] or verb_for(row["frame"])) and row["position"] in photos:
                photos[row["position"]].terms.append(word)
                photos[row["position"]].phrase.append(row["form"] or word)
        for row in visible.get(album, []):
            if (seen := photos[row["position"]].visible) is not None:
                seen[row["term"]] = row["score"] if row["truth"] is None else row["truth"]
            if row["form"]:
                photos[row["position"]].forms[row["term"]] = row["form"]
            if row["role"] in ("person", "animal"):
                photos[row["position"]].actors.add(row["term"])
        plans[album] = list(photos.values())
    return plans
