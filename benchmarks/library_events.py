"""Score event boundaries on a generated camera roll, beside the best fixed time gap.

A boundary lies between two photos that follow each other in true time, and counts only if it is
exact. The fixed gap is given the true times and chosen on the answers. No model runs.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from library_data import library
from timing import row, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from stages import run_stages

from photale.storage.store import Store
from photale.tasks.extract import to_embed
from photale.tasks.scan import candidate_events


def scores(found: np.ndarray, true: np.ndarray) -> tuple[float, float, float]:
    right = (found & true).sum()
    return 2 * right / (found.sum() + true.sum()), right / max(found.sum(), 1), right / true.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of 20,000 files")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    folder, truth = library(round(20_000 * args.scale), args.seed)
    with tempfile.TemporaryDirectory() as store:
        scan = partial(run_stages, folder, profile="default", stages=["scan"], store=store)
        photos = scan()["scan"]
        with Store(store).connect() as db:
            events = candidate_events(db)
        manifest = Store(store).manifest()
        embedded = sum(len(to_embed(event, manifest)) for event in events)
        again = scan()["scan"]

    names = sorted(truth, key=lambda name: truth[name][1])
    true_events, times = np.array([truth[name] for name in names]).T
    ours = {Path(photo.path).name: n for n, event in enumerate(events) for photo in event.photos}
    true, gaps = np.diff(true_events) != 0, np.diff(times)
    best = max(np.unique(gaps[true]), key=lambda gap: scores(gaps >= gap, true))
    print(f"{photos:,} photos in {len(set(true_events)):,} events; {embedded:,} to embed")
    print(f"a second scan read {again} files")
    table("method", "F1", "precision", "recall")
    for method, found in [
        ("time and place", np.diff([ours[name] for name in names]) != 0),
        (f"best fixed gap ({best / 3600:.1f} h)", gaps >= best),
    ]:
        row(method, *(f"{score:.3f}" for score in scores(found, true)))


if __name__ == "__main__":
    main()
