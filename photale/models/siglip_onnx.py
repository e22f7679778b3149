"""SigLIP's image tower as an int8 ONNX graph for one photo.

The later layers may merge its most alike patches (ToMe; Bolya et al., 2023). Sky and grass then
cost a few tokens instead of a hundred, and attention weighs a token by the patches it stands for.
"""

import json
from pathlib import Path

import numpy as np

from photale.models.int8_graph import Graph, Weights


def convert(folder: Path, merge: int) -> bytes:
    """A graph from `pixels` (1, 3, size, size) to `embedding` (1, width)."""
    config = json.loads((folder / "config.json").read_text())["vision_config"]
    tower = Tower(Weights(folder / "model.safetensors"), config.get("num_attention_heads", 12))
    return tower.build(config.get("num_hidden_layers", 12), merge)


class Tower:
    prefix = "vision_model"

    def __init__(self, weights: Weights, heads: int) -> None:
        self.weights, self.heads, self.g = weights, heads, Graph()
        self.tokens, self.width = self.get("embeddings.position_embedding.weight").shape

    def build(self, layers: int, merge: int) -> bytes:
        g = self.g
        kernel, bias = self.pair("embeddings.patch_embedding")
        patches = g.Conv(g.input("pixels"), kernel, bias, strides=kernel.shape[2:])
        x = g.Transpose(g.Reshape(patches, [self.width, -1]))  # (tokens, width)
        x = g.Add(x, self.get("embeddings.position_embedding.weight"))
        sizes = g.constant(np.ones((self.tokens, 1)))

        for i in range(layers):
            layer = f"encoder.layers.{i}"
            q, k, v = self.project(x, layer)
            attended = self.attend(q, k, v, sizes)
            x = g.Add(x, g.linear(attended, *self.pair(f"{layer}.self_attn.out_proj")))
            if merge and i >= layers // 3:  # Early keys say too little about what is alike.
                x, sizes = self.merge(x, sizes, k, min(merge, self.tokens // 3))
            x = g.Add(x, self.mlp(self.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp"))

        # The pooling head: one learned query attends to every token.
        x = self.norm(x, "post_layernorm")
        wq, wk, wv = np.split(self.get("head.attention.in_proj_weight"), 3)
        bq, bk, bv = np.split(self.get("head.attention.in_proj_bias"), 3)
        q = g.constant(self.get("head.probe")[0] @ wq.T + bq)
        pooled = self.attend(q, g.linear(x, wk, bk), g.linear(x, wv, bv), sizes)
        pooled = g.linear(pooled, *self.pair("head.attention.out_proj"))
        g.output(
            "embedding", g.Add(pooled, self.mlp(self.norm(pooled, "head.layernorm"), "head.mlp"))
        )
        return g.serialize()

    def project(self, x: str, layer: str) -> list[str]:
        """A layer's queries, keys and values."""
        weights, biases = zip(
            *(self.pair(f"{layer}.self_attn.{n}_proj") for n in "qkv"), strict=True
        )
        normed = self.norm(x, f"{layer}.layer_norm1")
        qkv = self.g.linear(normed, np.concatenate(weights), np.concatenate(biases))
        return self.g.Split(qkv, axis=1, num_outputs=3, outputs=3)

    def attend(self, q: str, k: str, v: str, sizes: str) -> str:
        g, depth = self.g, self.width // self.heads

        def by_head(x: str, order: list[int]) -> str:
            return g.Transpose(g.Reshape(x, [-1, self.heads, depth]), perm=order)

        scores = g.MatMul(by_head(g.Mul(q, depth**-0.5), [1, 0, 2]), by_head(k, [1, 2, 0]))
        shares = g.Softmax(g.Add(scores, g.Transpose(g.Log(sizes))))  # (heads, queries, tokens)
        mixed = g.Transpose(g.MatMul(shares, by_head(v, [1, 0, 2])), perm=[1, 0, 2])
        return g.Reshape(mixed, [-1, self.width])

    def merge(self, x: str, sizes: str, keys: str, count: int) -> tuple[str, str]:
        """Fold the `count` even tokens that best match an odd token into that token."""
        g = self.g
        even, odd = np.arange(0, self.tokens, 2), np.arange(1, self.tokens, 2)
        unit = g.Div(keys, g.ReduceL2(keys, [1]))
        alike = g.Gemm(g.Gather(unit, even), g.Gather(unit, odd), transB=1)  # (even, odd)
        _, order = g.TopK(g.ReduceMax(alike, [1], keepdims=0), [len(even)], outputs=2)
        folded, kept = g.Split(order, [count, len(even) - count], outputs=2)
        targets = g.Gather(g.ArgMax(alike, axis=1), folded)  # (count, 1)

        def fold(values: str) -> str:
            evens, odds = g.Gather(values, even), g.Gather(values, odd)
            odds = g.ScatterND(odds, targets, g.Gather(evens, folded), reduction="add")
            return g.Concat(g.Gather(evens, kept), odds, axis=0)

        self.tokens -= count
        merged = fold(sizes)
        return g.Div(fold(g.Mul(x, sizes)), merged), merged

    def mlp(self, x: str, name: str) -> str:
        hidden = self.g.Gelu(self.g.linear(x, *self.pair(f"{name}.fc1")), approximate="tanh")
        return self.g.linear(hidden, *self.pair(f"{name}.fc2"))

    def norm(self, x: str, name: str) -> str:
        return self.g.LayerNormalization(x, *self.pair(name), epsilon=1e-6)

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.get(f"{name}.weight"), self.get(f"{name}.bias")

    def get(self, name: str) -> np.ndarray:
        return self.weights[f"{self.prefix}.{name}"]
