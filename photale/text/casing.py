"""Restore capitals to lower-cased text, from the names seen in properly cased text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

NAMES = Path(__file__).parents[1] / "learned" / "names.txt"

_WORD = re.compile(r"[^\W\d_]+")
_TITLE = r"(?:mr|mrs|ms|dr|st|mt)"
_INITIAL = r"(?<![\w'\u2019])[^\W\d_i]"  # Not the end of "didn't", a number or "I".
# A stop ends a sentence unless it ends an ellipsis, an initial or an abbreviation.
_END = rf"(?:[!?]|(?<!\.)(?<!{_INITIAL})(?<!\b(?:mr|ms|dr|st|mt|vs|jr))(?<!\b(?:mrs|etc))\.)"
_OPENING = re.compile(rf'(^\W*|{_END} +"?)(\w)', re.IGNORECASE)
_BREAK = re.compile(rf'({_END}(?: |" (?=(?-i:[A-Z"]))))', re.IGNORECASE)


def split_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _BREAK.sub("\\1\n", text).splitlines()]


def restore_case(text: str, names: Mapping[str, str] | None = None) -> str:
    """Capitalise sentence openings, "I" and known names. Capitals already there stay."""
    names = _shipped_names() if names is None else names
    words = list(_WORD.finditer(text))
    spans = [(first.start(), last.end()) for first, last in pairwise(words)]
    for start, end in [*spans, *(word.span() for word in words)]:
        if (name := names.get(text[start:end])) and text[start - 1 : start] != "'":
            text = text[:start] + name + text[end:]
    text = re.sub(r"\bi\b(?!\.\w|-)", "I", text)
    text = re.sub(rf"\b{_TITLE}\. \w", lambda match: match[0].title(), text)
    return _OPENING.sub(lambda match: match[1] + match[2].upper(), text)


def learn_names(sentences: Iterable[str]) -> list[str]:
    """Find the words and word pairs that cased text nearly always writes with capitals."""
    seen: Counter[str] = Counter()
    for sentence in sentences:
        # An opening word's capital says nothing, and neither does a line all in one case.
        if not (sentence.isupper() or sentence.islower()):
            inner = re.sub(r"(^\W*|[.!?:\"]\s*)\w+", " , ", sentence)
            seen.update(_WORD.findall(inner))
            seen.update(re.findall(r"\b(?=([^\W\d_]+ [^\W\d_]+))", inner))
    totals: Counter[str] = Counter()
    for form, count in seen.items():
        totals[form.lower()] += count

    def is_name(form: str) -> bool:
        capitalised = all(len(word) > 1 and word[0].isupper() for word in form.split())
        return capitalised and seen[form] >= 2 and seen[form] >= 0.75 * totals[form.lower()]

    # A pair is worth keeping only where its words alone would not get their capitals.
    return sorted(
        form
        for form in seen
        if is_name(form) and not (" " in form and all(map(is_name, form.split())))
    )


@cache
def _shipped_names() -> dict[str, str]:
    return {name.lower(): name for name in NAMES.read_text(encoding="utf-8").splitlines()}


def is_known_name(word: str) -> bool:
    return word.lower() in _shipped_names()
