"""From the official VIST download to the papers' tables: train, tell the test split, and score.

    python benchmarks/papers.py DATA --work DIR [--paper kg-story|kags] [--graph KIND=FILE ...]
        [--set KEY=VALUE ...] [--hyper KEY=VALUE ...]

docs/papers.md says what DATA holds. Everything is kept in --work, and a stopped run resumes.
"""

import argparse
import sys
from pathlib import Path

from vist_table4 import print_scores, score, table_4

import photale
from photale.cli.options import assignment

KG_STORY = ("kg-story-distiller", "kg-story-ranker", "kg-story-writer")
METRICS = ("bleu_1", "bleu_2", "bleu_3", "bleu_4", "meteor", "rouge_l", "cider")
# Li et al., "Knowledge-Enriched Attention Network with Group-wise Semantic for Visual
# Storytelling". Its last row is also that of Table I.
TABLE_II = {
    "kags-kg": (0.626, 0.377, 0.216, 0.127, 0.343, 0.285, 0.078),
    "kags-k": (0.667, 0.417, 0.244, 0.144, 0.360, 0.312, 0.095),
    "kags-c": (0.685, 0.425, 0.248, 0.146, 0.355, 0.305, 0.110),
    "kags-g": (0.684, 0.420, 0.247, 0.145, 0.354, 0.311, 0.107),
    "kags": (0.701, 0.435, 0.252, 0.147, 0.362, 0.314, 0.113),
}


def kg_story(args: argparse.Namespace, test: Path, settings: dict) -> None:
    common = {"data": args.data, "hyper": dict(args.hyper), "settings": settings}
    photale.train(*KG_STORY, **common, store=args.work / "training")
    given = {kind: file for kind, file in args.graph if kind != "conceptnet"}
    job = {"store": args.work / "test", "profile": "kg-story"}
    table_4(test, test, job, settings, {"visual-genome": None} | given)


def kags(args: argparse.Namespace, test: Path, settings: dict) -> None:
    for store in (args.work / "training", args.work / "test"):
        if not store.exists() or "conceptnet" not in {
            graph.kind for graph in photale.graph_list(store=store)
        }:
            photale.graph_add("conceptnet", dict(args.graph).get("conceptnet"), store=store)
    ours, job = {}, {"store": args.work / "test", "profile": "kags"}
    for variant in TABLE_II:
        chosen = settings | {"kags.variant": variant}
        common = {"data": args.data, "hyper": dict(args.hyper), "settings": chosen}
        photale.train("kags", **common, store=args.work / "training")
        ours[f"Photale, {variant}"] = score(test, test, "album", job, chosen)
    print_scores({name.upper(): row for name, row in TABLE_II.items()}, ours, METRICS)


def main() -> None:
    papers = {"kg-story": kg_story, "kags": kags}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="for checkpoints and stores")
    parser.add_argument("--paper", choices=papers, help="default: both")
    for option in ("--graph", "--set", "--hyper"):
        parser.add_argument(option, action="append", default=[], type=assignment, metavar="A=B")
    args = parser.parse_args()
    splits = [args.data / f"vist/{s}.story-in-sequence.json" for s in ("train", "val", "test")]
    files = [*splits, *(Path(file) for _, file in args.graph if "://" not in file)]
    if missing := [file for file in files if not file.is_file()]:
        parser.error(f"no such file: {missing[0]}")  # Now, and not after a day's training.
    settings = {"checkpoints": str(args.work / "checkpoints")} | dict(args.set)
    try:
        for paper in [args.paper] if args.paper else papers:
            papers[paper](args, splits[-1], settings)
    except (photale.PhotaleError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
