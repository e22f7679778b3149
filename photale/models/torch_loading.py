"""Load a transformers model for inference, quietly."""

from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging


def load_pretrained(architecture: Any, folder: Path, device: str, **options: Any) -> Any:
    """bf16 on a GPU. On a CPU, where few have fast bf16, float32."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    dtype = torch.float32 if device == "cpu" else torch.bfloat16
    return architecture.from_pretrained(folder, dtype=dtype, **options).to(device).eval()
