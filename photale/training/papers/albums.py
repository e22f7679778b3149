"""Stories with their photos, for the networks that learn from both. Features are the store's."""

import sys
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from photale.configs.profile import profile_name
from photale.graphs import catalog
from photale.library.sources import name_sources
from photale.library.walk import Walk
from photale.tasks.jobs import Change, Job
from photale.tasks.regions import Regions, read_maps, read_regions
from photale.tasks.runner import run_stage
from photale.tasks.stage import by_album
from photale.text.corpora import Story, read_stories
from photale.training.papers.bench import Bench
from photale.training.papers.matching import caption_stories, match_albums

SPLITS = ("train.story-in-sequence.json", "val.story-in-sequence.json")


@dataclass(frozen=True)
class Album:
    story: Story
    #: Each sentence's photo, by its place in `Albums.photo_ids`.
    photos: list[int]


@dataclass(frozen=True)
class Albums:
    train: list[Album]
    held_out: list[Album]
    #: With the stand-in only: its training photos five at a time, under Flickr8k's captions.
    captioned: list[Album]
    photo_ids: list[str]
    job: Job
    #: Where arrays too large for memory are kept while in use.
    scratch: Path

    def regions(self, count: int) -> Regions:
        with self.job.store.connect(self.job.profile) as db:
            return read_regions(db, self.photo_ids, count, self._on_disk)

    def maps(self) -> np.ndarray:
        with self.job.store.connect(self.job.profile) as db:
            return read_maps(db, self.photo_ids, self._on_disk)

    def terms(self) -> dict[str, list[list[dict[str, Any]]]]:
        """By story id, each sentence's terms as `text.annotate` gives them."""
        from photale.text.annotate import annotate

        stories = [album.story for album in self.train + self.held_out + self.captioned]
        distinct = {tuple(story.sentences): story for story in stories}
        parsed = annotate(distinct.values()).select(["story_id", "terms"])
        rows = by_album(parsed.rename_columns(["album_id", "terms"]))
        return {s.id: [row["terms"] for row in rows[distinct[*s.sentences].id]] for s in stories}

    def _on_disk(self, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        with tempfile.TemporaryFile(dir=self.scratch) as file:
            return np.memmap(file, dtype, "w+", shape=shape)


def load_albums(bench: Bench) -> Albums:
    """VIST's albums if the data has its photos, and else the stand-in. Extracts what is missing."""
    folder = bench.data / "vist"
    official = (folder / SPLITS[0]).exists() and next(Walk().photos(folder), None)
    if not official:
        folder = bench.kept("albums")
        print("no VIST photos: using Flickr8k's, matched to VIST's val stories", file=sys.stderr)
        if not all((folder / name).exists() for name in SPLITS):
            match_albums(bench, folder)
    job = _extract(bench, [folder / name for name in SPLITS])
    with job.store.connect(job.profile) as db:
        found = db.execute(
            """SELECT DISTINCT path, photo_id FROM event_photos SEMI JOIN features USING (photo_id)
               WHERE under(event, ?) ORDER BY path""",
            [job.roots],
        ).fetchall()
    places = {PurePath(path).stem: place for place, (path, _) in enumerate(found)}
    told, kept_back = (list(read_stories(folder / name)) for name in SPLITS)
    train, held_out, captioned = (
        [
            Album(story, [places[photo] for photo in story.photo_ids])
            for story in stories
            # Some of VIST's photos are broken, and the papers leave their stories out.
            if story.photo_ids and places.keys() >= set(story.photo_ids)
        ]
        for stories in (told, kept_back, [] if official else caption_stories(bench, told))
    )
    return Albums(train, held_out, captioned, [id for _, id in found], job, bench.kept(""))


def _extract(bench: Bench, files: list[Path]) -> Job:
    sources, stages = name_sources(files), ("scan", "extract")
    method = bench.settings.extract.model_copy(update={"method": "regions"})
    settings = bench.settings.model_copy(update={"extract": method})
    job = Job(bench.store, profile_name(bench.profile), settings, uuid.uuid4().hex, list(sources))
    with bench.store.lock():
        with bench.store.commit() as manifest:
            Change(bench.profile, {}, []).apply(manifest, stages)
            manifest.sources |= sources
            catalog.copy_built_in(bench.store, manifest)
        for stage in stages:
            run_stage(job, stage)
    return job
