"""The writer's language model on a GPU: bf16, a static cache, and a CUDA graph for each step.

A step of a small model is a thousand tiny kernels, and launching them one by one takes longer than
running them. A graph launches them all at once, but only on the same shapes at the same addresses.
So every slot of the cache takes every step, in use or not, and the host sends two numbers a slot.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn.functional import linear, rms_norm, scaled_dot_product_attention, silu

from photale.errors import PhotaleError
from photale.models.language import CHOICES, Arrays, BatchTooLargeError, Choices, LanguageModel, Row
from photale.models.llama import Layer, Llama
from photale.models.slots import Slots

#: Attention reads a multiple of this many places, so that a few graphs serve a whole batch.
SPAN = 64


class TorchModel(LanguageModel):
    capacity = 131_072

    def __init__(
        self, folder: Path, adapter: Path, device: str, dtype: torch.dtype = torch.bfloat16
    ) -> None:
        file = safe_open(folder / "model.safetensors", "pt")
        llama = Llama(folder, adapter, lambda name: file.get_tensor(name).float().numpy())
        self.shape, self.device, self.dtype = llama.shape, torch.device(device), dtype
        self.arrays = Arrays(torch, device)

        def placed(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device, dtype)

        self.embeddings, self.head = placed(llama.embeddings()), placed(llama.head())
        self.layers = [Layer(*map(placed, layer)) for layer in llama.layers()]
        angles = torch.from_numpy(self.shape.angles())
        self.cos = torch.cat([angles.cos(), angles.cos()], 1).to(device, torch.float32)
        self.sin = torch.cat([-angles.sin(), angles.sin()], 1).to(device, torch.float32)
        self._allocate(0, 0)

    def start(self, rows: int, max_rows: int, max_tokens: int) -> None:
        self.slots, self.size = Slots(max_rows, max_tokens), max_rows * max_tokens
        # A slot that is not reading still writes, just past its end.
        places = _whole_spans(max_tokens + 1)
        _, had_rows, _, had_places, _ = self.cache.shape
        if not (max_rows <= had_rows < 2 * max_rows and places <= had_places):
            self._allocate(0, 0)  # The old cache and the new need not fit together.
            self._allocate(max_rows, places)

    def step(self, rows: Sequence[Row]) -> Choices:
        slots = self.slots
        copies, count = np.stack(slots.advance(rows)), len(slots.texts)
        inputs = np.zeros(self.inputs.shape, np.int64)
        inputs[:, :count] = slots.texts[np.arange(count), slots.cached], slots.cached
        span = _whole_spans(int(slots.cached.max()) + 1)
        sources, targets, places = self.arrays.put(copies)
        self.cache[:, targets, :, places] = self.cache[:, sources, :, places]
        self.inputs.copy_(torch.from_numpy(inputs))
        wanted = self.arrays.put(np.array(slots.wanted, np.int64))
        if span not in self.steps:
            self.steps[span] = self.record(partial(self._forward, span))
        self.steps[span]()
        slots.mark_read(slots.unread)
        return self.ids[wanted], self.scores[wanted]

    def _forward(self, span: int) -> None:
        """From `inputs` to `ids` and `scores`, with no word to or from the host."""
        (tokens, places), shape, rows = self.inputs, self.shape, len(self.ids)
        cos, sin = self.cos[places][:, None], self.sin[places][:, None]  # (rows, 1, depth)
        ahead = torch.arange(span, device=self.device) > places.view(rows, 1, 1, 1)
        mask = torch.zeros_like(ahead, dtype=self.dtype).masked_fill_(ahead, -torch.inf)
        newest = places.view(rows, 1, 1, 1).expand(rows, 2 * shape.kv_heads, 1, shape.depth)

        def normed(x: Tensor) -> Tensor:
            return rms_norm(x, x.shape[1:], eps=shape.epsilon).to(self.dtype)

        x = self.embeddings[tokens].float()  # (rows, width). Its sums stay in float32.
        for layer, cache in zip(self.layers, self.cache, strict=True):
            qkv = linear(normed(x), layer.qkv).view(rows, -1, shape.depth)
            qk = qkv[:, : shape.heads + shape.kv_heads]
            qk.copy_(torch.addcmul(qk * cos, qk.roll(shape.depth // 2, -1), sin))
            cache.scatter_(2, newest, qkv[:, shape.heads :, None])
            keys, values = cache[:, :, :span].chunk(2, 1)  # (rows, kv_heads, span, depth)
            # The heads that share a key stand where a text's queries would, so no key is repeated.
            queries = qkv[:, : shape.heads].unflatten(1, (shape.kv_heads, -1)).contiguous()
            attended = scaled_dot_product_attention(queries, keys, values, mask)
            x += linear(attended.reshape(rows, -1), layer.out)
            gate, up = linear(normed(x), layer.gate_up).chunk(2, 1)
            x += linear(silu(gate) * up, layer.down)
        scores, ids = linear(normed(x), self.head).float().log_softmax(1).topk(CHOICES)
        self.scores.copy_(scores)
        self.ids.copy_(ids)

    def record(self, forward: Callable[[], None]) -> Callable[[], None]:
        """A way to repeat `forward`. Running it twice on the same inputs does no harm."""
        if self.device.type != "cuda":
            return forward
        graph = torch.cuda.CUDAGraph()
        recording = torch.cuda.graph(graph, capture_error_mode="thread_local")
        torch.cuda.synchronize()
        with torch.cuda.stream(recording.capture_stream):
            forward()  # cuBLAS sets itself up on a stream's first use, which cannot be recorded.
        with recording:
            forward()
        return graph.replay

    def _allocate(self, rows: int, places: int) -> None:
        """All that a graph reads or writes. The graphs go, since they hold the old addresses."""
        self.steps: dict[int, Callable[[], None]] = {}
        zeros, shape = partial(torch.zeros, device=self.device), self.shape
        size = (shape.layers, rows, 2 * shape.kv_heads, places, shape.depth)
        self.cache = zeros(size, dtype=self.dtype)  # Keys, then values.
        self.inputs = zeros((2, rows), dtype=torch.int64)  # Tokens and places.
        self.ids = zeros((rows, CHOICES), dtype=torch.int64)
        self.scores = zeros((rows, CHOICES), dtype=torch.float32)

    @contextmanager
    def halving(self) -> Iterator[None]:
        try:
            yield
        except torch.OutOfMemoryError as error:
            self._allocate(0, 0)
            if self.size > self.capacity:  # The batch could be made no smaller.
                raise PhotaleError("the GPU is out of memory: try --set device=cpu") from error
            self.capacity = self.size // 2
            raise BatchTooLargeError from error


def _whole_spans(places: int) -> int:
    return -(-places // SPAN) * SPAN
