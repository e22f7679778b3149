"""Paths as text. Parquet and JSON hold only Unicode, while a file's name may be any bytes."""

import os
import re
from pathlib import Path

from photale.storage.files import locate

_ESCAPE = re.compile(rb"\\x([89a-f][0-9a-f])")


def as_text(path: str | Path) -> str:
    r"""The path itself, with any byte that is not UTF-8 spelled like `\xe9`."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def on_disk(text: str | Path) -> Path:
    """The file that `as_text` named, which may be in a bucket."""
    raw = os.fsencode(text)
    if not _ESCAPE.search(raw) or os.path.lexists(raw):
        return locate(text)
    return locate(os.fsdecode(_ESCAPE.sub(lambda byte: bytes.fromhex(byte[1].decode()), raw)))
