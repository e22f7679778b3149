"""Check a JSON file against the layouts that it may have."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from photale.errors import PhotaleError


def read_json(path: Path, layout: Any, expected: str) -> Any:
    return _parse(_bytes(path), _adapter(layout), str(path), expected)


def read_json_lines(path: Path, layout: Any, expected: str) -> list[Any]:
    adapter = _adapter(layout)
    return [
        _parse(line, adapter, f"{path}, line {number}", expected)
        for number, line in enumerate(_bytes(path).splitlines(), 1)
        if line.strip()
    ]


def _adapter(layout: Any) -> TypeAdapter[Any]:
    # Ids are numbers in some copies of VIST. Pydantic takes no config for a bare dataclass.
    return TypeAdapter(list[layout], config=ConfigDict(coerce_numbers_to_str=True))


def _bytes(path: Path) -> bytes:
    data = path.read_bytes()
    try:
        return gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        raise PhotaleError(f"{path}: {error}") from error


def _parse(data: bytes, layout: TypeAdapter[Any], where: str, expected: str) -> Any:
    try:
        return layout.validate_python([json.loads(data)])[0]
    except ValidationError as error:
        raise PhotaleError(f"{where}: expected {expected}") from error
    except ValueError as error:
        raise PhotaleError(f"{where}: not JSON: {error}") from error
