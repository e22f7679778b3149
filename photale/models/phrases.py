"""What to say of a photo: the best part of one of its best scenes.

A scene's words already fit each other ("dog jumping over hurdle"), where true words picked one by
one leave the writer to guess how they are related. But no scene is right in every word. So each
word is checked against the photo, and a scene is cut back to where it is still sure.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from photale.models.scenes import ACTORS, Token

#: These say only where something is, so they hold with or without a verb before them.
PLACING = frozenset({"at", "beside", "by", "in", "in front of", "next to", "on", "under", "with"})
#: Whoever does one of these to a thing is at least with it.
HANDLING = frozenset(
    """carry catch chase chew cut drink eat feed hold hug kick kiss open pet play pull push read
    ride throw wear""".split()
)
#: A story is told as fact, so a photo must show what it claims at least this surely.
SURE = 0.85
SETTINGS = ("place", "occasion")
#: What a true word is worth by its role, before its appeal is added.
WORTH, NOUN_WORTH = {"link": 0.0, "quality": 0.25, "action": 0.4, "other": 0.6}, 0.5
#: What is left of a word's worth each time that the album has used it. A sentence needs its actor.
STALENESS, ACTOR_STALENESS = 0.8, 0.9
#: Of a photo with someone in it, a phrase without them misses the point.
ACTOR_BONUS = 0.6
#: A link is less sure in a phrase than it was in its scene, between other words.
LINK_RISK = 0.2
#: True of most people in most photos, and no news.
DULL = {"stand": 0.0, "sit": 0.5, "person": 0.3, "room": 0.3, "people": 0.6, "group": 0.6}


class Claim(NamedTuple):
    """A token of a scene, held against one photo."""

    token: Token
    #: The chance that it is true.
    truth: float
    #: What it would add to the story, and what it would risk.
    worth: float
    risk: float


Phrase = list[Claim]

WITH = Claim(Token("with", "with", "link"), 1, 0, 0.1)


def worth(token: Token, appeal: np.ndarray, used: Mapping[str, int]) -> float:
    """`appeal` is that of each word of the lexicon, singular and plural: (words, 2)."""
    own = float(appeal[token.word, int(token.plural)]) if token.word >= 0 else 0
    staleness = ACTOR_STALENESS if token.role in ACTORS else STALENESS
    fresh = DULL.get(token.lemma, 1) * staleness ** used.get(token.lemma, 0)
    return (WORTH.get(token.role, NOUN_WORTH) + own) * fresh


def choose(scenes: Sequence[Phrase], max_terms: int) -> Phrase:
    """The phrase with the greatest gain. It has a noun of the lexicon, if any scene has."""
    scenes = [_surer(scene) for scene in scenes]
    nouns = [noun for scene in scenes for noun in _nouns(scene)]
    # The bank cannot hold each scene for each person, so the photo's own is put into them all.
    if person := max((n for n in nouns if n[-1].token.role == "person"), key=_gain, default=None):
        scenes += [person + rest for scene in scenes if (rest := _predicate(scene, person[-1]))]
    phrases = [phrase for scene in scenes for phrase in _cuts(scene)]
    for role in SETTINGS:
        if setting := max(_settings(scenes, role), key=_gain, default=None):
            phrases += [phrase + setting for phrase in phrases if _can_take(phrase, setting)]
    # A noun from inside a scene can stand alone, but is no subject: not "sunglasses in park".
    fit = (p for p in phrases + nouns if sum(claim.token.word >= 0 for claim in p) <= max_terms)
    return max((phrase for phrase in fit if any(map(_is_noun, phrase))), key=_gain, default=[])


def forms(phrase: Phrase) -> dict[int, str]:
    """The phrase by its words of the lexicon, cut after each. The last also takes what is left."""
    parts: dict[int, list[str]] = {}
    waiting = []
    for claim in phrase:
        waiting.append(claim.token.text)
        if claim.token.word >= 0 and claim.token.word not in parts:
            parts[claim.token.word], waiting = waiting, []
    for last in list(parts.values())[-1:]:
        last += waiting
    return {word: " ".join(part) for word, part in parts.items()}


def _surer(scene: Phrase) -> Phrase:
    """The scene less the doubtful words that it can spare."""
    kept: Phrase = []
    for i, claim in enumerate(scene):
        token, rest = claim.token, [it.token for it in scene[i + 1 :] if it.token.role != "quality"]
        acts = (
            token.role == "action" and token.word >= 0 and i and scene[i - 1].token.role in ACTORS
        )
        if claim.worth > claim.risk:
            kept.append(claim)
        elif acts and rest and token.lemma in HANDLING and rest[0].role in ("thing", *ACTORS):
            kept.append(WITH)
        elif not (token.role == "quality" or (acts and rest and rest[0].text in PLACING)):
            kept.append(claim)
    return kept


def _nouns(scene: Phrase) -> Iterator[Phrase]:
    """Each noun of the lexicon, with its quality if it has one."""
    for i, claim in enumerate(scene):
        if _is_noun(claim):
            yield scene[i - (i > 0 and scene[i - 1].token.role == "quality") : i + 1]


def _predicate(scene: Phrase, person: Claim) -> Phrase:
    """What follows the scene's subject, if that is its only person and `person` could stand in."""
    people = [i for i, claim in enumerate(scene) if claim.token.role == "person"]
    if len(people) != 1 or any(claim.token.role != "quality" for claim in scene[: people[0]]):
        return []
    subject, *rest = scene[people[0] :]
    owns = any(claim.token.role in ("thing", "other") for claim in rest)  # Not "woman in dresses".
    return [] if owns and subject.token.plural != person.token.plural else rest


def _cuts(scene: Phrase) -> Iterator[Phrase]:
    for end in range(1, len(scene)):
        if scene[end - 1].token.closes and scene[end].token.role in ("link", "action"):
            yield scene[:end]
    yield scene


def _settings(scenes: Sequence[Phrase], role: str) -> Iterator[Phrase]:
    """Such as "in snow" and "at wedding", which can follow any other scene of the photo."""
    for scene in scenes:
        for link, noun in pairwise(scene):
            if link.token.text in ("at", "in", "on") and noun.token.role == role:
                yield [link, noun]


def _can_take(phrase: Phrase, setting: Phrase) -> bool:
    return all(claim.token.role != setting[-1].token.role for claim in phrase) and all(
        claim.token.word != setting[-1].token.word for claim in phrase
    )


def _is_noun(claim: Claim) -> bool:
    return claim.token.word >= 0 and claim.token.role not in ("action", "quality")


def _gain(phrase: Phrase) -> float:
    """The first words are worth most, since a sentence about "people" is about nothing."""
    worths = {claim.token.lemma: claim.worth for claim in phrase}  # Not "swinging on swing".
    said = 3 * math.log1p(sum(worths.values()))
    acts = any(claim.token.role in ACTORS for claim in phrase)
    links = sum(claim.token.role == "link" for claim in phrase)
    return said + ACTOR_BONUS * acts - LINK_RISK * links - sum(claim.risk for claim in phrase)
