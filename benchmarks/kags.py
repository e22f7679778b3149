"""Measure KAGS on held-out albums: with their own photos, in another order, and with others'.

python benchmarks/kags.py DATA [--set KEY=VALUE ...] [--store DIR]
"""

import argparse
import random
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch
from held_out import mean, open_bench

from photale import PhotaleError
from photale.cli.options import assignment
from photale.cli.printing import print_table
from photale.configs.profile import full_key
from photale.evaluation.overlap import overlap
from photale.models.papers.kags import Kags
from photale.models.papers.kags_inputs import Album
from photale.tasks.papers.kags_generate import find_checkpoint
from photale.training.papers.bench import Bench
from photale.training.papers.kags import read_examples

METRICS = ("bleu_1", "bleu_4", "cider")
BATCH = 20


def text(sentences) -> str:
    return " ".join(word for sentence in sentences for word in sentence)


@torch.no_grad()
def losses(network: Kags, albums: list[Album]) -> list[float]:
    """One for each distinct story, since its takes are not independent."""
    stories = defaultdict(list)
    for album in albums:
        stories[text(album.sentences)].append(album)
    return [network.loss(takes).item() for takes in stories.values()]


def measure(bench: Bench) -> None:
    network = Kags.load(find_checkpoint(bench.settings), bench.settings.device)
    albums, chance = read_examples(bench)[2], random.Random(0)

    def another(album: Album) -> Album:
        while (other := chance.choice(albums)).sentences == album.sentences:
            pass
        return other

    conditions = {
        "right": albums,
        "moved one place": [a._replace(rows=[*a.rows[1:], a.rows[0]]) for a in albums],
        "another story's": [a._replace(rows=another(a).rows) for a in albums],
    }
    right, beams, rows = losses(network, albums), bench.settings.kags.beam_size, []
    for name, shown in conditions.items():
        own = losses(network, shown)
        rise = [loss - best for loss, best in zip(own, right, strict=True)]
        told = (
            sentence.words
            for start in range(0, len(shown), BATCH)
            for sentence in network.tell(shown[start : start + BATCH], beams)
        )
        pairs = [(text(islice(told, len(a.rows))), [text(a.sentences)]) for a in shown]
        scores = overlap(pairs, ("bleu", "cider"))
        rows.append(
            [name, f"{fmean(own):.3f}", mean(rise), f"{sum(r > 0 for r in rise)} of {len(rise)}"]
            + [f"{scores[metric]:.3f}" for metric in METRICS]
        )
    print_table(["photos", "loss", "rise", "stories worse", *METRICS], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", default=[], type=assignment, metavar="KEY=VALUE")
    parser.add_argument("--store", metavar="DIR", help="as in `photale train`")
    args = parser.parse_args()
    try:
        overrides = {full_key(key): value for key, value in args.set}
        measure(open_bench("kags", overrides, args.data, args.store))
    except PhotaleError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
