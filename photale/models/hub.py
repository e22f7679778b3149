"""Find pretrained weights, and keep what is converted from them."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from photale.atomic import replacing
from photale.errors import PhotaleError

LEARNED = Path(__file__).parents[1] / "learned"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


def cache_folder() -> Path:
    folder = Path(os.environ.get("PHOTALE_CACHE") or user_cache_path("photale")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def pretrained(name: str, files: tuple[str, ...] = FILES) -> Path:
    """The folder of a model named by path or by its Hugging Face name, downloaded once."""
    if Path(name).is_dir():
        folder = Path(name)
    else:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        try:
            for file in files:
                # Looking in the cache first keeps every later run off the network.
                cached = try_to_load_from_cache(name, file)
                path = cached if isinstance(cached, str) else hf_hub_download(name, file)
        except Exception as error:  # The hub raises OSError, ValueError and its client's own.
            cause = str(error).strip().splitlines()[0]
            raise PhotaleError(f"cannot get the model {name}: {cause}") from error
        folder = Path(path).parent
    for file in files:
        if not (folder / file).is_file():
            raise PhotaleError(f"the model folder {name} has no {file}")
    return folder


def learned(name: str) -> Path:
    """A file that ships in the package, or the user's own by its path."""
    path = LEARNED / name  # An absolute name replaces the folder.
    if not path.is_file():
        raise PhotaleError(f"no such model file: {name}")
    return path


def fingerprint(*models: str | Path) -> str:
    """Identify models without loading them: a hub name as it is, local files by content."""
    parts = []
    for model in models:
        path = Path(model)
        files = [path / file for file in FILES] if path.is_dir() else [path]
        found = [_digest(file, file.stat().st_mtime_ns) for file in files if file.is_file()]
        parts += found or [str(model)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]


@cache
def _digest(path: Path, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def converted(name: str, convert: Callable[[], bytes]) -> Path:
    """The cached file `name`, made by `convert` the first time."""
    path = cache_folder() / name
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with replacing(path) as unfinished:
                unfinished.write_bytes(convert())
    return path
