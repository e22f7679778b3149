"""The writer's language model, one token at a time: what the CPU and the GPU both offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

#: How many of the likeliest tokens the decoding rules choose among.
CHOICES = 24

#: Token ids and their log-probabilities, likeliest first: two arrays of (wanted rows, CHOICES).
Choices = tuple[np.ndarray, np.ndarray]


class Row(NamedTuple):
    """One text in one step."""

    #: The row of the step before that it continues. Several may continue one.
    parent: int
    #: The token to read, or None to wait.
    token: int | None
    #: Whether to say what could follow.
    wanted: bool


class BatchTooLargeError(Exception):
    """Memory ran out. The model has halved its `capacity`, and the batch must start again."""


class LanguageModel(ABC):
    """Reads a batch of texts, a token of each at a time."""

    #: Rows times tokens that one batch may hold.
    capacity: int

    @abstractmethod
    def start(self, rows: int, max_rows: int, max_tokens: int) -> None:
        """Begin with `rows` empty texts."""

    @abstractmethod
    def step(self, rows: Sequence[Row]) -> Choices:
        """Advance these rows, and forget any that none continues."""
