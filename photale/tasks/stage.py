"""What a stage says about itself. Keys, skipping, batching and writing are the runner's."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from operator import attrgetter
from typing import ClassVar

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from photale.configs.settings import Section, Settings
from photale.storage.manifest import Manifest


@dataclass(frozen=True)
class Failure:
    item: str
    cause: str
    #: A passing fault is tried again; any other waits until the item changes.
    passing: bool = False


@dataclass
class Output:
    tables: dict[str, pa.Table]
    failures: list[Failure] = field(default_factory=list)


@dataclass
class Stage(ABC):
    settings: Settings
    manifest: Manifest
    #: A file written in the last so many seconds may still be being copied.
    settle: float = 0

    name: ClassVar[str]
    #: The stages whose results this one reads.
    after: ClassVar[tuple[str, ...]] = ()
    #: The column of its output that says which item a row belongs to.
    item: ClassVar[str] = "album_id"
    #: What to call its items in messages.
    unit: ClassVar[str] = "albums"
    #: Items to a task and to a commit; None takes all at once.
    batch_size: ClassVar[int | None] = 1024
    #: False if a result depends on the store's past, so that an old one cannot be brought back.
    reusable: ClassVar[bool] = True
    #: True if every profile shares its results.
    shared: ClassVar[bool] = False
    #: True if its model runs on a GPU when there is one.
    uses_gpu: ClassVar[bool] = False
    #: The settings or sections that a method other than the default reads.
    reads: ClassVar[tuple[str, ...] | None] = None

    @classmethod
    def recipe(cls, settings: Settings) -> str:
        """The settings that the stage reads, as JSON."""
        own = getattr(settings, cls.name)
        if cls.reads is None:
            return own.model_dump_json(exclude={"method"})
        values: dict[str, object] = {}
        for key in cls.reads:
            value = attrgetter(key)(settings)
            values |= value.model_dump() if isinstance(value, Section) else {key: value}
        return json.dumps(values | {"method": own.method}, separators=(",", ":"))

    def fingerprint(self) -> str:
        """Identify the stage's models without loading them."""
        return ""

    def items(self, db: Database, roots: list[str] | None) -> str:
        """SQL for every item that should have a result: item, inputs, event, path.

        `inputs` changes whenever the result could. By default the items are the albums that all
        of the stages in `after` have finished.
        """
        return f"""
            SELECT album_id AS item, string_agg(digest ORDER BY stage) AS inputs,
                   any_value(event) AS event, any_value(album) AS path
            FROM album_heads WHERE stage IN {list(self.after)} AND cause IS NULL
            GROUP BY album_id HAVING count(*) = {len(self.after)}
        """

    @abstractmethod
    def compute(self, db: Database) -> Output:
        """Compute the items in the table `batch`, reading the profile's views."""


def read_batch(db: Database, view: str, order: str = "position") -> pa.Table:
    """A view's rows for the albums of the batch."""
    query = f"FROM {view} WHERE album_id IN (SELECT item FROM batch) ORDER BY album_id, {order}"
    return db.sql(query).to_arrow_table()


def by_album(rows: pa.Table) -> dict[str, list[dict]]:
    albums: dict[str, list[dict]] = {}
    for row in rows.to_pylist():
        albums.setdefault(row["album_id"], []).append(row)
    return albums
