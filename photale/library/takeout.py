"""Google Takeout's sidecars: the JSON file beside each photo, with its time and place."""

import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

#: Takeout cuts a sidecar's name to this length, before it adds `(1)` and `.json`.
_LONGEST = 46
_NUMBERED = re.compile(r"(.*)(\(\d+\))")
#: An edited copy has the sidecar of its original. The word follows the account's language.
_EDITED = re.compile(
    r"-(edited|bearbeitet|modifié|editado|ha editado|modificato|bewerkt|edytowane|編集済み)$"
)


@dataclass
class Sidecar:
    utc: datetime | None = None
    #: As written: 0, 0 stands for none.
    position: tuple[float, float] = (0, 0)


def find_sidecar(photo: str, neighbours: Container[str]) -> str | None:
    """The name of a photo's sidecar among the names in its folder."""
    return next((name for name in _spellings(photo) if name in neighbours), None)


def _spellings(photo: str) -> Iterator[str]:
    stem, dot, suffix = photo.rpartition(".")
    readings = [(stem, "")]
    if numbered := _NUMBERED.fullmatch(stem):  # IMG(1).jpg has IMG.jpg(1).json.
        # Read whole and then cut, a long name would lose its number and take another's sidecar.
        readings = [] if len(stem) > _LONGEST else readings
        readings.append((numbered[1], numbered[2]))
    for given, number in readings:
        for base in (given, _EDITED.sub("", given)):
            name = base + dot + suffix
            for whole in (f"{name}.supplemental-metadata", name, base):
                yield f"{whole[:_LONGEST]}{number}.json"
                yield f"{whole}{number}.json"


def read_sidecar(path: Path) -> Sidecar:
    """Whatever can be read of it. Other programs also leave JSON beside photos."""
    sidecar, faults = Sidecar(), (ValueError, LookupError, TypeError, OverflowError)
    with suppress(OSError, *faults):
        record = json.loads(path.read_bytes())
        with suppress(*faults):
            if seconds := int(record["photoTakenTime"]["timestamp"]):
                sidecar.utc = datetime(1970, 1, 1) + timedelta(seconds=seconds)
        for key in ("geoData", "geoDataExif"):
            with suppress(*faults):
                if sidecar.position == (0, 0):
                    place = record[key]
                    sidecar.position = float(place["latitude"]), float(place["longitude"])
    return sidecar
