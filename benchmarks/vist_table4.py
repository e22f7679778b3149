"""Score the later stages on VIST's test split, from KG-Story's own predicted terms.

    python benchmarks/vist_table4.py VIST [--profile NAME|FILE] [--stories N] [--work DIR]
        [--set KEY=VALUE ...] [--graph KIND=FILE ...]

VIST holds test.jsonl, and kg-story/ with story_photos.json and photo_terms.json. This is
`photale tell story_photos.json`, then `photale evaluate --references test.jsonl --protocol
sequence`. That protocol scores one story for each photo sequence, so only those are written.
With --graph, there is a row for no graph and one for each graph alone, as in the paper.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import photale
from photale.cli.options import assignment
from photale.cli.printing import print_table
from photale.configs.profile import profile_name
from photale.library.term_files import PHOTO_TERMS

METRICS = ("bleu_1", "bleu_4", "meteor", "rouge_l", "cider")
# Hsu et al., "Knowledge-Enriched Visual Storytelling", AAAI 2020.
TABLE_4 = {
    "GLAC": (0.374, 0.050, 0.297, 0.250, 0.049),
    "KG-Story, no graph": (0.376, 0.050, 0.295, 0.237, 0.055),
    "KG-Story, OpenIE": (0.446, 0.056, 0.297, 0.241, 0.094),
    "KG-Story, Visual Genome": (0.451, 0.056, 0.296, 0.241, 0.096),
}


def draw_stories(source: Path, folder: Path, count: int | None) -> Path:
    """The first story of each sequence. A larger sample holds every smaller one."""
    firsts: dict[tuple[str, ...], str] = {}
    for story, photos in json.loads((source / "story_photos.json").read_bytes()).items():
        firsts.setdefault(tuple(photos), story)
    sample = random.Random(0).sample(list(firsts), len(firsts))[:count]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source / PHOTO_TERMS, folder / PHOTO_TERMS)
    path = folder / "story_photos.json"
    path.write_text(json.dumps({firsts[photos]: photos for photos in sample}), encoding="utf-8")
    return path


def score(source: Path, references: Path, protocol: str, job: dict, settings: dict) -> dict:
    """Tell `source` and score its stories. `job` names the store and the profile."""
    started = time.perf_counter()
    photale.tell(source, **job, settings=settings)
    seconds = time.perf_counter() - started
    (ours,) = photale.evaluate(
        profiles=[job["profile"]], references=references, protocol=protocol, store=job["store"]
    )
    query = "SELECT count(DISTINCT album_id) FROM sentences WHERE bridge AND profile = ?"
    bridged = photale.sql(query, profile_name(job["profile"]), store=job["store"])[0][0].as_py()
    return ours.scores | {"scored": ours.stories, "bridged": bridged, "seconds": seconds}


def print_scores(published: dict, ours: dict[str, dict], metrics: tuple[str, ...]) -> None:
    table = published | {name: [row.get(m) for m in metrics] for name, row in ours.items()}
    rows = ([name, *("-" if v is None else f"{v:.3f}" for v in row)] for name, row in table.items())
    print_table(["system", *metrics], rows)
    for name, row in ours.items():
        print(f"\n{name}:", ", ".join(f"{m} {v:.4g}" for m, v in row.items() if m not in metrics))


def table_4(source: Path, references: Path, job: dict, settings: dict, graphs: dict) -> None:
    """`graphs` maps each kind to its file, or to None for the publisher's."""
    rows = {"": settings} if not graphs else {", no graph": settings | {"enrich.graphs": "none"}}
    for kind, file in graphs.items():
        photale.graph_add(kind, file, name=kind, store=job["store"])
        rows[f", {kind}"] = settings | {"enrich.graphs": kind}
    ours = {
        f"Photale, {profile_name(job['profile'])}{name}": score(
            source, references, "sequence", job, chosen
        )
        for name, chosen in rows.items()
    }
    print_scores(TABLE_4, ours, METRICS)


def measure(args: argparse.Namespace, work: Path) -> None:
    terms = draw_stories(args.vist / "kg-story", work / "terms", args.stories)
    job = {"store": work / "store", "profile": args.profile}
    table_4(terms, args.vist / "test.jsonl", job, dict(args.set), dict(args.graph))
    if args.stories:
        print("CIDEr weighs n-grams by the scored references, so a sample's is only a guide.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("vist", type=Path)
    parser.add_argument("--profile", default="default")
    parser.add_argument("--stories", type=int, metavar="N", help="a seeded sample of N sequences")
    parser.add_argument("--work", type=Path, help="keep the store here, to resume or to read it")
    for option, metavar in (("--set", "KEY=VALUE"), ("--graph", "KIND=FILE")):
        parser.add_argument(option, action="append", default=[], type=assignment, metavar=metavar)
    args = parser.parse_args()
    if args.stories is not None and args.stories < 1:
        parser.error("--stories must be 1 or more")
    if not (args.vist / "test.jsonl").is_file():  # Or it would be missed only after the writing.
        parser.error(f"{args.vist} has no test.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            measure(args, args.work or Path(scratch))
        except (photale.PhotaleError, OSError) as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
