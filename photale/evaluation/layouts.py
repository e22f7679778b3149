"""Check a JSON file against the layouts that it may have."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from photale.errors import PhotaleError

#: Photo and album ids are numbers in some copies of VIST.
_IDS = ConfigDict(coerce_numbers_to_str=True)


def read_json(path: Path, layout: Any, expected: str, lines: bool = False) -> Any:
    raw = path.read_bytes()
    try:
        raw = gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw
        rows = (row for row in raw.splitlines() if row.strip())
        data = [json.loads(row) for row in rows] if lines else json.loads(raw)
    except (ValueError, OSError, EOFError, zlib.error) as error:
        raise PhotaleError(f"{path} is not JSON{' Lines' * lines}: {error}") from error
    try:
        return TypeAdapter(layout, config=_IDS).validate_python(data)
    except ValidationError as error:
        raise PhotaleError(f"{path}: expected {expected}") from error
