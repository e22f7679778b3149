"""A sentence's terms, as KG-Story prepares them: nouns, and verbs with their frames."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from spacy.tokens import Doc, Token

from photale.text.frames import frame_of
from photale.text.syntax import is_main_verb


class Term(TypedDict):
    term: str
    kind: Literal["noun", "verb"]
    frame: str | None
    resolved: bool


def terms_of(sentence: Doc, antecedents: Mapping[int, Token]) -> list[Term]:
    """The terms in order, each once. Names are left out, since no photo can show one."""
    terms: dict[tuple[str, str], Term] = {}
    for token in sentence:
        word = antecedents.get(token.i, token)
        if is_common_noun(word):
            term = Term(term=word.lemma_, kind="noun", frame=None, resolved=token.i in antecedents)
        elif is_main_verb(word):
            term = Term(term=word.lemma_, kind="verb", frame=frame_of(word.lemma_), resolved=False)
        else:
            continue
        first = terms.setdefault((term["term"], term["kind"]), term)
        first["resolved"] &= term["resolved"]
    return list(terms.values())


def is_common_noun(token: Token) -> bool:
    # The "one" of "this one" is tagged as a noun, but names nothing.
    return (
        token.pos_ == "NOUN" and token.lemma_ != "one" and len(token) > 1 and token.lemma_.isalpha()
    )
