"""Read scenes.txt: the descriptions that photos are compared with, and the words in each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from lemminflect import getInflection

from photale.training.lexicon import Word, plural

SCENES = Path(__file__).with_suffix(".txt")
#: These name something that is not in the picture.
UNSEEN = re.compile(r"in the sun\b|from an? (train|plane|car|bus|boat)( window)?$")

#: A word's place in the lexicon, and 1 for its singular or 2 for its plural.
Mention = tuple[int, int]


def read_scenes() -> list[str]:
    lines = SCENES.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def numbers(scenes: Sequence[str], words: Sequence[Word]) -> np.ndarray:
    """(scenes, words), as `models.scenes.Scenes` takes it."""
    nouns: dict[str, Mention] = {}
    verbs: dict[str, Mention] = {}
    names = [(name, i) for i, word in enumerate(words) for name in word.synonyms]
    for name, i in names + [(word.term, i) for i, word in enumerate(words)]:
        if words[i].kind == "verb":
            verbs[getInflection(name, "VBG")[0]] = i, 1
        else:
            nouns |= {plural(name): (i, 2), name: (i, 1)}
    table = np.zeros((len(scenes), len(words)), np.int8)
    for row, scene in zip(table, scenes, strict=True):
        for word, number in _mentions(scene, words, nouns, verbs):
            row[word] = number
    return table


def _mentions(
    scene: str, words: Sequence[Word], nouns: Mapping[str, Mention], verbs: Mapping[str, Mention]
) -> Iterator[Mention]:
    tokens, after_actor = re.findall(r"[a-z]+", UNSEEN.sub("", scene)), False
    while tokens:
        size = 2 if " ".join(tokens[:2]) in nouns else 1
        name, tokens = " ".join(tokens[:size]), tokens[size:]
        # "Painting" and "building" are verbs straight after whoever does them.
        if name in verbs and (after_actor or name not in nouns):
            yield verbs[name]
        role = words[nouns[name][0]].role if name in nouns else None
        if role and not (name in verbs and after_actor):
            # There is no train in "a train station", but "a wedding cake" is at a wedding.
            modifies = tokens and tokens[0] in nouns and tokens[0] not in verbs
            if not modifies or role in ("occasion", "place"):
                yield nouns[name]
        after_actor = role in ("person", "animal")
