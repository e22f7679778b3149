"""How much stories repeat themselves, and each other."""

from collections import Counter
from statistics import fmean

from photale.evaluation.tokens import sentences, words


def variety(texts: list[str]) -> dict[str, float]:
    told = [sentences(text) for text in texts]
    said = [words(text) for text in texts]
    scores = {
        "words": fmean(map(len, said)),
        "repeated_trigrams": fmean(_repeated(_ngrams(story, 3)) for story in said),
        "repeats_a_sentence": fmean(len(set(story)) < len(story) for story in told),
    }
    holders = Counter(sentence for story in told for sentence in set(story))
    if len(texts) > 1 and holders:
        for n in (1, 2):
            grams = [gram for story in said for gram in _ngrams(story, n)]
            scores[f"distinct_{n}"] = 1 - _repeated(grams)
        scores["distinct_sentences"] = len(holders) / holders.total()
        scores["commonest_sentence"] = max(holders.values()) / len(texts)
    return scores


def _ngrams(said: list[str], n: int) -> list[tuple[str, ...]]:
    return [tuple(said[start : start + n]) for start in range(len(said) - n + 1)]


def _repeated(grams: list[tuple[str, ...]]) -> float:
    return 1 - len(set(grams)) / len(grams) if grams else 0
