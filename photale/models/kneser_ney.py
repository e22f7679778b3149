"""Estimate an interpolated modified Kneser-Ney model and write it as ARPA.

This follows Heafield et al. (2013), "Scalable Modified Kneser-Ney Language Model Estimation",
section 3, which is what KenLM's `lmplz` computes. The `kenlm` package only queries models.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

START, END, UNKNOWN = "<s>", "</s>", "<unk>"

Ngram = tuple[str, ...]

# What `lmplz --discount_fallback` uses when a corpus is too small to estimate discounts from.
FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


def arpa_lines(sequences: Iterable[Sequence[str]], order: int = 3) -> Iterator[str]:
    """The lines of the ARPA file for a model of `sequences`, whose tokens hold no white space."""
    if order < 2:
        raise ValueError("KenLM needs an order of at least 2")
    counts = _adjusted_counts(sequences, order)
    if not counts[0]:
        raise ValueError("there is no text to train on")
    probabilities, backoffs = _interpolate(counts)

    yield "\\data\\\n"
    for n, level in enumerate(probabilities, 1):
        yield f"ngram {n}={len(level)}\n"
    for n, level in enumerate(probabilities, 1):
        yield f"\n\\{n}-grams:\n"
        # Sorting and three decimals (0.1% of a probability) halve the compressed size.
        for ngram in sorted(level):
            backoff = f"\t{math.log10(backoffs[ngram]):.3f}" if ngram in backoffs else ""
            yield f"{math.log10(level[ngram]):.3f}\t{' '.join(ngram)}{backoff}\n"
    yield "\n\\end\\\n"


def _adjusted_counts(sequences: Iterable[Sequence[str]], order: int) -> list[Counter[Ngram]]:
    """Per order: raw counts at the top and after <s>, else the number of distinct left contexts."""
    counts: list[Counter[Ngram]] = [Counter() for _ in range(order)]
    for sequence in sequences:
        padded = (START, *sequence, END)
        for end in range(2, len(padded) + 1):
            ngram = padded[max(0, end - order) : end]
            counts[len(ngram) - 1][ngram] += 1
    for n in range(order - 1, 0, -1):
        counts[n - 1].update(ngram[1:] for ngram in counts[n])
    return counts


def _discounts(counts: Counter[Ngram]) -> tuple[float, ...]:
    """What is taken from a count of 0, 1, 2, and 3 or more (Chen and Goodman, equation 26)."""
    seen = Counter(counts.values())
    if not (seen[1] and seen[2] and seen[3]):
        return FALLBACK_DISCOUNTS
    y = seen[1] / (seen[1] + 2 * seen[2])
    discounts = [k - (k + 1) * y * seen[k + 1] / seen[k] for k in (1, 2, 3)]
    return (0.0, *discounts) if min(discounts) > 0 else FALLBACK_DISCOUNTS


def _interpolate(
    counts: list[Counter[Ngram]],
) -> tuple[list[dict[Ngram, float]], dict[Ngram, float]]:
    """Each order's probabilities, and the mass that each context hands to the order below."""
    uniform = 1 / (len(counts[0]) + 1)  # over the vocabulary and <unk>
    lower: dict[Ngram, float] = {(): uniform}
    probabilities = []
    backoffs: dict[Ngram, float] = {}
    for level in counts:
        discounts = _discounts(level)
        total: dict[Ngram, int] = defaultdict(int)
        taken: dict[Ngram, float] = defaultdict(float)
        for ngram, count in level.items():
            total[ngram[:-1]] += count
            taken[ngram[:-1]] += discounts[min(count, 3)]
        backoffs.update((context, taken[context] / total[context]) for context in total)
        lower = {
            ngram: (count - discounts[min(count, 3)]) / total[ngram[:-1]]
            + backoffs[ngram[:-1]] * lower[ngram[1:]]
            for ngram, count in level.items()
        }
        probabilities.append(lower)
    # <s> is never predicted; it is listed for the sake of its backoff.
    probabilities[0].update({(UNKNOWN,): backoffs[()] * uniform, (START,): 1.0})
    return probabilities, backoffs
