"""Know that a stage is up to date without listing its items, which takes seconds in a big store.

A stage's keys follow from its settings, its model, the corrections and the ledger's entries for it
and the stages before it. A run that leaves nothing to do records a digest of these, its basis.
"""

import json
from functools import cache
from importlib.metadata import version

from duckdb import DuckDBPyConnection as Database

from photale.tasks import STAGES
from photale.tasks.stage import Stage


class Basis:
    """The model is taken as it is now, and the ledger as it is in `db`, which is a profile's."""

    def __init__(self, stage: Stage) -> None:
        names, settings = list(STAGES), stage.recipe(stage.settings)
        self.stages = names[: names.index(stage.name) + 1]
        facts = [_release(), stage.name, settings, stage.fingerprint(), stage.manifest.corrections]
        self.facts = json.dumps(facts)

    def digest(self, db: Database) -> str:
        # The ledger only grows, unless `forget` or a repair takes entries or their keys away.
        query = """
            SELECT md5(concat_ws(
                ' ', $1, getvariable('profile'), max(commit), count(*), count(key)))
            FROM parts.ledger WHERE stage IN $2
        """
        return db.execute(query, [self.facts, self.stages]).fetchall()[0][0]

    def is_settled(self, db: Database) -> bool:
        """As far as the store knows: for `scan`, the files may have changed since."""
        query = "SELECT 1 FROM parts.runs WHERE basis = ? LIMIT 1"
        return bool(db.execute(query, [self.digest(db)]).fetchall())


@cache
def _release() -> str:
    return version("photale")
