"""Terms given in place of photos.

A file is a JSON object of albums, each a list of terms per photo. In KG-Story's layout it lists
photo ids instead, and `photo_terms.json` beside it gives each photo's terms.
"""

from functools import cache
from pathlib import Path

from pydantic import StrictStr

from photale.errors import PhotaleError
from photale.graphs import phrases
from photale.json_files import checked, fit, read_json
from photale.library.photo import LONGEST_STORY

Term = dict[str, str | None]
PHOTO_TERMS = "photo_terms.json"

_ALBUMS = dict[str, list[list[StrictStr]]]
_LISTS = dict[str, list[str]]


def read_terms(path: Path) -> dict[str, list[list[Term]]]:
    albums = _albums(path)
    if not albums:
        raise PhotaleError(f"no albums in {path}")
    for name, photos in albums.items():
        if not 1 <= len(photos) <= LONGEST_STORY:
            raise PhotaleError(f"{path}: album {name!r} must have 1 to {LONGEST_STORY} photos")
    return {name: [parse_terms(photo) for photo in photos] for name, photos in albums.items()}


def _albums(path: Path) -> dict[str, list[list[str]]]:
    document, beside = read_json(path), path.with_name(PHOTO_TERMS)
    if (albums := fit(document, _ALBUMS)) is not None:
        return albums
    if path == beside:
        raise PhotaleError(f"{path} has no albums: give the file of stories' photo ids beside it")
    if (stories := fit(document, _LISTS)) is None or not beside.exists():
        raise PhotaleError(
            f'{path} is not a file of terms: expected {{"album": [["dog", "run_VERB"], ...]}},'
            f' or {{"album": ["photo id", ...]}} with {PHOTO_TERMS} beside it'
        )
    terms = checked(read_json(beside), _LISTS, beside, '{"photo id": ["dog", "run_VERB"], ...}')
    try:
        return {story: [terms[photo] for photo in photos] for story, photos in stories.items()}
    except KeyError as error:
        raise PhotaleError(f"{beside} lacks the photo {error} of {path.name}") from error


def parse_terms(photo: list[str]) -> list[Term]:
    # "book" and "books" are one term.
    distinct = dict.fromkeys(_term(word.strip()) for word in photo if word.strip())
    return [{"term": term, "frame": frame, "kind": kind} for term, frame, kind in distinct]


@cache
def _term(word: str) -> tuple[str | None, str | None, str]:
    """KG-Story's notation: `towns_NOUN`, `Arriving_Frame`. Also `ran_VERB`, and a bare noun."""
    name, _, tag = word.rpartition("_")
    if tag == "Frame":
        return None, name, "verb"
    if tag not in ("NOUN", "VERB"):
        name, tag = word, "NOUN"
    name = " ".join(name.lower().split())
    # Terms must be lemmas to meet a graph's nodes. A phrase stays whole.
    if tag == "VERB":
        name = phrases.dictionary()["verb"].get(name, name)
    elif name.isalpha():
        name = phrases.term(name) or name
    return name, None, tag.lower()
