"""Train KG-Story's distiller: from an album's stored regions to the terms of its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from photale.models.papers.kg_story_distiller import Album, Distiller
from photale.models.papers.vocabulary import Vocabulary
from photale.tasks.papers.kg_story_distill import TOP_REGIONS
from photale.tasks.regions import Regions
from photale.text.notation import tokens_of
from photale.training.papers.albums import load_albums
from photale.training.papers.bench import Bench
from photale.training.papers.kg_story import TransformerHyper as Hyper
from photale.training.papers.loop import Lesson, fit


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
    """Those to train on, and those held out."""
    albums = load_albums(bench)
    regions, terms = albums.regions(TOP_REGIONS), albums.terms()
    return [
        Examples(
            regions,
            [album.photos for album in split],
            [list(map(tokens_of, terms[album.story.id])) for album in split],
        )
        for split in (albums.train, albums.held_out)
    ]


def learn(bench: Bench, hyper: Hyper) -> None:
    train, held_out = load_examples(bench)
    terms = Vocabulary.count((photo for album in train.terms for photo in album), hyper.at_least)
    distiller = Distiller(terms, train.regions.vectors.shape[-1], **hyper.sizes())
    lessons = [Lesson("vist", train, hyper.epochs)]
    run = bench.run("kg-story-distiller", bench.settings.regions)
    fit(distiller, run, hyper, lessons, held_out)
