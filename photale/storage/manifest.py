"""The manifest: the one file that says what a store holds."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from photale.errors import PhotaleError
from photale.storage.schemas import SCHEMAS

FORMAT = 1


class BadManifestError(PhotaleError):
    """The manifest cannot be read, as opposed to being too new."""


@dataclass
class Manifest:
    format: int = FORMAT
    commit: int = 0
    #: Table to its live parts, as paths from the store's root.
    parts: dict[str, list[str]] = field(default_factory=dict)
    #: Table to the columns that all of its parts have.
    columns: dict[str, list[str]] = field(default_factory=dict)
    #: Profile name to the built-in name or file that it was last read from.
    profiles: dict[str, str] = field(default_factory=dict)
    #: Profile name to the `--set` values in force.
    overrides: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: What `tell` has been given, by event prefix, so that `scan` can look again.
    sources: dict[str, list[str]] = field(default_factory=dict)
    #: Graph name to its record: parts, digest, licence.
    graphs: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: What the user has corrected or forgotten, oldest first.
    corrections: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def parse(cls, data: bytes, where: str) -> Self:
        try:
            values = json.loads(data)
            if values["format"] > FORMAT:
                raise PhotaleError(
                    f"the store at {where} has format {values['format']}, and this Photale reads"
                    f" up to {FORMAT}: upgrade Photale"
                )
            return cls(**values)
        except (ValueError, KeyError, TypeError) as error:
            raise BadManifestError(f"{where}/manifest.json is not a Photale manifest") from error

    def serialize(self) -> bytes:
        return json.dumps(vars(self), indent=1).encode()

    def live_parts(self) -> set[str]:
        return set().union(*self.parts.values(), *(g["parts"] for g in self.graphs.values()))

    def lacks_columns(self, table: str) -> bool:
        """Whether the table is older than its schema, or not there at all."""
        return not set(SCHEMAS[table].names) <= set(self.columns.get(table, ()))

    def add(self, parts: dict[str, str]) -> None:
        for table, part in parts.items():
            self.parts.setdefault(table, []).append(part)
