"""Questions about a dependency parse that terms, events and pronouns all ask."""

from spacy.tokens import Token

from photale.text.lexicon import is_animate, words

SUBJECTS = {"nsubj", "nsubjpass"}

_AMOUNTS = words(
    """group bunch lot couple pair number crowd variety plenty ton kind sort type piece set row
    line some many all most one two three several each both few"""
)


def is_main_verb(token: Token) -> bool:
    """Not an auxiliary, "have to", "going to", "used to" or an adjective ("grilled fish")."""
    if token.pos_ != "VERB" or token.lemma_ == "be" or not token.lemma_.isalpha():
        return False
    if token.dep_ in {"aux", "auxpass", "amod", "compound"}:
        return False
    before_to = any(word.tag_ == "TO" for word in token.doc[token.i + 1 : token.i + 2])
    return not (before_to and (token.lemma_ == "have" or token.lower_ in {"going", "gon", "used"}))


def core_noun(noun: Token) -> Token:
    """The noun that a phrase is about: "people" in "a group of people"."""
    if noun.lemma_ in _AMOUNTS:
        for of in noun.rights:
            if of.lower_ == "of":
                return next((core_noun(w) for w in of.rights if w.dep_ == "pobj"), noun)
    return noun


def subjects_of(verb: Token) -> list[Token]:
    """A verb's subjects, its own or those that it shares with the word that it depends on."""
    own = [child for child in verb.children if child.dep_ in SUBJECTS]
    if verb.dep_ == "relcl" and all(w.lower_ in {"who", "that", "which"} for w in own):
        return [verb.head] if own else []
    if own:
        return [*own, *own[0].conjuncts]
    if verb.dep_ == "acl":
        noun = _described(verb)
        return [*(other for other in noun.conjuncts if other.i < noun.i), noun]
    if verb.dep_ == "pcomp":
        return subjects_of(verb.head.head)
    return subjects_of(verb.head) if verb.dep_ in {"conj", "xcomp", "advcl"} else []


def _described(participle: Token) -> Token:
    """In "a man in a hat riding a bike" the parser gives the riding to the hat."""
    noun = owner = participle.head
    while participle.tag_ == "VBG" and owner.dep_ == "pobj" and not is_animate(owner.lemma_):
        owner = owner.head.head
    return owner if is_animate(owner.lemma_) else noun
