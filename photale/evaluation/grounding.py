"""How closely stored sentences keep to their terms and their photos."""

from itertools import pairwise
from statistics import fmean

from photale.evaluation.systems import Line
from photale.evaluation.tokens import words
from photale.graphs.phrases import dictionary
from photale.training.lexicon import read_lexicon


def faithfulness(lines: list[Line]) -> dict[str, float]:
    """A score is left out where there is nothing to count, as with an outside file."""
    lexicon = [word for word in read_lexicon() if word.kind == "noun"]
    # A word that is a term in its own right is not also another's synonym.
    things = {synonym: word.term for word in lexicon for synonym in word.synonyms}
    things |= {word.term: word.term for word in lexicon}

    covered, grounded = [], []
    for line in lines:
        said = words(line.text)
        nouns = _lemmas(said, "noun")
        pairs = {" ".join(pair) for form in (said, nouns) for pair in pairwise(form)}
        forms = {*said, *nouns, *_lemmas(said, "verb"), *pairs}
        forms |= {things[noun] for noun in nouns if noun in things}
        covered += [term in forms for term in line.terms]
        if line.visible is not None:
            grounded += [thing in line.visible for thing in _named(said, nouns, things)]
    shares = {"term_coverage": covered, "photo_grounding": grounded}
    return {name: fmean(hits) for name, hits in shares.items() if hits}


def _lemmas(said: list[str], category: str) -> list[str]:
    return [dictionary()[category].get(word, word) for word in said]


def _named(said: list[str], nouns: list[str], things: dict[str, str]) -> set[str]:
    """The seeable things that a sentence names. A hot dog is no dog."""
    named, start = set(), 0
    while start < len(said):
        compound = " ".join([said[start], *nouns[start + 1 : start + 2]])
        name = next((form for form in (compound, said[start], nouns[start]) if form in things), "")
        if name:
            named.add(things[name])
        start += 1 + name.count(" ")
    return named
