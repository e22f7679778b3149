"""Train KG-Story's distiller: from an album's stored regions to the terms of its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from photale.models.papers.kg_story_distiller import Album, Distiller
from photale.models.papers.vocabulary import Vocabulary
from photale.tasks.papers.kg_story_distill import TOP_REGIONS
from photale.tasks.regions import Regions
from photale.text.notation import tokens_of
from photale.training.papers.albums import load_albums
from photale.training.papers.bench import Bench
from photale.training.papers.kg_story import TransformerHyper
from photale.training.papers.loop import Lesson, fit


class Hyper(TransformerHyper):
    #: Of Flickr8k's own captions, first. Only the stand-in for VIST has them.
    caption_epochs: int = Field(3, ge=0)


@dataclass(frozen=True)
class Examples(Sequence):
    """Albums whose regions stay on the disk until their batch comes."""

    regions: Regions
    photos: list[list[int]]
    terms: list[list[list[str]]]

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> Album:  # type: ignore[override]
        rows = self.photos[index]
        return Album(self.regions.vectors[rows], self.regions.mask[rows], self.terms[index])


def load_examples(bench: Bench) -> list[Examples]:
    """Those to train on, those held out, and the captioned."""
    albums = load_albums(bench)
    regions, terms = albums.regions(TOP_REGIONS), albums.terms()
    return [
        Examples(
            regions,
            [album.photos for album in split],
            [list(map(tokens_of, terms[album.story.id])) for album in split],
        )
        for split in (albums.train, albums.held_out, albums.captioned)
    ]


def learn(bench: Bench, hyper: Hyper) -> None:
    train, held_out, captioned = load_examples(bench)
    terms = Vocabulary.count((photo for album in train.terms for photo in album), hyper.at_least)
    distiller = Distiller(terms, train.regions.vectors.shape[-1], **hyper.sizes())
    lessons = [Lesson("captions", captioned, hyper.caption_epochs)] if captioned else []
    lessons.append(Lesson("vist", train, hyper.epochs))
    run = bench.run("kg-story-distiller", bench.settings.regions)
    fit(distiller, run, hyper, lessons, held_out)
