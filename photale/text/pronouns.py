"""Find the noun that each third-person pronoun of a story stands for.

A salience resolver after Lappin and Leass (1994): every mention adds weight to its entity, subjects
most; weights halve with each sentence; a pronoun takes the heaviest entity that agrees with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from spacy.tokens import Doc, Token

from photale.text import lexicon
from photale.text.syntax import SUBJECTS, core_noun, subjects_of

_AGREEMENT = {
    **dict.fromkeys(["he", "him", "his"], "he"),
    **dict.fromkeys(["she", "her"], "she"),
    **dict.fromkeys(["it", "its"], "it"),
    **dict.fromkeys(["they", "them", "their"], "they"),
}
_WEIGHTS = {"nsubj": 4.0, "nsubjpass": 4.0, "dobj": 3.0, "attr": 2.0, "dative": 2.0, "poss": 2.0}
_DECAY = 0.5
_IMPERSONAL_VERBS = {"rain", "snow", "seem", "turn", "take", "start", "begin", "get"}


@dataclass
class _Entity:
    noun: Token
    pronouns: set[str]
    salience: float = 0.0


def resolve(story: Sequence[Doc]) -> list[dict[int, Token]]:
    """For each sentence, the antecedent of each pronoun that has one, by the pronoun's index."""
    entities: dict[tuple[str, bool], _Entity] = {}
    resolved = []
    for sentence in story:
        mentions: dict[int, _Entity] = {}
        antecedents = {}
        for token in sentence:
            if token.lower_ in _AGREEMENT:
                entity = _antecedent(token, list(entities.values()), mentions)
                if entity is None:
                    continue
                # A name's gender is unknown until a pronoun has shown it.
                entity.pronouns &= {_AGREEMENT[token.lower_], "they"}
                if token.dep_ != "poss":
                    antecedents[token.i] = entity.noun
            elif token.pos_ in {"NOUN", "PROPN"} and _introduces_entity(token):
                noun = core_noun(token)
                key = (noun.lemma_, noun.tag_.endswith("S"))
                entity = entities.setdefault(key, _Entity(noun, _pronouns_for(noun)))
                if token.dep_ in SUBJECTS and token.conjuncts:
                    entity.pronouns.add("they")
            else:
                continue
            entity.salience += _WEIGHTS.get(token.dep_, 1.0)
            mentions[token.i] = entity
        for entity in entities.values():
            entity.salience *= _DECAY
        resolved.append(antecedents)
    return resolved


def _introduces_entity(noun: Token) -> bool:
    """In "Tim was an officer" there is one man, not two."""
    return noun.dep_ != "compound" and not (noun.dep_ == "attr" and _is_described(noun.head))


def _is_described(copula: Token) -> bool:
    return any(w.lower_ not in {"it", "this", "that", "these", "here"} for w in subjects_of(copula))


def _antecedent(
    pronoun: Token, entities: list[_Entity], mentions: dict[int, _Entity]
) -> _Entity | None:
    form = _AGREEMENT[pronoun.lower_]
    if form == "it" and _is_impersonal(pronoun):
        return None
    # "Tom hit him" is not about Tom twice: that would be "himself".
    excluded = [mentions.get(subject.i) for subject in _clause_subjects(pronoun)]
    candidates = [e for e in entities if form in e.pronouns and not any(e is x for x in excluded)]
    return max(reversed(candidates), key=lambda entity: entity.salience, default=None)


def _pronouns_for(noun: Token) -> set[str]:
    lemma = noun.lemma_
    if lemma in lexicon.ABSTRACT:
        return set()
    if noun.tag_.endswith("S") or lemma in lexicon.GROUPS:
        return {"they"}
    if lemma in lexicon.MALE:
        return {"he"}
    if lemma in lexicon.FEMALE:
        return {"she"}
    if lemma in lexicon.PETS:
        return {"he", "she", "it"}
    if noun.pos_ == "PROPN":
        is_place = noun.dep_ == "pobj" and noun.head.lower_ in {"in", "at", "to", "on", "from"}
        return {"it"} if is_place or any(w.dep_ == "det" for w in noun.lefts) else {"he", "she"}
    if lemma in lexicon.EITHER:
        return {"he", "she"}
    # An inspector or a blender: the ending cannot tell, but a pronoun will.
    may_be_person = noun.dep_ in SUBJECTS and lemma.endswith(
        ("er", "or", "ist", "ian", "man", "ant")
    )
    return {"he", "she", "it"} if may_be_person else {"it"}


def _clause_subjects(pronoun: Token) -> list[Token]:
    if pronoun.dep_ in {"dobj", "dative"}:
        return subjects_of(pronoun.head)
    # Not so for a place: "Tom saw a snake beside him".
    if pronoun.dep_ == "pobj" and pronoun.head.lower_ in {"to", "with", "for", "at", "by", "about"}:
        return subjects_of(pronoun.head.head)
    return []


def _is_impersonal(it: Token) -> bool:
    """Whether "it" stands for nothing: "it was a fine day", "it is hard to say", "we made it"."""
    verb = it.head
    if it.dep_ == "dobj":
        return verb.lemma_ == "make" and not any(w.dep_ == "ccomp" for w in verb.children)
    if it.dep_ not in SUBJECTS:
        return False
    roles = {child.dep_ for child in verb.rights}
    if verb.lemma_ == "be":
        return bool(roles & {"attr", "xcomp", "ccomp"})
    return verb.lemma_ in _IMPERSONAL_VERBS
