"""The writer's language model, one token at a time: int8 on a CPU, bf16 in torch on a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from photale.errors import PhotaleError
from photale.models import hub
from photale.models.devices import cores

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


def adapter_updates(adapter: Path, folder: Path) -> dict[str, np.ndarray]:
    """What a low-rank adapter adds to each weight of the model in `folder`."""
    factors = {name: value.astype(np.float32) for name, value in load_file(adapter).items()}
    names = {name.removesuffix(".down") for name in factors if name.endswith(".down")}
    updates = {name: factors[f"{name}.up"] @ factors[f"{name}.down"] for name in names}
    base = safe_open(folder / "model.safetensors", "np")
    shapes = {name: tuple(base.get_slice(name).get_shape()) for name in base.keys()}  # noqa: SIM118
    if any(shapes.get(name) != update.shape for name, update in updates.items()):
        raise PhotaleError(f"the adapter {adapter.name} was not trained on this model")
    return updates


class OnnxModel(LanguageModel):
    capacity = 24_576

    def __init__(self, model: str, adapter: Path) -> None:
        from photale.models import int8, llama_onnx

        folder = hub.pretrained(model)
        self.shape = llama_onnx.read_shape(folder)
        self.session = int8.session(
            f"writer-{hub.fingerprint(model, adapter)}",
            lambda: llama_onnx.convert(folder, adapter_updates(adapter, folder), CHOICES),
            threads=cores(),
        )

    def start(self, rows: int, max_rows: int, max_tokens: int) -> None:
        shape = self.shape
        self.names = [f"{part}{i}" for i in range(shape.layers) for part in ("key", "value")]
        size = (len(self.names), max_rows, shape.kv_heads, max_tokens, shape.depth)
        self.cache = np.zeros(size, np.float32)
        self.lengths = np.zeros(max_rows, np.int32)
        #: Where in the cache each row is.
        self.slots = list(range(rows))

    def step(self, rows: Sequence[Row]) -> Choices:
        self._move([self.slots[row.parent] for row in rows])
        placed = list(zip(self.slots, rows, strict=True))
        tokens = np.zeros(len(rows), np.int64)
        tokens[self.slots] = [row.token or 0 for row in rows]
        places = self.lengths[: len(rows)].copy()
        # What a waiting row writes past its end is overwritten by its next token.
        self.lengths[[slot for slot, row in placed if row.token is not None]] += 1
        wanted = np.array([slot for slot, row in placed if row.wanted], np.int64)

        binding = self.session.io_binding()
        inputs = {"tokens": tokens, "wanted": wanted, "places": places}
        for name, value in (inputs | {"length": places.max(keepdims=True) + 1}).items():
            binding.bind_cpu_input(name, value)
        ids = np.empty((len(wanted), CHOICES), np.int64)
        scores = np.empty(ids.shape, np.float32)
        binding.bind_output("ids", *_memory(ids))
        binding.bind_output("scores", *_memory(scores))
        # Past and present share their memory, so a step copies no cache.
        for name, layer in zip(self.names, self.cache[:, : len(rows)], strict=True):
            binding.bind_input(f"past_{name}", *_memory(layer))
            binding.bind_output(name, *_memory(layer))
        self.session.run_with_iobinding(binding)
        return ids, scores

    def _move(self, sources: list[int]) -> None:
        """Give the rows the first slots. A row keeps its parent's if it can; others are copied."""
        free = sorted(set(range(len(sources))) - set(sources))
        self.slots = []
        for source in sources:
            slot = free.pop() if source >= len(sources) or source in self.slots else source
            if slot != source:
                length = self.lengths[slot] = self.lengths[source]
                self.cache[:, slot, :, :length] = self.cache[:, source, :, :length]
            self.slots.append(slot)


def _memory(array: np.ndarray) -> tuple[Any, ...]:
    return "cpu", 0, array.dtype, array.shape, array.ctypes.data


class TorchModel(LanguageModel):
    capacity = 262_144

    def __init__(self, model: str, adapter: Path, device: str) -> None:
        import torch
        from transformers import AutoModelForCausalLM

        from photale.models.torch_loading import load_pretrained

        folder = hub.pretrained(model)
        self.model = load_pretrained(AutoModelForCausalLM, folder, device)
        for name, update in adapter_updates(adapter, folder).items():
            self.model.get_parameter(name).data += torch.from_numpy(update).to(device)

    def start(self, rows: int, max_rows: int, max_tokens: int) -> None:
        import torch
        from transformers import DynamicCache

        self.cache = DynamicCache()
        #: Which of the cache's columns each row has read. It was waiting during the others.
        self.read = torch.zeros((rows, 0), dtype=torch.bool, device=self.model.device)

    def step(self, rows: Sequence[Row]) -> Choices:
        import torch

        columns = [(row.parent, row.token or 0, row.token is not None, row.wanted) for row in rows]
        parents, tokens, reading, wanted = torch.tensor(columns, device=self.model.device).T
        with torch.inference_mode():
            self.cache.reorder_cache(parents)
            places = self.read[parents].sum(1, keepdim=True)
            self.read = torch.cat([self.read[parents], reading[:, None].bool()], 1)
            hidden = self.model.model(
                tokens[:, None], attention_mask=self.read, position_ids=places, cache=self.cache
            ).last_hidden_state[wanted.bool(), 0]
            scores, ids = self.model.lm_head(hidden).float().log_softmax(-1).topk(CHOICES)
        return ids.cpu().numpy(), scores.cpu().numpy()
