"""Turn what a user asks of an album into corrections, refusing what cannot hold."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from duckdb import DuckDBPyConnection as Database

from photale.errors import PhotaleError, UsageError
from photale.graphs.phrases import dictionary
from photale.library.names import as_text, on_disk
from photale.models.vocabulary import FUNCTION_WORDS
from photale.storage.corrections import Correction, Kind

#: A photo's file name, path or id, or the number of its sentence, counting from 1.
Which = str | int | Path
Row = dict[str, Any]

MAX_TEXT, MAX_TERM = 1000, 60


@dataclass
class Editor:
    db: Database
    album_id: str

    def __post_init__(self) -> None:
        self.photos = self._rows("albums", "position, path")
        self.sentences = self._rows("sentences", "number")
        self.name = self.photos[0]["album"]
        self.picks = [photo["photo_id"] for photo in self.photos if photo["picked"]]
        #: The picks as they will be once the corrections so far are applied.
        self.told = set(self.picks)

    def ban(self, word: str, photo: Which | None) -> Correction:
        term, _ = _term(word)
        if term in FUNCTION_WORDS:
            raise UsageError(f"{term!r} cannot be banned: sentences need it")
        photo_id = None if photo is None else self._told_photo(photo)
        return self._correction("ban", term, photo_id, _forms(term))

    def add(self, word: str, photo: Which | None) -> Correction:
        term, tag = _term(word)
        nouns, verbs = dictionary()["noun"], dictionary()["verb"]
        verb = tag == "VERB" or (not tag and term in verbs and term not in nouns)
        term = (verbs if verb else nouns).get(term, term)
        photo_id = self._likeliest_photo(term) if photo is None else self._told_photo(photo)
        return self._correction("add", f"{term}_VERB" if verb else term, photo_id)

    def occasion(self, name: str) -> Correction:
        return self._correction("occasion", _text(name, "occasion", MAX_TERM))

    def title(self, text: str) -> Correction:
        return self._correction("title", _text(text, "title", MAX_TEXT))

    def sentence(self, which: Which, text: str) -> Correction:
        if (line := self._numbered(which)) and line["bridge"]:
            before = self.sentences[line["number"] - 1]["photo_id"]
            text = _text(text, "sentence", MAX_TEXT) if text.strip() else ""
            return self._correction("bridge", text, before)
        photo_id = self._told_photo(which)
        return self._correction("sentence", _text(text, "sentence", MAX_TEXT), photo_id)

    def swap(self, old: Which, new: Which) -> Correction:
        leaving, coming = self._told_photo(old), self._untold_photo(new)
        self.told ^= {leaving, coming}
        return self._correction("swap", coming, leaving)

    def keep(self, which: Which) -> Correction:
        self.told.add(photo_id := self._photo(which))
        return self._correction("keep", None, photo_id)

    def drop(self, which: Which) -> Correction:
        self.told.remove(photo_id := self._told_photo(which))
        if not self.told:
            raise PhotaleError("a story needs a photo: `photale forget` removes a whole album")
        return self._correction("drop", None, photo_id)

    def _correction(
        self, kind: Kind, value: str | None, photo: str | None = None, words: Sequence[str] = ()
    ) -> Correction:
        anchors = sorted({*self.picks, *filter(None, [photo])})
        return Correction(kind, value, photo, list(words), self.album_id, self.name, anchors)

    def _numbered(self, which: Which) -> Row | None:
        if not str(which).isdecimal() or any(p["photo_id"] == which for p in self.photos):
            return None
        if not 1 <= int(str(which)) <= len(self.sentences):
            raise PhotaleError(f"no sentence {which}: the story has 1 to {len(self.sentences)}")
        return self.sentences[int(str(which)) - 1]

    def _photo(self, which: Which) -> str:
        if line := self._numbered(which):
            if line["bridge"]:
                raise PhotaleError(f"sentence {which} is a bridge, and has no photo")
            return line["photo_id"]
        names = {as_text(str(which)), as_text(on_disk(str(which)).expanduser().resolve())}
        found = {
            photo["photo_id"]
            for photo in self.photos
            if names & {photo["photo_id"], photo["path"], PurePath(photo["path"]).name}
        }
        if not found:
            raise PhotaleError(
                f"no photo {str(which)!r} in {self.name!r}: if it is new, put it with the"
                " album's photos and run `photale tell`"
            )
        if len(found) > 1:
            raise PhotaleError(f"{len(found)} photos are called {str(which)!r}: give one's path")
        return found.pop()

    def _told_photo(self, which: Which) -> str:
        if (photo_id := self._photo(which)) not in self.told:
            raise PhotaleError(f"{which} is not in the story: --keep or --swap brings it in")
        return photo_id

    def _untold_photo(self, which: Which) -> str:
        if (photo_id := self._photo(which)) in self.told:
            raise PhotaleError(f"{which} is already in the story")
        return photo_id

    def _likeliest_photo(self, term: str) -> str:
        seen = [
            row for row in self._rows("visible", "truth DESC, score DESC") if row["term"] == term
        ]
        order = [*(row["photo_id"] for row in seen), *self.picks, *self.told]
        return next(photo_id for photo_id in order if photo_id in self.told)

    def _rows(self, view: str, order: str) -> list[Row]:
        query = f"FROM {view} WHERE album_id = ? ORDER BY {order}"
        return self.db.sql(query, params=[self.album_id]).to_arrow_table().to_pylist()


def _text(text: str, what: str, most: int) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= most:
        raise UsageError(f"the {what} must have 1 to {most} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise UsageError(f"the {what} has a character that is not text: {text!a}")
    return text


def _term(word: str) -> tuple[str, str]:
    """A term and its tag, as in `swim_VERB`."""
    name, _, tag = word.rpartition("_")
    name, tag = (name, tag) if tag in ("NOUN", "VERB") else (word, "")
    name = _text(name, "term", MAX_TERM).lower()
    if not re.fullmatch(r"[^\W\d_]+([ '-][^\W\d_]+)*", name):
        raise UsageError(f"{word!r} is not a word: give each term its own --ban or --add")
    return name, tag


def _forms(term: str) -> list[str]:
    """Each way to spell a term: to ban "dogs" is to ban "dog", and to ban "run", "ran"."""
    *lead, last = re.split(r"[ '-]", term)
    nouns, verbs = dictionary()["noun"], dictionary()["verb"]
    # Read as a noun if it can be: to ban "building" is not to ban "build".
    lemma = nouns.get(last) or verbs.get(last, last)
    forms = {form for table in (nouns, verbs) for form, its in table.items() if its == lemma}
    forms = forms or {f"{last}s", f"{last}es", last.removesuffix("s")}
    spelled = {" ".join([*lead, form]) for form in {last, lemma, *forms}}
    return sorted({term, *spelled} - FUNCTION_WORDS)
