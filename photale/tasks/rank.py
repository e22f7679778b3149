"""Rank each album's candidate plans by perplexity."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.models import hub
from photale.models.ngram import TermModel
from photale.storage.schemas import from_rows
from photale.tasks.bridges import bridge_terms, objection
from photale.tasks.plans import Photo, read_plans
from photale.tasks.stage import Output, Stage, by_album, read_batch

Row = dict[str, Any]


class Rank(Stage):
    name = "rank"
    after = ("distill", "enrich")

    def fingerprint(self) -> str:
        return hub.fingerprint(hub.learned(self.settings.rank.model))

    def compute(self, db: Database) -> Output:
        model = _load(hub.learned(self.settings.rank.model), self.fingerprint())
        paths = by_album(read_batch(db, "paths", "position, rank"))
        rows = [
            row | {"album_id": album}
            for album, plan in read_plans(db).items()
            for row in rank(plan, paths.get(album, []), model, self.settings.rank.bridges)
        ]
        return Output({"rankings": from_rows("rankings", rows)})


def rank(plan: list[Photo], paths: list[Row], model: TermModel, bridges: int) -> list[Row]:
    """The plan with each path inserted, and with none, best first."""
    rows: list[Row] = []
    for path in paths:
        if path["position"] + 1 < len(plan):  # Stale paths may be those of a longer album.
            terms = bridge_terms(path, plan)
            rejected = objection(path, terms, plan)
            place = {"position": path["position"], "path_rank": path["rank"]}
            rows.append(place | {"bridge": terms, "rejected": rejected})
    # Per-term loss, or the plan without a bridge would win by being shortest.
    plain, bridged = model.perplexities(
        [photo.terms for photo in plan], [(row["position"], row["bridge"]) for row in rows]
    )
    rows = [row | {"perplexity": score} for row, score in zip(rows, bridged, strict=True)]
    rows = sorted([{"perplexity": plain}, *rows], key=lambda row: row["perplexity"])

    chosen: list[Row] = []
    for place, row in enumerate(rows, 1):
        wins = "bridge" in row and not row["rejected"] and row["perplexity"] < plain
        row |= {"rank": place, "chosen": wins and len(chosen) < bridges}
        if row["chosen"]:
            chosen.append(row)
    return [row if "bridge" in row else row | {"chosen": not chosen} for row in rows]


@lru_cache(maxsize=1)
def _load(path: Path, _fingerprint: str) -> TermModel:
    return TermModel(path)
