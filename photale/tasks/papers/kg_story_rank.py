"""KG-Story's stage 2: insert the one path that the recurrent language model likes best."""

from collections.abc import Callable
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.storage.schemas import from_rows
from photale.tasks.papers.kg_story import Trained, read_term_sets
from photale.tasks.plans import read_plans
from photale.tasks.rank import Rank
from photale.tasks.stage import Output, by_album, read_batch
from photale.text.frames import frame_of
from photale.text.notation import bridge_tokens

Row = dict[str, Any]
Plan = list[list[str]]

#: The paper's paths run from one photo to the next. Walked backwards, "man sits in snow" would be
#: told as "snow sits man".
FORWARD = "(FROM paths WHERE list_bool_and([edge.forward FOR edge IN edges]))"


class RankRecurrent(Trained, Rank):
    model = "kg-story-ranker"
    reads = ("rank.bridges",)
    batch_size = 512

    def compute(self, db: Database) -> Output:
        from photale.models.papers.kg_story_ranker import Ranker

        ranker = Ranker.load(self.checkpoint, self.settings.device)
        paths = by_album(read_batch(db, FORWARD, "position, rank"))
        bridged = self.settings.rank.bridges != 0
        rows = [
            row | {"album_id": album}
            for album, plan in read_term_sets(db, read_plans(db)).items()
            for row in rank(plan, paths.get(album, []), ranker.perplexities, bridged)
        ]
        return Output({"rankings": from_rows("rankings", rows)})


def rank(
    plan: Plan, paths: list[Row], perplexities: Callable[[list[Plan]], list[float]], bridged: bool
) -> list[Row]:
    """The plan with each path inserted, and with none, best first.

    As in the paper, the best path is told even where the plan reads better without it.
    """
    rows: list[Row] = [{}]
    plans = [plan]
    for path in paths:
        gap = path["position"] + 1
        # The paper links photos by activities alone, so "on" and "at location" are no relations.
        verbs = [edge["relation"].partition(" ")[0] for edge in path["edges"]]
        if gap < len(plan) and all(map(frame_of, verbs)):
            ends = filter(None, [path["middle"], path["tail"]])
            words = [path["head"], *(w for hop in zip(verbs, ends, strict=True) for w in hop)]
            rows.append({"position": path["position"], "path_rank": path["rank"], "bridge": words})
            plans.append([*plan[:gap], bridge_tokens(words, path["middle"]), *plan[gap:]])

    for row, perplexity in zip(rows, perplexities(plans), strict=True):
        row["perplexity"] = perplexity
    rows.sort(key=lambda row: row["perplexity"])
    chosen = min(rows, key=lambda row: ("bridge" in row) != bridged)
    return [row | {"rank": number, "chosen": row is chosen} for number, row in enumerate(rows, 1)]
