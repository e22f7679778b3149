"""What the papers' networks share: one safetensors file holds weights, sizes and vocabulary."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from photale.atomic import replacing
from photale.errors import PhotaleError
from photale.models.devices import torch_device


class Network(nn.Module, ABC):
    def __init__(self, **arguments: Any) -> None:
        """`arguments` are the subclass's own, from which `load` builds it again."""
        super().__init__()
        self.arguments = arguments

    @abstractmethod
    def loss(self, examples: Sequence[Any]) -> Tensor:
        """The mean loss per token of a batch."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def save(self, path: Path) -> None:
        write_tensors(path, self.state_dict(), self.arguments)

    @classmethod
    def load(cls, path: Path, device: str = "cpu") -> Self:
        """Ready for inference. `device` is the setting: auto, cpu or cuda."""
        return _load(cls, path, path.stat().st_mtime_ns, torch_device(device))


@lru_cache(maxsize=4)
def _load(cls: Any, path: Path, _modified: int, device: str) -> Any:
    try:
        weights, arguments = read_tensors(path)
        network = cls(**arguments)
        network.load_state_dict(weights)
    except (SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise PhotaleError(f"{path} is not a checkpoint of this model: train it again") from error
    return network.to(device).eval()


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Any) -> None:
    # Copies, since safetensors refuses tensors that share memory, as a GRU's do on a GPU.
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    with replacing(path) as unfinished:
        unfinished.write_bytes(save(copies, {"notes": json.dumps(notes)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    with safe_open(path, "pt") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}, json.loads(file.metadata()["notes"])
