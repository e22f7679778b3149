"""Train KG-Story's writer: on ROCStories, then on ROCStories and VIST together.

Every story of both has five sentences. From those alone, the writer may take six sentences left for
none, since LDPE's fastest wave has a period of 6.28. So a last lesson has stories of other lengths.
"""

import random

from pydantic import Field

from photale.models.papers.kg_story_writer import Example, Writer
from photale.models.papers.vocabulary import Vocabulary
from photale.training.papers.bench import Bench
from photale.training.papers.kg_story import TransformerHyper
from photale.training.papers.loop import Lesson, fit
from photale.training.papers.stories import load_corpora

LENGTHS = range(2, 11)


class Hyper(TransformerHyper):
    #: Of ROCStories alone, before the `epochs` of both.
    roc_epochs: int = Field(10, ge=0)
    #: How often an epoch of both reads VIST, which has half as many stories or fewer.
    vist_repeats: int = Field(2, ge=1)
    #: Of VIST's stories cut or lengthened. The paper has none.
    length_epochs: int = Field(1, ge=0)


def learn(bench: Bench, hyper: Hyper) -> None:
    roc, vist, held_out = load_corpora(bench)
    sentences = (sentence for terms, words in roc + vist for sentence in (*terms, *words))
    writer = Writer(Vocabulary.count(sentences, hyper.at_least), **hyper.sizes())
    chance = random.Random(hyper.seed)
    resized, resized_held_out = (
        [resize(stories, index, chance.choice(LENGTHS)) for index in range(len(stories))]
        for stories in (vist, held_out)
    )
    lessons = [
        Lesson("roc", roc, hyper.roc_epochs),
        Lesson("roc and vist", roc + vist * hyper.vist_repeats, hyper.epochs),
        Lesson("other lengths", resized, hyper.length_epochs),
    ]
    validation = resized_held_out if hyper.length_epochs else held_out
    fit(writer, bench.run("kg-story-writer"), hyper, lessons, validation, _length)


def resize(stories: list[Example], index: int, length: int) -> Example:
    """Keep a story's ends. Its middle is cut, or goes on with those of the stories after it.

    In VIST, those are mostly about the same album.
    """
    nearby = (stories[(index + step) % len(stories)] for step in range(length))
    own, *others = (list(zip(*story, strict=True)) for story in nearby)
    middles = [sentence for story in (own, *others) for sentence in story[1:-1]]
    terms, words = zip(own[0], *middles[: length - 2], own[-1], strict=True)
    return Example(terms, words)


def _length(example: Example) -> int:
    return sum(map(len, example.words))
