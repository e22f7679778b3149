"""Stories as Python objects."""

from dataclasses import dataclass

from photale.storage.store import Store
from photale.storage.views import focus


@dataclass(frozen=True)
class Sentence:
    text: str
    #: The photo's path, or None for a bridge.
    photo: str | None


@dataclass(frozen=True)
class Story:
    album: str
    title: str
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


def read_stories(store: Store, profile: str, roots: list[str]) -> list[Story]:
    with store.connect(profile) as db:
        focus(db, "under(event, ?::VARCHAR[])", roots)
        rows = db.sql(
            """
            SELECT s.album, title, list((t.text, t.path) ORDER BY number)
            FROM stories s JOIN sentences t USING (album_id)
            JOIN (SELECT album_id, event FROM picks WHERE position = 0) USING (album_id)
            GROUP BY s.album, title, event, album_id ORDER BY event, s.album
            """
        ).fetchall()
    return [Story(album, title, [Sentence(*s) for s in told]) for album, title, told in rows]
