"""Generated inputs are made once, and kept in Photale's cache."""

from collections.abc import Callable
from pathlib import Path

from photale.atomic import replacing
from photale.models.hub import cache_folder


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = cache_folder() / "benchmarks" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as unfinished:
            write(unfinished)
    return path
