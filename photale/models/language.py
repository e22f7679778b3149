"""The writer's language model, one token at a time: what the CPU and the GPU both offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

#: How many of the likeliest tokens the decoding rules choose among.
CHOICES = 24

#: NumPy's or torch's.
Array = Any
#: Token ids and their log-probabilities, likeliest first: two arrays of (wanted rows, CHOICES).
Choices = tuple[Array, Array]


class Arrays(NamedTuple):
    """The library and the device of a model's arrays."""

    xp: ModuleType = np
    device: str = "cpu"

    def put(self, array: np.ndarray) -> Array:
        return self.xp.asarray(array, device=self.device)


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
    arrays = Arrays()

    def halving(self) -> AbstractContextManager[None]:
        """Around a batch, for a model whose memory can run out: see `BatchTooLargeError`."""
        return nullcontext()

    @abstractmethod
    def start(self, rows: int, max_rows: int, max_tokens: int) -> None:
        """Begin with `rows` empty texts."""

    @abstractmethod
    def step(self, rows: Sequence[Row]) -> Choices:
        """Advance these rows, and forget any that none continues."""
