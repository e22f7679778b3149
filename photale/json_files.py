"""Read a user's JSON or JSON Lines, gzipped or not, and check it against a layout."""

import gzip
import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from photale.errors import PhotaleError


def read_json(path: Path) -> Any:
    return _parse(_bytes(path), str(path))


def read_json_lines(path: Path, layout: Any, expected: str) -> list[Any]:
    return [
        checked(_parse(line, where := f"{path}, line {number}"), layout, where, expected)
        for number, line in enumerate(_bytes(path).splitlines(), 1)
        if line.strip()
    ]


def fit(document: Any, layout: Any) -> Any:
    """The document as the type `layout`, or None if it has another."""
    try:
        return _adapter(layout).validate_python([document])[0]
    except ValidationError:
        return None


def checked(document: Any, layout: Any, where: str | Path, expected: str) -> Any:
    if (found := fit(document, layout)) is None:
        raise PhotaleError(f"{where}: expected {expected}")
    return found


@cache
def _adapter(layout: Any) -> TypeAdapter[Any]:
    # Ids are numbers in some copies of VIST. Pydantic takes no config for a bare dataclass.
    return TypeAdapter(list[layout], config=ConfigDict(coerce_numbers_to_str=True))


def _bytes(path: Path) -> bytes:
    data = path.read_bytes()
    try:
        return gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        raise PhotaleError(f"{path}: {error}") from error


def _parse(data: bytes, where: str) -> Any:
    try:
        return json.loads(data)
    except ValueError as error:
        raise PhotaleError(f"{where} is not JSON: {error}") from error
