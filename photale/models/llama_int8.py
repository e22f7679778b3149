"""The writer's language model on a CPU: int8 in ONNX Runtime, over a cache that stays in place."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from photale.models import hub, int8
from photale.models.devices import cores
from photale.models.language import CHOICES, Choices, LanguageModel, Row
from photale.models.llama import read_shape
from photale.models.slots import Slots

#: The most tokens of one text that are read at once.
CHUNK = 16


class OnnxModel(LanguageModel):
    """A row's tokens pile up until it wants an answer, so a cue takes one pass over the weights.

    Attention rounds one token and several differently. How a text is cut up must therefore depend
    on that text alone, or a story would depend on its batch.
    """

    #: About twenty stories, in 0.7 GB. A larger batch takes more memory and hardly less time.
    capacity = 8192

    def __init__(self, model: str, adapter: Path) -> None:
        folder = hub.pretrained(model)
        self.shape, self.memory = read_shape(folder), np.zeros(0, np.float32)

        def convert() -> bytes:
            from photale.models import llama_onnx

            return llama_onnx.convert(folder, adapter, CHOICES)

        self.session = int8.session(f"writer-{hub.fingerprint(model, adapter)}", convert, cores())

    def start(self, rows: int, max_rows: int, max_tokens: int) -> None:
        shape = self.shape
        size = (2 * shape.layers, max_rows, shape.kv_heads, max_tokens + CHUNK, shape.depth)
        if len(self.memory) < math.prod(size):  # Kept, since fresh pages are slow to touch.
            self.memory = np.zeros(math.prod(size), np.float32)
        self.cache = self.memory[: math.prod(size)].reshape(size)
        self.slots = Slots(max_rows, max_tokens)
        self.binding = self.session.io_binding()
        # Past and present share their memory, so a step copies no cache.
        for number, part in enumerate(self.cache):
            self.binding.bind_input(f"past{number}", *_memory(part))
            self.binding.bind_output(f"present{number}", *_memory(part))

    def step(self, rows: Sequence[Row]) -> Choices:
        sources, targets, places = self.slots.advance(rows)
        self.cache[:, targets, :, places] = self.cache[:, sources, :, places]
        ids = np.empty((len(self.slots.wanted), CHOICES), np.int64)
        scores = np.empty(ids.shape, np.float32)
        due = self.slots.unread == CHUNK
        due[self.slots.wanted] = True
        if due.any():
            counts = self.slots.unread * due
            inputs = _inputs(self.slots, counts)  # The binding borrows their memory.
            for name, value in inputs.items():
                self.binding.bind_cpu_input(name, value)
            self.binding.bind_output("ids", *_memory(ids))
            self.binding.bind_output("scores", *_memory(scores))
            self.session.run_with_iobinding(self.binding)
            self.slots.mark_read(counts)
        return ids, scores


def _inputs(slots: Slots, counts: np.ndarray) -> dict[str, np.ndarray]:
    filled = np.arange(counts.max()) < counts[:, None]  # (slots, chunk)
    owners, offsets = filled.nonzero()
    ends = np.maximum(slots.cached + counts, 1)
    return {
        "tokens": slots.texts[owners, slots.cached[owners] + offsets],
        "to_grid": filled.cumsum().reshape(filled.shape) - 1,
        "from_grid": np.flatnonzero(filled),
        "counts": counts,
        "last": ends - 1,
        "length": ends.max(keepdims=True),
        "wanted": counts.cumsum()[slots.wanted] - 1,
    }


def _memory(array: np.ndarray) -> tuple[Any, ...]:
    return "cpu", 0, array.dtype, array.shape, array.ctypes.data
