"""One pass of a Llama-style model over some new tokens, as an int8 ONNX graph.

- The matrices see the new tokens as one list, with no padding. Attention alone sees them as a grid
  of (slots, chunk), and skips the empty cells.
- A language model's activations have a few huge channels. Rotating activations and weights alike
  spreads those out and leaves their product as it was (QuaRot; Ashkboos et al., 2024). All of the
  rotations but the one inside the MLP go into the weights, and cost nothing.
"""

from functools import reduce
from pathlib import Path

import numpy as np

from photale.models.int8_graph import CONTRIB, Graph, Weights
from photale.models.llama import Llama

HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32) / 2**0.5] * 5)
#: A normed row that is rotated at random is all but Gaussian, so one range serves every row.
DEVIATIONS = 4.5


def convert(folder: Path, adapter: Path, choices: int) -> bytes:
    """A graph that gives the `choices` likeliest tokens to follow those that are `wanted`."""
    llama, g = Llama(folder, adapter, Weights(folder / "model.safetensors").__getitem__), Graph()
    shape, embeddings = llama.shape, llama.embeddings()
    width, values = embeddings.shape[1], shape.kv_heads * shape.depth
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0].astype(np.float32)
    ones = g.constant(np.ones(width))

    def read(x: str, *weights: np.ndarray) -> list[str]:
        normed = g.SimplifiedLayerNormalization(x, ones, epsilon=shape.epsilon)
        rows = g.quantize(normed, DEVIATIONS)
        return [g.product(rows, DEVIATIONS, weight @ turn) for weight in weights]

    def write(x: str, mixed: str, weight: np.ndarray) -> str:
        return g.Add(x, g.linear(mixed, turn.T @ _mix(weight)))

    cos, sin = g.constant(np.cos(shape.angles())), g.constant(np.sin(shape.angles()))
    to_grid, from_grid = g.input("to_grid", np.int64), g.input("from_grid", np.int64)
    counts, last, length = (g.input(name, np.int32) for name in ("counts", "last", "length"))
    tokens = g.input("tokens", np.int32)
    x = g.Cast(g.Gather((embeddings @ turn).astype(np.float16), tokens), to=1)  # (tokens, width)

    for i, layer in enumerate(llama.layers()):
        (qkv,) = read(x, np.concatenate([layer.qkv[:-values], _mix(layer.qkv[-values:].T).T]))
        size: list[int | str] = ["slots", shape.kv_heads, "places", shape.depth]
        cache = [g.input(f"past{2 * i + part}", shape=size) for part in (0, 1)]
        attended, *cache = g.GroupQueryAttention(
            *(g.Gather(qkv, to_grid), "", "", *cache, last, length, cos, sin, *[""] * 7, counts),
            num_heads=shape.heads,
            kv_num_heads=shape.kv_heads,
            do_rotary=1,
            domain=CONTRIB,
            outputs=3,
        )
        for part, present in enumerate(cache):
            g.output(f"present{2 * i + part}", present)
        attended = g.Reshape(attended, [-1, shape.heads * shape.depth])
        x = write(x, g.Gather(attended, from_grid), layer.out)

        gate, up = read(x, *np.split(layer.gate_up, 2))
        hidden = g.Reshape(g.Mul(g.Mul(gate, g.Sigmoid(gate)), up), [-1, len(HADAMARD)])
        x = write(x, g.Reshape(g.MatMul(hidden, HADAMARD), [-1, layer.down.shape[1]]), layer.down)

    (logits,) = read(g.Gather(x, g.input("wanted", np.int64)), llama.head())
    scores, ids = g.TopK(g.LogSoftmax(logits), [choices], outputs=2)
    g.output("scores", scores)
    g.output("ids", ids, np.int64)
    return g.serialize()


def _mix(weight: np.ndarray) -> np.ndarray:
    """Rotate each row, a block of columns at a time."""
    return (weight.reshape(-1, len(HADAMARD)) @ HADAMARD).reshape(weight.shape)
