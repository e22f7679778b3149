"""Choose between the CPU and a GPU."""

import ctypes
import os
import sys
from functools import cache
from importlib.util import find_spec

from photale.errors import PhotaleError, without_extra


@cache
def use_cuda(device: str) -> bool:
    """`device` is the setting: auto, cpu or cuda."""
    if device == "cpu":
        return False
    if not _has_gpu():
        problem = "no CUDA GPU was found"
    elif not (find_spec("torch") and find_spec("transformers")):
        problem = without_extra("gpu", "the GPU")
    elif _torch_can_use_it():
        return True
    else:
        problem = "the installed torch cannot use the GPU"
    if device == "cuda":
        raise PhotaleError(f"device is cuda, but {problem}")
    if _has_gpu():
        print(f"using the CPU: {problem}", file=sys.stderr)
    return False


def torch_device(device: str) -> str:
    return "cuda" if use_cuda(device) else "cpu"


def _torch_can_use_it() -> bool:
    """`torch.cuda.is_available` is also true of a GPU that is too old for torch's kernels."""
    import torch

    try:
        square = torch.ones(8, 8, dtype=torch.bfloat16, device="cuda")
        return bool((square @ square).all())
    except (AssertionError, RuntimeError):  # A torch built without CUDA asserts.
        return False


def _has_gpu() -> bool:
    # Asking the driver spares machines without a GPU the seconds that importing torch takes.
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
