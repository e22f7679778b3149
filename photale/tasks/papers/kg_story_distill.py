"""KG-Story's stage 1: predict each photo's terms from the regions of its album."""

from itertools import chain
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.storage.schemas import from_rows
from photale.tasks.corrections import correct_terms, read_corrections
from photale.tasks.distill import Distill
from photale.tasks.papers.kg_story import Trained
from photale.tasks.regions import read_regions
from photale.tasks.stage import Output, by_album, read_batch
from photale.text.notation import term_of

Row = dict[str, Any]

TOP_REGIONS = 25
PHOTOS = """(
    SELECT album_id, position, photo_id, given_terms FROM picks
    LEFT JOIN (SELECT event, path, given_terms FROM event_photos) USING (event, path)
)"""


class DistillRegions(Trained, Distill):
    model = "kg-story-distiller"
    reads = ("kg_story.beam_size",)
    batch_size = 64

    def compute(self, db: Database) -> Output:
        albums, corrections = by_album(read_batch(db, PHOTOS)), read_corrections(db)
        real = [photos for photos in albums.values() if photos[0]["given_terms"] is None]
        if real:
            self._predict(db, real)
        rows = []
        for album, photos in albums.items():
            for photo in photos:
                # A decoder does not say how surely a photo shows a term. So these terms have no
                # score, as given ones have none, and later stages check nothing against the photo.
                said, _ = correct_terms(
                    photo | {"embedding": None},
                    photo["given_terms"],
                    [],
                    corrections.get(album, []),
                )
                rows += [photo | term | {"slot": slot} for slot, term in enumerate(said)]
        return Output({"terms": from_rows("terms", rows)})

    def _predict(self, db: Database, albums: list[list[Row]]) -> None:
        """Fill in each photo's `given_terms`."""
        from photale.models.papers.kg_story_distiller import Album, Distiller

        distiller = Distiller.load(self.checkpoint, self.settings.device)
        photos = [photo for album in albums for photo in album]
        regions = read_regions(db, [photo["photo_id"] for photo in photos], TOP_REGIONS)
        inputs, start = [], 0
        for album in albums:
            rows = slice(start, start := start + len(album))
            inputs.append(Album(regions.vectors[rows], regions.mask[rows]))
        predicted = distiller.distill(inputs, self.settings.kg_story.beam_size)
        for photo, tokens in zip(photos, chain(*predicted), strict=True):
            photo["given_terms"] = [term_of(token) for token in tokens]
