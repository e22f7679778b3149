"""Choose the nouns and verbs that a sentence about each photo would use."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Database

from photale.models import hub
from photale.models.distiller import load_distiller
from photale.storage.schemas import from_rows
from photale.tasks.corrections import correct_terms, read_corrections, with_word_corrections
from photale.tasks.stage import Output, Stage, by_album
from photale.text.frames import frame_of

Row = dict[str, Any]


class Distill(Stage):
    name = "distill"
    after = ("extract", "select")

    def fingerprint(self) -> str:
        return hub.fingerprint(hub.learned(self.settings.distill.weights))

    def items(self, db: Database, roots: list[str] | None) -> str:
        return with_word_corrections("""
            SELECT album_id AS item, any_value(event) AS event, any_value(album) AS path,
                   md5(string_agg(concat(photo_id, h.digest) ORDER BY position)) AS inputs
            FROM picks
            LEFT JOIN (SELECT item, digest FROM heads WHERE stage = 'extract') h
                ON h.item = photo_id
            GROUP BY album_id
        """)

    def compute(self, db: Database) -> Output:
        photos = db.sql(
            """
            SELECT album_id, position, photo_id, embedding, given_terms FROM picks
            LEFT JOIN features USING (photo_id)
            LEFT JOIN (SELECT event, path, given_terms FROM event_photos) USING (event, path)
            WHERE album_id IN (SELECT item FROM batch) ORDER BY album_id, position
            """
        ).to_arrow_table()
        terms: list[Row] = []
        visible: list[Row] = []
        corrections = read_corrections(db)
        for album_id, album in by_album(photos).items():
            for photo, (said, seen) in zip(album, self._read(album), strict=True):
                said, seen = correct_terms(photo, said, seen, corrections.get(album_id, []))
                terms += [photo | term | {"slot": slot} for slot, term in enumerate(said)]
                visible += [photo | term for term in seen]
        return Output(
            {"terms": from_rows("terms", terms), "visible": from_rows("visible", visible)}
        )

    def _read(self, album: list[Row]) -> Iterator[tuple[list[Row], list[Row]]]:
        if any(photo["embedding"] is None for photo in album):
            yield from ((photo["given_terms"] or [], []) for photo in album)
            return
        settings = self.settings.distill
        distiller = load_distiller(hub.learned(settings.weights), self.fingerprint())
        embeddings = np.array([photo["embedding"] for photo in album], np.float32)
        for reading in distiller.read(embeddings, settings):
            said = [
                vars(term) | {"kind": "verb", "frame": frame_of(term.term)}
                if term.role == "action"
                else vars(term) | {"kind": "noun"}
                for term in reading.terms
            ]
            yield said, [vars(t) | {"spare": t.term in reading.spare} for t in reading.visible]
