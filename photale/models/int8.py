"""Load an int8 graph into ONNX Runtime."""

import os
from collections.abc import Callable

import onnxruntime

from photale.models.hub import converted

#: Raise this when a change to a graph should replace the cached conversions.
VERSION = 2


def session(name: str, convert: Callable[[], bytes], threads: int) -> onnxruntime.InferenceSession:
    """Load the graph called `name`, converting it the first time."""
    onnxruntime.disable_telemetry_events()
    # Flash attention picks its kernel by the shape of the batch, and each rounds in its own way.
    os.environ["ORT_GQA_DISABLE_FLASH_ATTENTION"] = "1"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that waits any longer for work only holds up the others, if the cores are shared.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
    options.log_severity_level = 3
    path = converted(f"{name}-v{VERSION}.onnx", convert)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
