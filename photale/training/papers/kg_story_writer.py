"""Train KG-Story's writer: on ROCStories, then on ROCStories and VIST together."""

from pydantic import Field

from photale.models.papers.kg_story_writer import Example, Writer
from photale.models.papers.vocabulary import Vocabulary
from photale.training.papers.bench import Bench
from photale.training.papers.kg_story import TransformerHyper
from photale.training.papers.loop import Lesson, fit
from photale.training.papers.stories import load_corpora


class Hyper(TransformerHyper):
    #: Of ROCStories alone, before the `epochs` of both.
    roc_epochs: int = Field(10, ge=0)
    #: How often an epoch of both reads VIST, which has half as many stories or fewer.
    vist_repeats: int = Field(2, ge=1)


def learn(bench: Bench, hyper: Hyper) -> None:
    roc, vist, held_out = load_corpora(bench)
    sentences = (sentence for terms, words in roc + vist for sentence in (*terms, *words))
    writer = Writer(Vocabulary.count(sentences, hyper.at_least), **hyper.sizes())
    lessons = [
        Lesson("roc", roc, hyper.roc_epochs),
        Lesson("roc and vist", roc + vist * hyper.vist_repeats, hyper.epochs),
    ]
    fit(writer, bench.run("kg-story-writer"), hyper, lessons, held_out, _length)


def _length(example: Example) -> int:
    return sum(map(len, example.words))
