"""KAGS's story: a sentence for each photo, from its regions, its triples and the album's maps."""

from itertools import chain, islice
from math import isqrt
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.configs.settings import Settings
from photale.errors import PhotaleError
from photale.models import checkpoints, hub
from photale.models.draft import Story
from photale.models.outline import Line, Outline
from photale.storage.schemas import from_rows
from photale.tasks.corrections import banned_words, read_corrections
from photale.tasks.distill import Distill
from photale.tasks.plans import Photo
from photale.tasks.regions import read_maps, read_regions
from photale.tasks.stage import Failure, Output, Stage, by_album, read_batch
from photale.tasks.stories import story_tables

if TYPE_CHECKING:
    from photale.models.papers.kags import Sentence

Row = dict[str, Any]

PHOTOS = """(
    SELECT album_id, position, photo_id, coalesce(triples, []) AS triples,
           photo_id IN (SELECT photo_id FROM features) AS seen
    FROM picks LEFT JOIN (
        SELECT album_id, photo_id, list([head, relation, tail] ORDER BY rank) AS triples
        FROM concepts GROUP BY ALL
    ) USING (album_id, photo_id)
)"""


class GenerateKags(Stage):
    name = "generate"
    after = ("enrich",)
    reads = ("kags.beam_size", "kags.maps", "regions.count")
    batch_size = 32
    uses_gpu = True

    def fingerprint(self) -> str:
        return hub.fingerprint(find_checkpoint(self.settings))

    def items(self, db: Database, roots: list[str] | None) -> str:
        """Like `distill`, it reads the photos' features and the corrected words."""
        photos = Distill(self.settings, self.manifest).items(db, roots)
        return f"""SELECT a.* REPLACE (concat(a.inputs, b.inputs) AS inputs)
                   FROM ({super().items(db, roots)}) a JOIN ({photos}) b USING (item)"""

    def compute(self, db: Database) -> Output:
        from photale.models.papers.wording import join

        albums, corrections = by_album(read_batch(db, PHOTOS)), read_corrections(db)
        unseen = [id for id, photos in albums.items() if not all(p["seen"] for p in photos)]
        albums = {id: photos for id, photos in albums.items() if id not in unseen}
        written = self._tell(db, albums, corrections) if albums else []
        plans, outlines, stories, remaining = {}, [], [], iter(written)
        for album, photos in albums.items():
            own = list(islice(remaining, len(photos)))
            score = sum(sentence.log_probability for sentence in own)
            plans[album] = [Photo(photo["photo_id"], [], None) for photo in photos]
            outlines.append(Outline((), (Line(()),) * len(photos)))
            stories.append(Story("", [join(sentence.words) for sentence in own], score))
        output = story_tables(plans, outlines, stories, corrections)
        output.failures += [Failure(album, "KAGS reads photos, not terms") for album in unseen]
        if self.settings.kags.maps:
            output.tables |= _map_tables(list(chain(*albums.values())), written)
        return output

    def _tell(
        self, db: Database, albums: dict[str, list[Row]], corrections: dict[str, list[Row]]
    ) -> "list[Sentence]":
        from photale.models.papers.kags import Kags
        from photale.models.papers.kags_inputs import Album, Photos

        network = Kags.load(find_checkpoint(self.settings), self.settings.device)
        photos = list(chain(*albums.values()))
        ids = [photo["photo_id"] for photo in photos]
        regions, maps = read_regions(db, ids, self.settings.regions.count), read_maps(db, ids)
        learned = network.arguments["region_width"], network.arguments["map_width"]
        if (given := (regions.vectors.shape[-1], maps.shape[-1])) != learned:
            raise PhotaleError(
                f"KAGS was trained on regions and maps {learned} wide, and these are {given}:"
                " use the `regions` settings that it was trained with"
            )
        features = Photos(regions.vectors, regions.mask, maps, [p["triples"] for p in photos])
        places = iter(range(len(photos)))
        inputs = [Album(features, [next(places) for _ in album]) for album in albums.values()]
        banned = [banned_words(corrections.get(p["album_id"], []), p["photo_id"]) for p in photos]
        return network.tell(inputs, self.settings.kags.beam_size, banned)


def find_checkpoint(settings: Settings) -> Path:
    variant = settings.kags.variant
    ablation = "" if variant == "kags" else f"kags --set kags.variant={variant}"
    return checkpoints.find(settings, variant, ablation)


def _map_tables(photos: list[Row], sentences: "list[Sentence]") -> dict[str, pa.Table]:
    words, grids = [], []
    for photo, sentence in zip(photos, sentences, strict=True):
        for number, word in enumerate(sentence.words):
            weights = sentence.attention[number].tolist()
            words.append(photo | {"number": number, "word": word, "weights": weights})
        cells = sentence.activation.tolist()
        grids.append(photo | {"side": isqrt(len(cells)), "cells": cells})
    return {
        "attention": from_rows("attention", words),
        "activation_maps": from_rows("activation_maps", grids),
    }
