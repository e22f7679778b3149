"""What KG-Story's three stages share: a checkpoint each, and the term sets that pass between."""

from pathlib import Path
from typing import ClassVar

from duckdb import DuckDBPyConnection as Database

from photale.models import checkpoints, hub
from photale.tasks.plans import SAID, Photo
from photale.tasks.stage import Stage, by_album, read_batch
from photale.text.notation import tokens_of


class Trained(Stage):
    #: Its name in `photale train`.
    model: ClassVar[str]
    uses_gpu = True

    @property
    def checkpoint(self) -> Path:
        return checkpoints.find(self.settings, self.model)

    def fingerprint(self) -> str:
        return hub.fingerprint(self.checkpoint)


def read_term_sets(db: Database, plans: dict[str, list[Photo]]) -> dict[str, list[list[str]]]:
    """The plans again, with frames in place of verbs."""
    terms = by_album(read_batch(db, SAID, "position, slot"))
    return {
        album: [
            tokens_of(row for row in terms.get(album, []) if row["position"] == position)
            for position in range(len(plan))
        ]
        for album, plan in plans.items()
    }
