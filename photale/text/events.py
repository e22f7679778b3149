"""A sentence's (subject, verb, object) events, from which the built-in graph is counted."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spacy.tokens import Doc, Token

from photale.text.syntax import core_noun, is_main_verb, subjects_of
from photale.text.terms import is_common_noun

# "We cut the cake" still tells what people do.
_SOMEONE = {
    **dict.fromkeys(["i", "he", "she", "someone"], "person"),
    **dict.fromkeys(["we", "they", "everyone", "everybody"], "people"),
}


class Event(NamedTuple):
    subject: str
    verb: str
    object: str


def events_of(sentence: Doc, antecedents: Mapping[int, Token]) -> list[Event]:
    """The events in order, each once. A verb carries its particle and preposition: "sit on"."""

    def entity(token: Token, *, acts: bool) -> str | None:
        token = core_noun(token)
        noun = antecedents.get(token.i, token)
        if is_common_noun(noun):
            return noun.lemma_
        if not acts:
            return None
        is_named_person = token.pos_ == "PROPN" and all(w.dep_ != "det" for w in token.lefts)
        return "person" if is_named_person else _SOMEONE.get(token.lower_)

    events = []
    for verb in filter(is_main_verb, sentence):
        for subject, relation, object_ in _arguments(verb):
            head, tail = entity(subject, acts=True), entity(object_, acts=False)
            if head and tail and head != tail:
                events.append(Event(head, relation, tail))
    return list(dict.fromkeys(events))


def _arguments(verb: Token) -> Iterator[tuple[Token, str, Token]]:
    # What did not happen is no evidence of what does.
    governors = [verb, verb.head] if verb.dep_ == "xcomp" else [verb]
    if any(child.dep_ == "neg" for word in governors for child in word.children):
        return
    phrase = " ".join([verb.lemma_, *(w.lower_ for w in verb.rights if w.dep_ == "prt")])
    for subject in subjects_of(verb):
        for object_ in _objects(verb, "dobj"):
            yield subject, phrase, object_
        for child in verb.rights:
            if child.dep_ == "agent":
                yield from ((agent, phrase, subject) for agent in _objects(child, "pobj"))
            for preposition, object_ in _prepositional_objects(child):
                yield subject, f"{phrase} {preposition}", object_


def _prepositional_objects(word: Token) -> Iterator[tuple[str, Token]]:
    """The objects under a preposition, be it one word or several: "next to", "in front of"."""
    if word.dep_ not in {"prep", "dative", "advmod"} or not word.is_alpha:
        return
    if word.lower_ in {"next", "out", "close"}:
        for rest in word.rights:
            yield from ((f"{word.lower_} {p}", noun) for p, noun in _prepositional_objects(rest))
    for noun in _objects(word, "pobj"):
        if (word.lower_, noun.lower_) in {("in", "front"), ("on", "top")}:
            wholes = [whole for of in noun.rights for whole in _objects(of, "pobj")]
            yield from ((f"{word.lower_} {noun.lower_} of", whole) for whole in wholes)
        else:
            yield word.lower_, noun


def _objects(head: Token, role: str) -> list[Token]:
    return [noun for w in head.rights if w.dep_ == role for noun in (w, *w.conjuncts)]
