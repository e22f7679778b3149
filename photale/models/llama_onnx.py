"""One decoding step of a Llama-style model, as an int8 ONNX graph.

A step reads one token for each row. Every row of a batch is at the same place in its text, so
nothing is padded, and a row's arithmetic is the same whatever stands beside it.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photale.errors import PhotaleError
from photale.models.int8 import CONTRIB, Graph, Weights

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


def convert(folder: Path, updates: Mapping[str, np.ndarray], choices: int) -> bytes:
    """A graph that gives the `choices` likeliest next tokens of the rows that are `wanted`.

    `updates` are added to the weights of the same name.
    """
    shape, stored, g = read_shape(folder), Weights(folder / "model.safetensors"), Graph()

    def weight(name: str) -> np.ndarray:
        return stored[name] + updates.get(name, 0)

    def normed_linear(x: str, norm: str, *names: str) -> str:
        # The norm's gain goes into the weights, which keeps its outliers out of the activations.
        gain = weight(norm)
        x = g.SimplifiedLayerNormalization(x, np.ones_like(gain), epsilon=shape.epsilon)
        return g.linear(x, np.concatenate([weight(name) for name in names]) * gain, rotate=True)

    rates = shape.theta ** -np.arange(0, 1, 2 / shape.depth)
    angles = np.outer(np.arange(MAX_TOKENS), rates)
    cos, sin = g.constant(np.cos(angles)), g.constant(np.sin(angles))
    places, length = g.input("places", np.int32), g.input("length", np.int32)
    embeddings = weight("model.embed_tokens.weight").astype(np.float16)
    x = g.Cast(g.Gather(embeddings, g.input("tokens", np.int64)), to=1)  # (rows, width)

    for i in range(shape.layers):
        layer = f"model.layers.{i}"
        projections = [f"{layer}.self_attn.{name}_proj.weight" for name in "qkv"]
        qkv = g.Unsqueeze(normed_linear(x, f"{layer}.input_layernorm.weight", *projections), [1])
        size: list[int | str] = ["rows", shape.kv_heads, "tokens", shape.depth]
        cache = [g.input(f"past_{part}{i}", shape=size) for part in ("key", "value")]
        attended, key, value = g.GroupQueryAttention(
            *(qkv, "", "", *cache, places, length, cos, sin),
            num_heads=shape.heads,
            kv_num_heads=shape.kv_heads,
            do_rotary=1,
            domain=CONTRIB,
            outputs=3,
        )
        g.output(f"key{i}", key)
        g.output(f"value{i}", value)
        attended = g.Squeeze(attended, [1])
        x = g.Add(x, g.linear(attended, weight(f"{layer}.self_attn.o_proj.weight"), rotate=True))

        projections = [f"{layer}.mlp.{name}_proj.weight" for name in ("gate", "up")]
        both = normed_linear(x, f"{layer}.post_attention_layernorm.weight", *projections)
        gate, up = g.Split(both, axis=1, num_outputs=2, outputs=2)
        hidden = g.Mul(g.Mul(gate, g.Sigmoid(gate)), up)
        x = g.Add(x, g.linear(hidden, weight(f"{layer}.mlp.down_proj.weight"), rotate=True))

    head = "model.embed_tokens.weight" if shape.tied else "lm_head.weight"
    logits = normed_linear(g.Gather(x, g.input("wanted", np.int64)), "model.norm.weight", head)
    scores, ids = g.TopK(g.LogSoftmax(logits), [choices], outputs=2)
    g.output("scores", scores)
    g.output("ids", ids, np.int64)
    return g.serialize()
