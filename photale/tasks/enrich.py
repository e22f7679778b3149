"""Link the terms of adjacent photos by paths through the knowledge graph."""

import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Database

from photale.models import hub
from photale.storage.search import find_paths
from photale.tasks.plans import SAID
from photale.tasks.stage import Output, Stage, read_batch

BUILT_IN = "events.parquet"
#: A path's middle is told as fact, so one of its two photos must show it at least this surely.
MIDDLE = 0.35


class Enrich(Stage):
    name = "enrich"
    after = ("distill",)
    batch_size = 2048

    def fingerprint(self) -> str:
        return hub.fingerprint(hub.learned(BUILT_IN))

    def compute(self, db: Database) -> Output:
        nouns = read_batch(db, f"(FROM {SAID} WHERE kind = 'noun')")
        middles = read_batch(
            db,
            f"""(SELECT album_id, position - side AS position, term FROM visible, range(2) t(side)
                 WHERE role <> 'action' AND score >= {MIDDLE})""",
        )
        edges = [hub.learned(BUILT_IN)]
        given = pc.is_null(nouns["score"])  # Terms given in place of photos: nothing to check.
        paths = [
            find_paths(edges, nouns.filter(pc.invert(given)), middles=middles),
            find_paths(edges, nouns.filter(given)),
        ]
        return Output({"paths": pa.concat_tables(paths)})
