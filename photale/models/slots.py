"""Where each row's text lies in a key-value cache of fixed size.

A row stays in its parent's slot if it can. One that forks off takes a free slot close by, which
last held another candidate for the same story, so only the last few places need copying.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from photale.models.language import Row


class Copies(NamedTuple):
    """The cache's entry at (source, place) goes to (target, place)."""

    sources: np.ndarray
    targets: np.ndarray
    places: np.ndarray


class Slots:
    def __init__(self, count: int, max_tokens: int) -> None:
        self.texts = np.zeros((count, max_tokens + 1), np.int32)
        #: How many of a text's tokens are in the cache, and how many more wait to be read.
        self.cached, self.unread = np.zeros((2, count), np.int32)
        #: The slot of each row of the last step, and of each that is wanted.
        self.of_rows: list[int] = []
        self.wanted: list[int] = []

    def advance(self, rows: Sequence[Row]) -> Copies:
        """Seat the rows and add their tokens. The caller makes the copies."""
        sources, targets = np.array(self._seat(rows))
        unread = np.zeros_like(self.unread)
        unread[targets] = self.unread[sources]
        self.unread = unread
        copies = self._fork(sources[sources != targets], targets[sources != targets])

        reading = targets[[row.token is not None for row in rows]]
        tokens = [row.token for row in rows if row.token is not None]
        self.texts[reading, self.cached[reading] + unread[reading]] = tokens
        unread[reading] += 1
        self.wanted = [slot for slot, row in zip(self.of_rows, rows, strict=True) if row.wanted]
        return copies

    def mark_read(self, counts: np.ndarray) -> None:
        self.cached, self.unread = self.cached + counts, self.unread - counts

    def _seat(self, rows: Sequence[Row]) -> tuple[list[int], list[int]]:
        """The slots of the rows' parents, and their own."""
        count = len(self.texts)
        if self.of_rows:
            parents = [self.of_rows[row.parent] for row in rows]
        else:  # The first rows spread out, to leave room for their own forks.
            self.room = count // len(rows)
            parents = [number * self.room for number in range(len(rows))]
        self.of_rows, taken, unclaimed = [], set(parents), set(parents)
        for slot in parents:
            if slot in unclaimed:
                unclaimed.remove(slot)
            else:
                home = slot - slot % self.room
                slot = next(s for s in chain(range(home, count), range(home)) if s not in taken)
                taken.add(slot)
            self.of_rows.append(slot)
        return parents, self.of_rows

    def _fork(self, sources: np.ndarray, targets: np.ndarray) -> Copies:
        place = np.arange(self.texts.shape[1])
        parted = np.logical_or.accumulate(self.texts[sources] != self.texts[targets], 1)
        stale = parted | (place >= self.cached[targets, None])
        forks, places = np.nonzero(stale & (place < self.cached[sources, None]))
        self.texts[targets], self.cached[targets] = self.texts[sources], self.cached[sources]
        return Copies(sources[forks], targets[forks], places)
