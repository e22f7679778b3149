"""What the search knows of each token and word, as arrays on the model's device."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from photale.models.keys import BASE, Table, keys
from photale.models.language import Arrays

#: A sentence does not stop at one of these.
DANGLING = frozenset("a an and as but its my of our the their".split())
FUNCTION_WORDS = DANGLING.union(
    """about across after all along around at be been before by could did down for from had her here
    his i in into it me near not off on one out over s so some t that them then there they this
    through to too under up us was we were while with""".split()
)
ENDINGS = (".", "!")
#: The few terms that take a capital. The writer spells them without, as it does every word.
CAPITALS = {word.lower(): word for word in "Christmas DJ Ferris Lego Santa".split()}

_OPENING = re.compile(r" [A-Z][a-z]*")
# No capital inside a sentence, so no names; no digits, so no counts or dates.
_FOLLOWING = re.compile(r" ?[a-z]+| I|[,.!-]|'(s|t)")
_SUFFIX = re.compile(r"(?<=...)(e?s|e|e[dr]s?|ings?)$")
_WORD = re.compile(r"[a-z]+")


class Wording(NamedTuple):
    """What the rules know of words. It is learned with the adapter, and kept in its file."""

    #: Each word that names something seeable, to its term.
    things: Mapping[str, str]
    #: The three-word phrases that the training stories overuse, and by how much.
    habits: Mapping[str, float]


class Vocabulary:
    """`pieces` are the texts of the tokens."""

    def __init__(self, pieces: Sequence[str], wording: Wording, arrays: Arrays) -> None:
        self.pieces, self.wording, self.arrays = pieces, wording, arrays
        self.full_stop = pieces.index(".")
        #: The single words for each term.
        self.names = defaultdict[str, list[str]](list)
        for word, term in wording.things.items():
            self.names[term] += [word] * (" " not in word)
        self.things, self.function_words, self.dangling = (
            Table(arrays, keys(list(each))) for each in (wording.things, FUNCTION_WORDS, DANGLING)
        )

        opens, follows = (
            np.array([bool(form.fullmatch(piece)) for piece in pieces])
            for form in (_OPENING, _FOLLOWING)
        )
        usable = [piece * bool(fit) for piece, fit in zip(pieces, opens | follows, strict=True)]
        letters = [piece.strip(" ',.!-").lower() for piece in usable]
        lengths = np.array([len(each) for each in letters], np.int64)
        spaced = np.array([piece.startswith((" ", "'")) for piece in usable])
        put = arrays.put
        self.opens, self.follows, self.spaced = put(opens), put(follows), put(spaced)
        self.ends, self.has_letters = put(np.isin(usable, ENDINGS)), put(lengths > 0)
        self.keys, self.scales = put(keys(letters)), put(BASE**lengths)
        #: That of a token which starts a word and is long enough to tell, or else 0.
        self.stems = put(keys([stem(each) for each in letters]) * (spaced & (lengths > 2)))


def stem(word: str) -> str:
    """Enough to tell that "posed with a pose" and "a hiker hiked" repeat themselves."""
    return _SUFFIX.sub("", word)


def cased(text: str) -> str:
    return re.sub(r"\w+", lambda word: CAPITALS.get(word[0].lower(), word[0]), text)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
