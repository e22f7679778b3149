"""KAGS's labels L: what the detector is sure of stands as a photo's terms."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.graphs import phrases
from photale.tasks.distill import Distill
from photale.tasks.stage import Output, read_batch

Row = dict[str, Any]
#: A photo's terms with their scores, best first.
Labels = dict[str, float]

_term = cache(phrases.term)


class DistillLabels(Distill):
    reads = ("distill.confidence",)

    def fingerprint(self) -> str:
        return ""

    def compute(self, db: Database) -> Output:
        ids = read_batch(db, "picks")["photo_id"].to_pylist()
        self.labels = read_labels(db, ids, self.settings.distill.confidence)
        return super().compute(db)

    def _read(self, album: list[Row]) -> Iterator[tuple[list[Row], list[Row]]]:
        for photo in album:
            seen = [
                {"term": term, "kind": "noun", "score": score, "spare": False}
                | {"role": "person" if term == "person" else "thing"}
                for term, score in self.labels[photo["photo_id"]].items()
            ]
            yield photo["given_terms"] or list(seen), seen


def read_labels(db: Database, photo_ids: Sequence[str], confidence: float) -> dict[str, Labels]:
    """The labels of at least that confidence, and always the best, as the graphs spell them."""
    rows = db.execute(
        """
        SELECT photo_id, label, max(score) FROM regions
        WHERE photo_id IN (SELECT unnest($1::VARCHAR[])) AND label NOT NULL
          AND (score >= $2 OR number = 0)
        GROUP BY ALL ORDER BY max(score) DESC, label
        """,
        [list(photo_ids), confidence],
    )
    labels: dict[str, Labels] = {id: {} for id in photo_ids}
    for id, label, score in rows.fetchall():
        labels[id].setdefault(_term(label) or label, score)
    return labels
