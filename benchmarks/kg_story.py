"""Measure KG-Story's networks on albums that they were not trained on.

    python benchmarks/kg_story.py distiller|ranker|lengths DATA [--checkpoints DIR] [--store DIR]

distiller: the true terms' loss and F1, with each album's own photos and with another album's.
ranker: how often the true sentence's terms beat nine decoys, for the GRU and for KenLM.
lengths: how many sentences the writer gives, left to end a story by itself.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from held_out import mean, open_bench

from photale import PhotaleError
from photale.cli.printing import print_table
from photale.models import checkpoints, ngram
from photale.models.papers.kg_story_distiller import Distiller
from photale.models.papers.kg_story_ranker import Ranker
from photale.models.papers.kg_story_writer import Writer
from photale.models.papers.wording import ENDINGS
from photale.text.notation import FRAME
from photale.training.papers.bench import Bench
from photale.training.papers.kg_story_distiller import load_examples
from photale.training.papers.kg_story_writer import resize
from photale.training.papers.loop import validate
from photale.training.papers.stories import load_corpora

DECOYS, STORIES, BATCH = 9, 100, 50


def load(network, bench: Bench, name: str):
    return network.load(checkpoints.find(bench.settings, f"kg-story-{name}"), bench.settings.device)


def distiller(bench: Bench) -> None:
    network, albums = load(Distiller, bench, "distiller"), list(load_examples(bench)[1])
    others = random.Random(0).sample(albums, len(albums))
    shuffled = [other._replace(terms=own.terms) for own, other in zip(albums, others, strict=True)]
    rows = []
    for name, examples in {"right": albums, "shuffled": shuffled}.items():
        batches = (examples[start : start + BATCH] for start in range(0, len(examples), BATCH))
        predicted = [album for batch in batches for album in network.distill(batch)]
        f1 = [
            fmean(
                2 * len({*said} & {*true}) / (len(said) + len(true))
                for said, true in zip(photos, album.terms, strict=True)
            )
            for photos, album in zip(predicted, examples, strict=True)
        ]
        rows.append([name, len(examples), f"{validate(network, examples, BATCH):.3f}", mean(f1)])
    print_table(["photos", "albums", "loss", "term F1"], rows)


def ranker(bench: Bench) -> None:
    """A decoy is another story's sentence with as many terms, so length gives nothing away."""
    roc, vist, plans = ([story.terms for story in corpus] for corpus in load_corpora(bench))
    network = load(Ranker, bench, "ranker")
    with tempfile.TemporaryDirectory() as folder:
        ngram.train(roc + vist, Path(folder, "terms.arpa.gz"))
        kenlm = ngram.TermModel(Path(folder, "terms.arpa.gz"))
    models = {
        "GRU": network.perplexities,
        "KenLM trigram": lambda some: list(map(kenlm.perplexity, some)),
    }
    # The two price an unknown term differently, so every candidate has only known ones.
    known = [
        (number, sentence)
        for number, plan in enumerate(plans)
        for sentence in plan
        if sentence and network.vocabulary.ids.keys() >= set(sentence)
    ]
    chance, ranks = random.Random(0), {name: [] for name in models}
    for number, plan in enumerate(plans):
        for gap, true in list(enumerate(plan))[1:-1]:
            pool = [s for n, s in known if n != number and len(s) == len(true) and s != true]
            if true and network.vocabulary.ids.keys() >= set(true) and len(pool) >= DECOYS:
                candidates = [true, *chance.sample(pool, DECOYS)]
                filled = [[*plan[:gap], terms, *plan[gap + 1 :]] for terms in candidates]
                for name, perplexities in models.items():
                    scores = perplexities(filled)
                    ranks[name].append(sum(score <= scores[0] for score in scores))
    rows = (
        [name, len(some), mean([rank == 1 for rank in some]), mean([1 / rank for rank in some])]
        for name, some in ranks.items()
    )
    print_table(["model", "sentences", "true one first", "reciprocal rank"], rows)


def lengths(bench: Bench) -> None:
    network, held_out = load(Writer, bench, "writer"), load_corpora(bench).held_out
    sample = random.Random(0).sample(range(len(held_out)), STORIES)
    rows = []
    for asked in (4, 5, 6, 7):
        asks = [resize(held_out, index, asked).terms for index in sample]
        stories = [story.words for story in network.write(asks, exact=False)]
        ended = [len(story) == asked and story[-1][-1] in ENDINGS for story in stories]
        said = [
            any(word.startswith(term) for word in words)
            for plan, story in zip(asks, stories, strict=True)
            for terms, words in zip(plan, story, strict=False)
            for term in terms
            if not term.endswith(FRAME)
        ]
        rows.append([asked, len(asks), f"{fmean(ended):.3f}", f"{fmean(said):.3f}"])
    print_table(["sentences", "stories", "ended as asked", "nouns in their own sentence"], rows)


def main() -> None:
    measures = {measure.__name__: measure for measure in (distiller, ranker, lengths)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measures", nargs="+", choices=measures)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checkpoints", default="", metavar="DIR", help="as the setting")
    parser.add_argument("--store", metavar="DIR", help="as in `photale train`")
    args = parser.parse_args()
    try:
        bench = open_bench("kg-story", {"checkpoints": args.checkpoints}, args.data, args.store)
        for name in args.measures:
            measures[name](bench)
    except PhotaleError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
