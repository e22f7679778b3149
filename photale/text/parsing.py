"""Parse sentences with spaCy's small English model, and mend its usual mistakes."""

from collections.abc import Iterable, Iterator
from functools import cache

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Token

from photale.errors import PhotaleError
from photale.text.casing import is_known_name
from photale.text.lexicon import KIN, OWN_LEMMA, PETS, is_animate, is_person, words

MODEL = "en_core_web_sm"

# Written with capitals, yet things that a photo can show.
_NOT_NAMES = (
    KIN | PETS | words("frisbee ferris mohawk popsicle rollerblades jeep atv bbq bmx dj rv suv tv")
)
_DETERMINERS_OF_ONE = {"a", "an", "one", "another", "this"}
_QUANTITIES = {"few", "couple", "dozen", "hundred", "thousand", "million", "many", "lot"}


def parse(sentences: Iterable[str]) -> Iterator[Doc]:
    return map(mend, _pipeline().pipe(sentences, batch_size=256))


def mend(doc: Doc) -> Doc:
    """Sort names from common nouns, find the verbs of captions, and lower-case the lemmas."""
    for token in doc:
        if token.pos_ == "PROPN" and not _is_name(token):
            _retag(token, "NOUN")
        elif token.pos_ == "NOUN" and _is_missed_name(token):
            token.pos_ = "PROPN"
    for token in doc:
        if subject := _subject_of_hidden_verb(token):
            _make_verb(token, subject)
        token.lemma_ = token.lower_ if token.lower_ in OWN_LEMMA else token.lemma_.lower()
    return doc


@cache
def _pipeline() -> Language:
    if not spacy.util.is_package(MODEL):
        raise PhotaleError(
            f"spaCy's English model is missing; run: python -m spacy download {MODEL}"
        )
    return spacy.load(MODEL, exclude=["ner"])


@cache
def _dictionary(part_of_speech: str) -> frozenset[str]:
    """WordNet's lemmas, which the model's lemmatizer carries."""
    lookups = _pipeline().get_pipe("lemmatizer").lookups
    return frozenset(lookups.get_table("lemma_index")[part_of_speech])


def _lemma_as(word: str, part_of_speech: str) -> str | None:
    """The word's lemma if the dictionary allows it this part of speech."""
    lookups = _pipeline().get_pipe("lemmatizer").lookups
    stems = [
        word.removesuffix(ending) + replacement
        for ending, replacement in lookups.get_table("lemma_rules")[part_of_speech]
        if word.endswith(ending) and not word.endswith("ss")
    ]
    irregular = lookups.get_table("lemma_exc")[part_of_speech].get(word, [])
    return next((w for w in [*irregular, *stems, word] if w in _dictionary(part_of_speech)), None)


def _retag(token: Token, pos: str) -> None:
    token.pos_ = pos
    token.lemma_ = _lemma_as(token.lower_, pos.lower()) or token.lower_
    if pos == "NOUN":
        token.tag_ = "NN" if token.lemma_ == token.lower_ else "NNS"


def _is_name(token: Token) -> bool:
    """The tagger also calls "Dad", and the noun that opens a caption, a name."""
    if token.lower_ in _NOT_NAMES:
        return False
    if is_known_name(token.text) or not _lemma_as(token.lower_, "noun"):
        return True
    if token.is_sent_start:
        # "Bill went home" and "Central Park", against "Dog runs on grass".
        is_caption = token.sent.root.tag_ in {"VBZ", "VBP", "VBG"}
        told_of = token.dep_ in {"nsubj", "nsubjpass", "poss"} and not is_caption
        opens_name = token.dep_ == "compound" and token.head.is_title
        return opens_name or (told_of and not is_person(token.lower_))
    return not token.is_lower


def _is_missed_name(token: Token) -> bool:
    if not token.is_title or token.lower_ in _NOT_NAMES:
        return False
    unknown_subject = token.dep_ == "nsubj" and not _lemma_as(token.lower_, "noun")
    return is_known_name(token.text) or (unknown_subject and token.head.tag_ == "VBD")


def _subject_of_hidden_verb(token: Token) -> Token | None:
    """Find the subject of a verb that was taken for the end of a compound, as in "a dog runs"."""
    if token.pos_ != "NOUN" or token.i == 0 or token.sent.root.pos_ != "NOUN":
        return None
    before = token.nbor(-1)
    if before.pos_ != "NOUN" or before.head != token or not _lemma_as(token.lower_, "verb"):
        return None
    modifiers = {word.lower_ for word in (*token.lefts, *before.lefts)}
    just_one = bool(modifiers & _DETERMINERS_OF_ONE) and not modifiers & _QUANTITIES
    if token.dep_ != "ROOT":
        # "A man in a red shirt climbs": "a" cannot belong to a plural.
        return token.sent.root if just_one and token.tag_ == "NNS" else None
    animate = is_animate(before.lemma_.lower())
    one_acts = (before.tag_, token.tag_) == ("NN", "NNS") and (just_one or animate)
    several_act = (before.tag_, token.tag_) == ("NNS", "NN") and not just_one
    acting = animate and token.lower_.endswith("ing")
    return before if one_acts or several_act or acting else None


def _make_verb(token: Token, subject: Token) -> None:
    """Retag the token, and hang it on its subject like the participle in "a dog running"."""
    before, head, dep = token.nbor(-1), token.head, token.dep_
    modifiers = [word for word in token.lefts if word != before]
    # Order matters: the tree must have no cycle at any step.
    before.head, before.dep_ = (before if head == token else head), dep
    for word in modifiers:
        word.head = before
    token.head, token.dep_ = subject, "acl"
    _retag(token, "VERB")
    token.tag_ = "VBZ"
    for child in token.rights:
        if child.dep_ == "appos":
            child.dep_ = "dobj"
