"""Turn a data set's sentence into one that a person would write."""

import html
import re

from photale.text.casing import restore_case

_PLACE = r"\[(?:location|organization)\](?: \[(?:location|organization)\])*"
_DETERMINER = r"(?:a|an|the|some|our|my|his|her|their)"
_VERB = r"(?:is|are|was|were|lives?|\w+ed|\w+ing)\b"
_PHRASE_END = r"(?=$|[.!]| (?:is|are|was|were) )"
_NAMED_THING = (
    r"(?:banner|beach|bridge|building|bus|car|flag|float|game|hotel|logo|museum|park|player"
    r"|restaurant|shirt|sign|skyline|stadium|station|store|street|team|train|truck)"
)
_PLACEHOLDER = re.compile(r"\[(male|female|location|organization)\](?: \[\1\])*", re.IGNORECASE)
_STAND_INS = {"male": "John", "female": "Mary", "location": "Boston", "organization": "Boeing"}

# Patterns and their replacements, applied in order.
_SPELLING = [
    (r"[\x00-\x1f\u200b\ufeff]", ""),
    (r"[\u2018\u2019]", "'"),
    (r"[\u201c\u201d]", '"'),
    (r"(\w) '' s\b", r"\1's"),
    (r'^"(.*"".*)"$', r"\1"),  # CSV quoting that leaked into the text
    (r"`` ?| ?''", '"'),
    (r'"{2,}', '"'),
    (r"`", "'"),
    (r"(?i) (n't|'(?:s|re|m|ve|ll|d))\b", r"\1"),
    (r"(?<=s) '(?= )", "'"),
    (r"\b(gon|wan) na\b", r"\1na"),
    (r"\bgot ta\b", "gotta"),
    (r"(?<!\w)[:;]-?[()](?!\w)", ""),
    (r" +([.,!?;:%)])(?!\d)", r"\1"),
    (r"([($#]) ", r"\1"),
    (r"(?<=[a-z]{2})(?<!www)([,;.!?])(?!com\b|org\b|net\b)(?=[A-Za-z]{2}|[iI]\b)", r"\1 "),
    (r"(?<!\.)\.\.(?!\.)", "."),
    (r"\.{4,}", "..."),
    (r"([!?])[!?.]+", r"\1"),
]

_REPAIRS = [
    # VIST brackets people, but some copies leave the other two bare.
    (r"\b(location|organization)( \1\b)+(?!\])", r"[\1]"),
    (r"\b(in|to|from|at|of|visited) (location|organization)\b", r"\1 [\2]"),
    # "We saw a parade in [location]" and "a [organization] float passes" lose only the name.
    (rf"(\b{_DETERMINER} (?:\w+ )?(?!{_VERB})\w+) in {_PLACE}(?:, {_PLACE})?{_PHRASE_END}", r"\1"),
    (rf"\b(the|a) {_PLACE} (?={_NAMED_THING}s?\b)", r"\1 "),
    # A lone first name reads as well as a pronoun.
    (r"^\[male\](?= (?!and\b|or\b)[a-z])", "he"),
    (r"^\[female\](?= (?!and\b|or\b)[a-z])", "she"),
    (r"^\[male\]'s(?= \w)", "his"),
    (r"^\[female\]'s(?= \w)", "her"),
]


def clean(sentence: str) -> str:
    """Detokenise, case and punctuate a sentence; repair the placeholders that can be repaired."""
    text = " ".join(html.unescape(sentence).split())
    for pattern, replacement in [*_SPELLING, *_REPAIRS]:
        text = re.sub(pattern, replacement, text)
    text = _tidy_quotes(text).strip(" ,;:-")
    if not re.search(r"\w", text):
        return ""
    if not re.search(r"[.!?][\"')]?$", text):
        text += "."
    # Text that came with capitals has its names right already.
    return restore_case(text, None if sentence.islower() else {})


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def with_stand_ins(text: str) -> str:
    """Put a name in each placeholder's place, so that the parser sees ordinary English."""
    return _PLACEHOLDER.sub(lambda match: _STAND_INS[match[1].lower()], text)


def _tidy_quotes(text: str) -> str:
    if text.count('"') % 2:
        # A quotation that spans several sentences leaves one mark at this one's edge.
        trimmed = text[1:] if text.startswith('"') else text.removesuffix('"')
        text = trimmed if trimmed.count('"') % 2 == 0 else text.replace('"', "")
    return re.sub(r'" ?([^"]*?) ?"', r'"\1"', text)
