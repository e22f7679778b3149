"""KAGS's knowledge K: the graph's surest triples about each photo's terms."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.configs.settings import Settings
from photale.errors import PhotaleError
from photale.graphs import catalog
from photale.storage.manifest import Manifest
from photale.storage.schemas import REAL, TEXT, WHOLE, from_rows
from photale.tasks.enrich import Enrich
from photale.tasks.papers.kags_generate import find_checkpoint
from photale.tasks.papers.kags_labels import Labels
from photale.tasks.stage import Output, read_batch

Row = dict[str, Any]

NOUNS = """(
    SELECT album_id, position, photo_id, list((term, coalesce(score, 1))) AS labels
    FROM terms WHERE kind = 'noun' AND term NOT NULL GROUP BY ALL
)"""


class EnrichConcepts(Enrich):
    reads = ("enrich.graphs", "kags.triples")

    def fingerprint(self) -> str:
        try:
            return " ".join(graph.digest for graph in knowledge(self.settings, self.manifest))
        except PhotaleError:
            if self.settings.generate.method == "kags":
                find_checkpoint(self.settings)  # If that is missing too, it is the bigger news.
            raise

    def compute(self, db: Database) -> Output:
        photos = read_batch(db, NOUNS).to_pylist()
        labels = [dict(tuple(pair.values()) for pair in photo.pop("labels")) for photo in photos]
        graphs = knowledge(self.settings, self.manifest)
        found = find_concepts(db, graphs, labels, self.settings.kags.triples)
        rows = [photo | row for photo, own in zip(photos, found, strict=True) for row in own]
        return Output({"concepts": from_rows("concepts", rows)})


def knowledge(settings: Settings, manifest: Manifest, store: str = "") -> list[catalog.Graph]:
    """The graphs that `enrich.graphs` picks. `store` is named in the error."""
    graphs = catalog.graphs_in(manifest).values()
    if "conceptnet" in settings.enrich.graphs and all(g.kind != "conceptnet" for g in graphs):
        command = "photale graph add conceptnet [FILE]" + (store and f" --store {store}")
        raise PhotaleError(f"KAGS reads ConceptNet, which the store lacks: `{command}` adds it")
    return catalog.selected(manifest, settings.enrich.graphs)


def find_concepts(
    db: Database, graphs: list[catalog.Graph], photos: Sequence[Labels], count: int
) -> list[list[Row]]:
    """Each photo's best `count` edges that begin or end at one of its labels.

    The labels take turns, or "person" alone would fill the list of every photo with one in it.
    """
    rows = [
        {"photo": photo, "term": term, "confidence": score}
        for photo, labels in enumerate(photos)
        for term, score in labels.items()
    ]
    schema = pa.schema({"photo": WHOLE, "term": TEXT, "confidence": REAL})
    best = db.register("labels", pa.Table.from_pylist(rows, schema)).sql(
        """
        WITH strongest AS (
            SELECT *, row_number() OVER (
                PARTITION BY term ORDER BY weight DESC, head, relation, tail, source) AS turn
            FROM (SELECT unnest(list_distinct([head, tail])) AS term, * FROM edges
                  WHERE source IN $1::VARCHAR[])
            SEMI JOIN labels USING (term) QUALIFY turn <= $2
        ), scored AS (
            SELECT photo, head, relation, tail, weight, source,
                   min(turn) AS turn, max(weight * confidence) AS score
            FROM labels JOIN strongest USING (term) GROUP BY ALL
        )
        SELECT * EXCLUDE (turn), row_number() OVER (
            PARTITION BY photo ORDER BY turn, score DESC, head, relation, tail, source) AS rank
        FROM scored QUALIFY rank <= $2 ORDER BY photo, rank
        """,
        params=[[graph.name for graph in graphs], count],
    )
    found: list[list[Row]] = [[] for _ in photos]
    for row in best.to_arrow_table().to_pylist():
        found[row.pop("photo")].append(row)
    return found
