"""Words to ids and back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

import torch
from torch import Tensor

#: STOP closes a sentence, and END the whole sequence.
SPECIALS = ("<pad>", "<start>", "<end>", "<unknown>", "<stop>")
PAD, START, END, UNKNOWN, STOP = range(len(SPECIALS))


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = [*SPECIALS, *words]
        self.ids = {word: index for index, word in enumerate(words, len(SPECIALS))}

    @staticmethod
    def count(sequences: Iterable[Iterable[str]], at_least: int) -> list[str]:
        """The words that occur often enough, commonest first."""
        counts = Counter(word for sequence in sequences for word in sequence)
        return [word for word, count in counts.most_common() if count >= at_least]

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self.ids.get(word, UNKNOWN) for word in words]

    def encode_story(self, sentences: Iterable[Iterable[str]]) -> list[int]:
        return [token for sentence in sentences for token in (*self.encode(sentence), STOP)]

    def decode(self, tokens: Iterable[int]) -> list[str]:
        return [self.words[token] for token in tokens if token >= len(SPECIALS)]

    def decode_story(self, tokens: Iterable[int]) -> list[list[str]]:
        runs = groupby(tokens, lambda token: token == STOP)
        return [self.decode(run) for is_stop, run in runs if not is_stop]


def padded(sequences: Sequence[Sequence[int]], device: torch.device | str) -> Tensor:
    """(sequences, the longest's length)"""
    length = max(map(len, sequences))
    return torch.tensor([[*row, *[PAD] * (length - len(row))] for row in sequences], device=device)
