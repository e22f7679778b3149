"""Train KAGS, or the ablation that `kags.variant` names. The defaults are its section 4.1's."""

from typing import Self

from pydantic import Field, model_validator

from photale.models.papers.kags import Kags
from photale.models.papers.kags_inputs import Album, Photos
from photale.models.papers.vocabulary import Vocabulary
from photale.models.papers.wording import split
from photale.storage.manifest import Manifest
from photale.tasks.papers.kags_concepts import find_concepts, knowledge
from photale.tasks.papers.kags_labels import read_labels
from photale.text.cleaning import clean
from photale.training.papers import loop
from photale.training.papers.albums import load_albums
from photale.training.papers.bench import Bench

SIZES = {"width", "hidden", "layers", "heads", "channels", "dropout"}


class Hyper(loop.Hyper):
    epochs: int = Field(21, ge=1)
    batch_size: int = Field(50, ge=1)
    rate: float = Field(4e-4, gt=0)
    weight_decay: float = Field(5e-4, ge=0)
    width: int = Field(1024, ge=1)
    hidden: int = Field(512, ge=1)
    layers: int = Field(6, ge=1)
    #: How often the stories must use a word for it to be written.
    at_least: int = Field(4, ge=1)
    #: Only with the stand-in for VIST, whose photos fit their sentences too loosely to teach much.
    caption_epochs: int = Field(3, ge=0)
    # The paper does not give these three.
    heads: int = Field(8, ge=1)
    channels: int = Field(128, ge=1)
    dropout: float = Field(0.2, ge=0, lt=1)

    @model_validator(mode="after")
    def heads_divide_widths(self) -> Self:
        if self.width % self.heads or self.hidden % self.heads:
            raise ValueError("width and hidden must be multiples of heads")
        return self


def learn(bench: Bench, hyper: Hyper) -> None:
    photos, train, held_out, captioned = read_examples(bench)
    # The stand-in for VIST shows each story several times.
    stories = dict.fromkeys(tuple(map(tuple, album.sentences)) for album in train)
    words = Vocabulary.count((line for story in stories for line in story), hyper.at_least)
    rows = {row for album in train for row in album.rows}
    read = {word for row in rows for triple in photos.triples[row] for word in _words(triple)}
    variant, widths = bench.settings.kags.variant, (photos.regions.shape[-1], photos.maps.shape[-1])
    sizes = hyper.model_dump(include=SIZES)
    network = Kags(words, sorted(read - set(words)), *widths, variant, **sizes)
    lessons = [loop.Lesson("captions", captioned, hyper.caption_epochs)] if captioned else []
    lessons.append(loop.Lesson("vist", train, hyper.epochs))
    loop.fit(network, bench.run(variant, bench.settings.regions), hyper, lessons, held_out)


def read_examples(bench: Bench) -> tuple[Photos, list[Album], list[Album], list[Album]]:
    """Every photo's features, then the albums to train on, those held out, and the captioned."""
    settings, store = bench.settings, bench.store
    # First, so that a missing graph is not found only after hours of extraction.
    graphs = knowledge(
        settings, store.manifest() if store.exists() else Manifest(), str(store.root)
    )
    albums = load_albums(bench)
    with store.connect(albums.job.profile) as db:
        labels = read_labels(db, albums.photo_ids, settings.distill.confidence)
        found = find_concepts(
            db, graphs, [labels[id] for id in albums.photo_ids], settings.kags.triples
        )
    triples = [[(row["head"], row["relation"], row["tail"]) for row in own] for own in found]
    regions = albums.regions(settings.regions.count)
    photos = Photos(regions.vectors, regions.mask, albums.maps(), triples)
    train, held_out, captioned = (
        [Album(photos, a.photos, [split(clean(s)) for s in a.story.sentences]) for a in some]
        for some in (albums.train, albums.held_out, albums.captioned)
    )
    return photos, train, held_out, captioned


def _words(triple: tuple[str, ...]) -> list[str]:
    return " ".join(triple).split()
