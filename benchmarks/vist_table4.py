"""Score the later stages on VIST's test split, from KG-Story's own predicted terms.

    python benchmarks/vist_table4.py VIST [--profile NAME|FILE] [--stories N] [--work DIR]

VIST holds test.jsonl, and kg-story/ with story_photos.json and photo_terms.json. This is
`photale tell story_photos.json`, then `photale evaluate --references test.jsonl --protocol
sequence`. That protocol scores one story for each photo sequence, so only those are written.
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
from photale.cli.printing import print_table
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


def measure(vist: Path, profile: str, count: int | None, work: Path) -> None:
    terms, store = draw_stories(vist / "kg-story", work / "terms", count), work / "store"
    started = time.perf_counter()
    photale.tell(terms, store=store, profile=profile)
    seconds = time.perf_counter() - started
    (ours,) = photale.evaluate(
        profiles=[profile], references=vist / "test.jsonl", protocol="sequence", store=store
    )

    scores = dict(ours.scores)
    table = TABLE_4 | {f"Photale, {ours.system}": [scores.pop(name, None) for name in METRICS]}
    rows = ([name, *("-" if v is None else f"{v:.3f}" for v in row)] for name, row in table.items())
    print_table(["system", *METRICS], rows)
    print(f"\n{ours.stories:,} sequences; `tell` took {seconds:.0f} s")
    print(*(f"{name} {value:.3f}" for name, value in scores.items()), sep="\n")
    if count:
        print("CIDEr weighs n-grams by the scored references, so a sample's is only a guide.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("vist", type=Path)
    parser.add_argument("--profile", default="default")
    parser.add_argument("--stories", type=int, metavar="N", help="a seeded sample of N sequences")
    parser.add_argument("--work", type=Path, help="keep the store here, to resume or to read it")
    args = parser.parse_args()
    if args.stories is not None and args.stories < 1:
        parser.error("--stories must be 1 or more")
    if not (args.vist / "test.jsonl").is_file():  # Or it would be missed only after the writing.
        parser.error(f"{args.vist} has no test.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            measure(args.vist, args.profile, args.stories, args.work or Path(scratch))
        except (photale.PhotaleError, OSError) as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
