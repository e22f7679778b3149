"""Rank each album's candidate plans by perplexity."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from duckdb import DuckDBPyConnection as Database

from photale.models import hub
from photale.models.ngram import TermModel
from photale.storage.schemas import from_rows
from photale.tasks.bridges import bridge_terms, objection
from photale.tasks.plans import Photo, read_plans
from photale.tasks.stage import Output, Stage, by_album, read_batch

Row = dict[str, Any]

PHOTOS_PER_BRIDGE = 5
#: Turning Arrow into Python is most of this stage's time, so it takes only what it reads.
PATHS = """(
    SELECT album_id, position, rank, head, middle, tail,
           [{relation: edge.relation} FOR edge IN edges] AS edges FROM paths
)"""


class Rank(Stage):
    name = "rank"
    after = ("distill", "enrich")
    batch_size = 2048

    def fingerprint(self) -> str:
        return hub.fingerprint(hub.learned(self.settings.rank.model))

    def compute(self, db: Database) -> Output:
        model = _load(hub.learned(self.settings.rank.model), self.fingerprint())
        paths = by_album(read_batch(db, PATHS, "position, rank"))
        rows = [
            row | {"album_id": album}
            for album, plan in read_plans(db).items()
            for row in rank(plan, paths.get(album, []), model, self.settings.rank.bridges)
        ]
        return Output({"rankings": from_rows("rankings", rows)})


def rank(
    plan: list[Photo], paths: list[Row], model: TermModel, bridges: int | Literal["auto"]
) -> list[Row]:
    """The plan with each path inserted, and with none, best first."""
    rows: list[Row] = []
    for path in paths:
        if path["position"] + 1 < len(plan):  # Stale paths may be those of a longer album.
            terms = bridge_terms(path, plan)
            rejected = objection(path, terms, plan)
            place = {"position": path["position"], "path_rank": path["rank"]}
            rows.append(place | {"bridge": terms, "middle": path["middle"], "rejected": rejected})
    # Per-term loss, or the plan without a bridge would win by being shortest.
    plain, bridged = model.perplexities(
        [photo.terms for photo in plan], [(row["position"], row["bridge"]) for row in rows]
    )
    rows = [row | {"perplexity": score} for row, score in zip(rows, bridged, strict=True)]
    rows = sorted([{"perplexity": plain}, *rows], key=lambda row: row["perplexity"])

    for number, row in enumerate(rows, 1):
        row |= {"rank": number, "chosen": False}

    winners = [row for row in rows if row["perplexity"] < plain and not row["rejected"]]
    limit = max(1, len(plan) // PHOTOS_PER_BRIDGE) if bridges == "auto" else bridges
    chosen = _choose(winners, plan, model, limit)
    for row in chosen or [row for row in rows if "bridge" not in row]:
        row["chosen"] = True
    return rows


def _choose(winners: list[Row], plan: list[Photo], model: TermModel, limit: int) -> list[Row]:
    """Take the best bridges in turn, while each still lowers the perplexity of the plan so far."""
    chosen = winners[: min(1, limit)]
    for row in winners[1:]:
        if len(chosen) == limit:
            break
        middles = {other["middle"] for other in chosen} - {None}
        if row["middle"] in middles or any(row["position"] == it["position"] for it in chosen):
            continue
        with_it, without = (_bridged(plan, rows) for rows in ([*chosen, row], chosen))
        if model.perplexity(with_it) < model.perplexity(without):
            chosen.append(row)
    return chosen


def _bridged(plan: list[Photo], bridges: list[Row]) -> list[list[str]]:
    sentences = [photo.terms for photo in plan]
    for row in sorted(bridges, key=lambda row: -row["position"]):
        sentences.insert(row["position"] + 1, row["bridge"])
    return sentences


@lru_cache(maxsize=1)
def _load(path: Path, _fingerprint: str) -> TermModel:
    return TermModel(path)
