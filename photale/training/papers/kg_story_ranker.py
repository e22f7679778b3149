"""Train KG-Story's language model on the terms of all the stories."""

from pydantic import Field

from photale.models.papers.kg_story_ranker import Plan, Ranker
from photale.models.papers.vocabulary import Vocabulary
from photale.training.papers import kg_story
from photale.training.papers.bench import Bench
from photale.training.papers.loop import Lesson, fit
from photale.training.papers.stories import load_corpora


class Hyper(kg_story.Hyper):
    layers: int = Field(1, ge=1)
    dropout: float = Field(0.2, ge=0, lt=1)


def learn(bench: Bench, hyper: Hyper) -> None:
    roc, vist, held_out = ([story.terms for story in corpus] for corpus in load_corpora(bench))
    terms = Vocabulary.count((sentence for plan in roc + vist for sentence in plan), hyper.at_least)
    ranker = Ranker(terms, hyper.width, hyper.layers, hyper.dropout)
    lessons = [Lesson("roc and vist", roc + vist, hyper.epochs)]
    fit(ranker, bench.run("kg-story-ranker"), hyper, lessons, held_out, _length)


def _length(plan: Plan) -> int:
    return sum(map(len, plan))
