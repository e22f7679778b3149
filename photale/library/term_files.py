"""Terms given in place of photos: a JSON object of albums, each a list of terms per photo."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from photale.errors import PhotaleError

Term = dict[str, str | None]
MAX_PHOTOS = 30

_LAYOUT = TypeAdapter(dict[str, list[list[str]]])


def read_terms(path: Path) -> dict[str, list[list[Term]]]:
    try:
        albums = _LAYOUT.validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise PhotaleError(
            f'{path} is not a file of terms: expected {{"album": [["dog", "run_VERB"], ...]}}'
        ) from error
    except ValueError as error:
        raise PhotaleError(f"{path} is not JSON: {error}") from error
    if not albums:
        raise PhotaleError(f"no albums in {path}")
    for name, photos in albums.items():
        if not 1 <= len(photos) <= MAX_PHOTOS:
            raise PhotaleError(f"{path}: album {name!r} must have 1 to {MAX_PHOTOS} photos")
    return {
        name: [[_term(word) for word in dict.fromkeys(photo) if word.strip()] for photo in photos]
        for name, photos in albums.items()
    }


def _term(word: str) -> Term:
    """KG-Story's notation: `town_NOUN`, `Arriving_Frame`. Also `run_VERB`, and a bare noun."""
    name, _, tag = word.rpartition("_")
    if tag == "Frame":
        return {"term": None, "frame": name, "kind": "verb"}
    if tag not in ("NOUN", "VERB"):
        name, tag = word, "NOUN"
    return {"term": " ".join(name.lower().split()), "frame": None, "kind": tag.lower()}
