"""A story as a page or an export needs it, read from the views."""

from dataclasses import dataclass
from datetime import datetime

from duckdb import DuckDBPyConnection as Database

from photale.tasks.plans import SAID


@dataclass(frozen=True)
class Term:
    word: str
    kind: str
    #: None where terms were given in place of a photo.
    score: float | None


@dataclass(frozen=True)
class Passage:
    """One sentence. A bridge has no photo, and the position of the photo before it."""

    text: str
    position: int
    bridge: bool
    edited: bool
    photo_id: str | None
    path: str | None
    terms: list[Term]

    @property
    def alt(self) -> str:
        """What the photo shows. Its sentence is beside it already."""
        nouns = [term.word for term in self.terms if term.kind == "noun"]
        return f"Photo showing {', '.join(nouns)}" if nouns else f"Photo {self.position + 1}"


@dataclass(frozen=True)
class Chapter:
    album_id: str
    album: str
    event: str
    title: str
    #: Where and when, in words; empty if neither is known.
    dateline: str
    started_at: datetime | None
    passages: list[Passage]
    #: Changes when the paths or perplexities behind the story do.
    workings: str

    @property
    def heading(self) -> str:
        """The title without the dateline, which a page sets apart."""
        return self.title.removesuffix(f" — {self.dateline}")

    @property
    def photos(self) -> list[Passage]:
        return [passage for passage in self.passages if not passage.bridge]


def read_chapters(db: Database, album_ids: list[str] | None = None) -> list[Chapter]:
    """Newest first, and the undated last. `db` is one profile's."""
    rows = db.sql(
        f"""
        WITH said AS (
            SELECT album_id, photo_id,
                   list({{word: coalesce(term, frame), kind: kind, score: score}} ORDER BY slot)
                   AS terms
            FROM {SAID} WHERE coalesce(term, frame) NOT NULL GROUP BY ALL
        ), told AS (
            SELECT album_id, list(struct_pack(
                text, position, bridge, edited, photo_id, path, terms := coalesce(terms, [])
            ) ORDER BY number) AS passages
            FROM sentences LEFT JOIN said USING (album_id, photo_id) GROUP BY ALL
        ), workings AS (
            SELECT album_id, event, string_agg(digest ORDER BY stage) AS workings
            FROM album_heads GROUP BY ALL
        )
        SELECT album_id, album, event, title, started_at, passages, workings,
               concat_ws(', ', place, date_range(started_at, ended_at)) AS dateline
        FROM stories JOIN told USING (album_id) JOIN workings USING (album_id)
        WHERE $1::VARCHAR[] IS NULL OR album_id IN $1::VARCHAR[]
        ORDER BY started_at DESC NULLS LAST, album, album_id
        """,
        params=[album_ids],
    ).to_arrow_table()
    chapters = []
    for row in rows.to_pylist():
        passages = [
            Passage(**each | {"terms": [Term(**term) for term in each["terms"]]})
            for each in row["passages"]
        ]
        chapters.append(Chapter(**row | {"passages": passages}))
    return chapters
