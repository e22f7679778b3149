"""Terms as KG-Story's networks see them: a noun is its lemma, and a verb is its frame."""

from collections.abc import Iterable, Mapping
from typing import Any

from photale.text.frames import frame_of

FRAME = "_Frame"


def tokens_of(terms: Iterable[Mapping[str, Any]]) -> list[str]:
    """`terms` have a term, a frame and a kind. A verb that evokes no frame is left out."""
    tokens: list[str] = []
    for term in terms:
        if term["kind"] == "noun":
            tokens += (term["term"] or "").lower().split()
        elif frame := term["frame"] or frame_of(term["term"]):
            tokens.append(frame + FRAME)
    return list(dict.fromkeys(tokens))


def term_of(token: str) -> dict[str, Any]:
    if token.endswith(FRAME):
        return {"term": None, "frame": token.removesuffix(FRAME), "kind": "verb"}
    return {"term": token, "frame": None, "kind": "noun"}


def bridge_tokens(words: list[str], middle: str | None) -> list[str]:
    """A bridge's words are its path's head, middle and tail, and the verbs between them."""
    nouns = {words[0], middle, words[-1]}
    return [
        token
        for word in words
        for token in tokens_of(
            [{"term": word, "frame": None, "kind": "noun" if word in nouns else "verb"}]
        )
    ]
