"""Build int8 ONNX graphs straight from safetensors, so that a CPU run needs no torch.

- Activations are quantized row by row. ONNX Runtime's own dynamic quantization takes one scale
  for the whole batch, which makes a result depend on its neighbours.
- Weights use 7 bits. Without VNNI, x86 adds pairs of 8-bit products in 16 bits and saturates.
"""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16.
import numpy as np
from onnx import GraphProto, ModelProto, ValueInfoProto, helper, numpy_helper
from safetensors import safe_open

Shape = list[int | str] | None

CONTRIB = "com.microsoft"
ZERO = np.uint8(128)


class Weights:
    """A checkpoint's tensors by name, read one at a time as float32."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def __getitem__(self, name: str) -> np.ndarray:
        with safe_open(self.file, "np") as file:  # Kept open, all of it would stay in memory.
            return file.get_tensor(name).astype(np.float32)


class Graph:
    """`graph.Add(x, y)` appends an ONNX node and returns its output's name."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        #: Each is a serialized model with one tensor. Protobuf reads joined messages as one, and
        #: building the whole would copy every weight three times.
        self.constants: list[bytes] = []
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
        tensor = numpy_helper.from_array(array, f"constant{len(self.constants)}")
        part = ModelProto(graph=GraphProto(initializer=[tensor]))
        self.constants.append(part.SerializeToString())
        return tensor.name

    def input(self, name: str, dtype: type = np.float32, shape: Shape = None) -> str:
        self.inputs.append(_value(name, dtype, shape))
        return name

    def output(self, name: str, value: str, dtype: type = np.float32) -> None:
        # Renaming spares the copy that an Identity node would make.
        for node in self.nodes:
            for names in (node.input, node.output):
                names[:] = [name if each == value else each for each in names]
        self.outputs.append(_value(name, dtype))

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray | None = None) -> str:
        """x (rows, in) times weight (out, in), in integers."""
        # A row of zeros is divided by zero, but whatever bytes come of it are multiplied by it.
        peak = self.ReduceMax(self.Abs(x), [-1])  # (rows, 1)
        y = self.Mul(self.product(self.quantize(self.Div(x, peak), 1), 1, weight), peak)
        return y if bias is None else self.Add(y, bias)

    def quantize(self, x: str, limit: float) -> str:
        """Bytes for the values from -`limit` to `limit`."""
        return self.QuantizeLinear(x, limit / 127, ZERO)

    def product(self, rows: str, limit: float, weight: np.ndarray) -> str:
        """What `quantize` gave for this `limit`, times weight (out, in)."""
        step = np.abs(weight).max(1).clip(1e-12) / 63  # (out,)
        columns = np.rint(weight.T / step).astype(np.int8)
        return self.MatMulIntegerToFloat(rows, columns, limit / 127, step, ZERO, domain=CONTRIB)

    def serialize(self) -> bytes:
        graph = helper.make_graph(self.nodes, "photale", self.inputs, self.outputs)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return b"".join([model.SerializeToString(), *self.constants])


def _value(name: str, dtype: type, shape: Shape = None) -> ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )
