"""A Llama-style checkpoint with its adapter, laid out as both the CPU and the GPU run it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from photale.errors import PhotaleError

MAX_TOKENS = 2048


@dataclass(frozen=True)
class Shape:
    layers: int
    heads: int
    kv_heads: int
    depth: int
    theta: float
    epsilon: float
    tied: bool

    def angles(self) -> np.ndarray:
        """How far RoPE turns each pair of channels at each place: (MAX_TOKENS, depth / 2)."""
        return np.outer(np.arange(MAX_TOKENS), self.theta ** -np.arange(0, 1, 2 / self.depth))


def read_shape(folder: Path) -> Shape:
    config = json.loads((folder / "config.json").read_text())
    if config.get("model_type") != "llama" or config.get("rope_scaling"):
        raise PhotaleError(f"{folder} is not a Llama-style model without RoPE scaling")
    return Shape(
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        kv_heads=config["num_key_value_heads"],
        depth=config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"],
        theta=config.get("rope_parameters", config)["rope_theta"],
        epsilon=config["rms_norm_eps"],
        tied=config["tie_word_embeddings"],
    )


def adapter_factors(adapter: Path, folder: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Two thin matrices for each weight of the model in `folder`, which gains their product."""
    stored = {name: value.astype(np.float32) for name, value in load_file(adapter).items()}
    names = {name.removesuffix(".down") for name in stored if name.endswith(".down")}
    factors = {name: (stored[f"{name}.up"], stored[f"{name}.down"]) for name in names}
    base = safe_open(folder / "model.safetensors", "np")
    shapes = {name: base.get_slice(name).get_shape() for name in base.keys()}  # noqa: SIM118
    if any(shapes.get(name) != [len(up), len(down.T)] for name, (up, down) in factors.items()):
        raise PhotaleError(
            f"the adapter {adapter.name} was not trained on this model: set generate.model too"
        )
    return factors


class Layer(NamedTuple):
    """Four matrices of (out, in). The first and third read an input that is already normed."""

    qkv: Any
    out: Any
    gate_up: Any
    down: Any


class Llama:
    """`stored` reads one of the checkpoint's tensors as float32."""

    def __init__(self, folder: Path, adapter: Path, stored: Callable[[str], np.ndarray]) -> None:
        self.shape, self.stored = read_shape(folder), stored
        self.factors = adapter_factors(adapter, folder)

    def embeddings(self) -> np.ndarray:
        return self._weight("model.embed_tokens")

    def layers(self) -> Iterator[Layer]:
        for i in range(self.shape.layers):
            layer = f"model.layers.{i}"
            qkv = [f"{layer}.self_attn.{name}_proj" for name in "qkv"]
            gate_up = [f"{layer}.mlp.{name}_proj" for name in ("gate", "up")]
            yield Layer(
                self._after_norm(f"{layer}.input_layernorm", *qkv),
                self._weight(f"{layer}.self_attn.o_proj"),
                self._after_norm(f"{layer}.post_attention_layernorm", *gate_up),
                self._weight(f"{layer}.mlp.down_proj"),
            )

    def head(self) -> np.ndarray:
        name = "model.embed_tokens" if self.shape.tied else "lm_head"
        return self._after_norm("model.norm", name)

    def _after_norm(self, norm: str, *names: str) -> np.ndarray:
        # The norm's gain goes into the weights, which keeps its outliers out of the activations.
        return np.concatenate([self._weight(name) for name in names]) * self._weight(norm)

    def _weight(self, name: str) -> np.ndarray:
        weight, factors = self.stored(f"{name}.weight"), self.factors.get(f"{name}.weight")
        return weight + np.matmul(*factors) if factors else weight
