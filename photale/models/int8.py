"""Build int8 ONNX graphs straight from safetensors, so that a CPU run needs no torch.

- Activations are quantized row by row. ONNX Runtime's own dynamic quantization takes one scale
  for the whole batch, which makes a result depend on its neighbours.
- Weights use 7 bits. Without VNNI, x86 adds pairs of 8-bit products in 16 bits and saturates.
- A language model's activations have a few huge channels. Rotating activations and weights alike
  spreads those out and leaves their product as it was (QuaRot; Ashkboos et al., 2024).
"""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
import numpy as np
import onnxruntime
from onnx import ValueInfoProto, helper, numpy_helper
from safetensors import safe_open

from photale.models.hub import converted

Shape = list[int | str] | None

CONTRIB = "com.microsoft"
HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32) / 2**0.5] * 5)
#: Raise this when a change to a graph should replace the cached conversions.
VERSION = 1


def session(name: str, convert: Callable[[], bytes], threads: int) -> onnxruntime.InferenceSession:
    """Load the graph called `name`, converting it the first time."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    path = converted(f"{name}-v{VERSION}.onnx", convert)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Weights:
    """A checkpoint's tensors by name, read one at a time as float32."""

    def __init__(self, file: Path) -> None:
        self.file = safe_open(file, "np")

    def __getitem__(self, name: str) -> np.ndarray:
        return self.file.get_tensor(name).astype(np.float32)


class Graph:
    """`graph.Add(x, y)` appends an ONNX node and returns its output's name."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[ValueInfoProto] = []
        self.outputs: list[ValueInfoProto] = []

    def __getattr__(self, operator: str) -> Any:
        def node(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            names = [f"{operator}{len(self.nodes)}.{i}" for i in range(outputs)]
            given = [x if isinstance(x, str) else self.constant(x) for x in inputs]
            self.nodes.append(helper.make_node(operator, given, names, **attributes))
            return names[0] if outputs == 1 else names

        return node

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, name: str, dtype: type = np.float32, shape: Shape = None) -> str:
        self.inputs.append(_value(name, dtype, shape))
        return name

    def output(self, name: str, value: str, dtype: type = np.float32) -> None:
        # Renaming spares the copy that an Identity node would make.
        for node in self.nodes:
            for names in (node.input, node.output):
                names[:] = [name if each == value else each for each in names]
        self.outputs.append(_value(name, dtype))

    def linear(
        self, x: str, weight: np.ndarray, bias: np.ndarray | None = None, rotate: bool = False
    ) -> str:
        """x (rows, in) times weight (out, in), in integers."""
        if rotate:
            turned = self.MatMul(self.Reshape(x, [-1, len(HADAMARD)]), HADAMARD)
            x = self.Reshape(turned, [-1, weight.shape[1]])
            weight = (weight.reshape(-1, len(HADAMARD)) @ HADAMARD).reshape(weight.shape)
        peak = self.Max(self.ReduceMax(self.Abs(x), [-1]), 1e-12)  # (rows, 1)
        zero = np.uint8(128)
        rows = self.QuantizeLinear(self.Div(x, peak), 1 / 127, zero)
        step = np.abs(weight).max(1).clip(1e-12) / 63  # (out,)
        columns = np.rint(weight.T / step).astype(np.int8)
        product = self.MatMulIntegerToFloat(rows, columns, 1 / 127, step, zero, domain=CONTRIB)
        y = self.Mul(product, peak)
        return y if bias is None else self.Add(y, bias)

    def serialize(self) -> bytes:
        graph = helper.make_graph(self.nodes, "photale", self.inputs, self.outputs, self.constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def _value(name: str, dtype: type, shape: Shape = None) -> ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )
