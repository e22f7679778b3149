"""Reduce a graph's phrases to what terms are: single lower-case lemmas.

A graph holds hundreds of thousands of phrases with no sentence around them, where a parser is
slow and no surer than a dictionary. The dictionary is LemmInflect's.
"""

import csv
import gzip
import re
import unicodedata
from collections import defaultdict
from functools import cache
from importlib.metadata import distribution

from photale.text.lexicon import OWN_LEMMA
from photale.text.lexicon import words as _set

DETERMINERS = _set("a an the some any each every another my your his her its our their this these")
PREPOSITIONS = _set(
    "about above across after against along among around at away before behind below beneath "
    "beside between by down during for from in inside into near of off on onto out outside over "
    "through to toward towards under underneath up upon with within"
)
CONNECTIVES = _set("and or but as because if than that when where which while who whose")
# These name nothing in a photo, and as middles they would join everything to everything.
PRONOUNS = _set(
    "i me you he him she her it we us they them one this that these those who which there "
    "something anything everything someone somebody anyone anybody somewhere thing things "
    "myself yourself himself herself itself ourselves themselves oneself"
)
AUXILIARIES = _set("am is are was were be been being will would can could may might must should")
NEGATIONS = _set("no not never cannot nothing nobody without neither nor")
# The last word of these would name another thing.
IDIOMS = frozenset(
    idiom.replace("_", " ")
    for idiom in _set(
        "hot_dog corn_dog prairie_dog teddy_bear ice_cream sea_lion sea_horse rocking_horse "
        "guinea_pig roller_coaster traffic_jam"
    )
)


def term(phrase: str) -> str | None:
    """The term that a phrase is about: "the sandy beaches of Spain" is "beach"."""
    return split(phrase)[1]


def split(phrase: str, action: bool = False) -> tuple[str, str | None]:
    """The words that lead up to a phrase's term, and the term, or None where it has none.

    Where the phrase is known to be an `action`, "playing on the ice" is ("play on", "ice").
    """
    words = _words(phrase)
    if _negated(words):
        return "", None
    verbs = dictionary()["verb"]
    verb = verbs.get(words[0]) if action and len(words) > 1 else None
    lead, words = ([verb], words[1:]) if verb else ([], words)
    while len(words) > 1 and words[0] in PREPOSITIONS:
        lead.append(words.pop(0))
    if noun := _noun(_noun_phrase(words)):
        return " ".join(lead), noun
    return "", verb


def relation(phrase: str) -> str | None:
    """A relation in plain words: "are sitting on a" is "sit on". None for a denial."""
    words = _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", phrase))
    if not words or _negated(words):
        return None
    words = [word for word in words if word not in DETERMINERS] or words
    while len(words) > 1 and (words[0] in AUXILIARIES | {"to"} or _is_perfect(*words[:2])):
        words.pop(0)
    if words[1:2] != ["of"]:  # "left of" is no form of "leave"
        words[0] = dictionary()["verb"].get(words[0], words[0])
    return " ".join(words)


def _words(phrase: str) -> list[str]:
    phrase = (
        unicodedata.normalize("NFKC", phrase)
        .lower()
        .replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )
    return re.findall(r"[^\W_]+(?:[-'][^\W_]+)*", re.sub(r"'s\b", "", phrase))


def _negated(words: list[str]) -> bool:
    return any(word in NEGATIONS or word.endswith("n't") for word in words)


def _is_perfect(first: str, second: str) -> bool:
    return first in ("has", "have", "had") and dictionary()["verb"].get(second, second) != second


def _noun_phrase(words: list[str]) -> list[str]:
    """The words before the first preposition or clause, ending on a noun if there is one."""
    phrase: list[str] = []
    for word in words:
        if word in PREPOSITIONS or word in CONNECTIVES:
            if phrase:
                break
        elif word not in DETERMINERS and not word.isdigit():
            phrase.append(word)
    lemmas = dictionary()
    for end in range(len(phrase), 0, -1):
        word = phrase[end - 1]
        if word in lemmas["noun"] or not any(word in known for known in lemmas.values()):
            return phrase[:end]
    return phrase


def _noun(phrase: list[str]) -> str | None:
    if not phrase or phrase[-1] in PRONOUNS:
        return None
    word, lemmas = phrase[-1], dictionary()
    for category in ("noun", "adj", "verb", "name", "adv"):
        if word in lemmas[category]:
            lemma = lemmas[category][word]
            break
    else:  # a regular plural that is newer than the dictionary, such as "selfies"
        lemma = re.sub(r"(?<=ss|ch|sh)es$|(?<=..[^aiosu])s$", "", word)
    compound = " ".join([*phrase[-2:-1], lemma])
    return compound if compound in IDIOMS else lemma


@cache
def dictionary() -> dict[str, dict[str, str]]:
    """Category, then word, to lemma."""
    # Importing LemmInflect imports spaCy and torch where they are installed; its table is enough.
    table = distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")
    lemmas: dict[str, dict[str, str]] = defaultdict(dict)
    with gzip.open(str(table), "rt", encoding="utf-8") as rows:
        for word, category, spellings in csv.reader(rows):
            lemma = spellings.partition("/")[0].lower()
            lemmas[category if word.islower() else "name"][word.lower()] = lemma
    lemmas["name"] = {name: name for name in lemmas["name"]}
    lemmas["noun"]["leaves"] = "leaf"  # in photos, never "leave"
    lemmas["noun"].update((word, word) for word in OWN_LEMMA)
    return dict(lemmas)
