"""Sentences to the lower-cased words that the papers' networks read and write, and back."""

import re
from collections.abc import Iterable

from photale.text.casing import restore_case

_WORD = re.compile(r"\[\w+\]|\w+(?:['-]\w+)*|[.,!?]")
ENDINGS = (".", "!", "?")


def split(sentence: str) -> list[str]:
    return _WORD.findall(sentence.lower())


def join(words: Iterable[str]) -> str:
    text = re.sub(r" (?=[.,!?])", "", " ".join(words)).strip(", ")
    return restore_case(text if text.endswith(ENDINGS) else f"{text}.")
