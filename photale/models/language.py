"""The writer's language model, one token at a time: int8 on a CPU, bf16 in torch on a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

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


class LanguageModel(ABC):
    """Reads a batch of texts in lockstep."""

    #: Rows times tokens that one batch may hold.
    capacity: int

    @abstractmethod
    def start(self, rows: int, max_tokens: int) -> None:
        """Begin a batch with an empty cache."""

    @abstractmethod
    def step(self, tokens: Sequence[int], wanted: Sequence[int]) -> Choices:
        """Read one token for each row, and say what could follow in the `wanted` rows."""

    @abstractmethod
    def drop(self, row: int) -> None:
        """Forget a finished row. The last row takes its place."""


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
    capacity = 16_384

    def __init__(self, model: str, adapter: Path) -> None:
        from photale.models import int8, llama_onnx

        folder = hub.pretrained(model)
        self.shape = llama_onnx.read_shape(folder)
        self.session = int8.session(
            f"writer-{hub.fingerprint(model, adapter)}",
            lambda: llama_onnx.convert(folder, adapter_updates(adapter, folder), CHOICES),
            threads=cores(),
        )

    def start(self, rows: int, max_tokens: int) -> None:
        size = (rows, self.shape.kv_heads, max_tokens, self.shape.depth)
        names = [f"{part}{i}" for i in range(self.shape.layers) for part in ("key", "value")]
        self.cache = {name: np.zeros(size, np.float32) for name in names}
        self.place, self.binding = 0, None

    def step(self, tokens: Sequence[int], wanted: Sequence[int]) -> Choices:
        binding = self.binding = self.binding or self._bind_cache()
        binding.bind_cpu_input("tokens", np.array(tokens, np.int64))
        binding.bind_cpu_input("wanted", np.array(wanted, np.int64))
        binding.bind_cpu_input("places", np.full(len(tokens), self.place, np.int32))
        self.place += 1
        binding.bind_cpu_input("length", np.array([self.place], np.int32))
        ids = np.empty((len(wanted), CHOICES), np.int64)
        scores = np.empty(ids.shape, np.float32)
        for name, array in (("ids", ids), ("scores", scores)):
            binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        self.session.run_with_iobinding(binding)
        return ids, scores

    def drop(self, row: int) -> None:
        for name, rows in self.cache.items():
            rows[row, :, : self.place] = rows[-1, :, : self.place]
            self.cache[name] = rows[:-1]
        self.binding = None

    def _bind_cache(self) -> Any:
        """Past and present share their memory, so a step copies no cache."""
        binding = self.session.io_binding()
        for name, rows in self.cache.items():
            memory = ("cpu", 0, rows.dtype, rows.shape, rows.ctypes.data)
            binding.bind_input(f"past_{name}", *memory)
            binding.bind_output(name, *memory)
        return binding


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

    def start(self, rows: int, max_tokens: int) -> None:
        from transformers import DynamicCache

        self.cache = DynamicCache()
        # Finished rows stay in the cache: on a GPU they cost less than moving it would.
        self.size, self.rows = rows, list(range(rows))

    def step(self, tokens: Sequence[int], wanted: Sequence[int]) -> Choices:
        import torch

        batch = torch.zeros((self.size, 1), dtype=torch.long)
        batch[self.rows, 0] = torch.tensor(tokens)
        with torch.inference_mode():
            read = self.model.model(batch.to(self.model.device), cache=self.cache)
            hidden = read.last_hidden_state[[self.rows[row] for row in wanted], 0]
            scores, ids = self.model.lm_head(hidden).float().log_softmax(-1).topk(CHOICES)
        return ids.cpu().numpy(), scores.cpu().numpy()

    def drop(self, row: int) -> None:
        self.rows[row] = self.rows[-1]
        self.rows.pop()
