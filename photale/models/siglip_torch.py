"""SigLIP's image tower on a GPU, in bf16 and in batches, with no patches merged.

A batch keeps the GPU busy for longer than its kernels take to launch, so it needs no CUDA graph.
"""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from transformers import SiglipVisionModel

from photale.errors import PhotaleError
from photale.models.torch_loading import load_pretrained


class Tower:
    #: Half of a stage's batch, so that one half is embedded while the other is decoded.
    batch_size = 64

    def __init__(self, folder: Path, device: str) -> None:
        self.model = load_pretrained(SiglipVisionModel, folder, device)

    def embed(self, squares: Iterable[np.ndarray]) -> list[np.ndarray]:
        """`squares` are (size, size, 3) bytes. A batch starts as soon as its own are there."""
        squares = iter(squares)
        waiting: list[np.ndarray] = []
        vectors = []
        while waiting := waiting or list(islice(squares, self.batch_size)):
            batch = waiting[: self.batch_size]
            try:
                vectors.append(self._forward(np.stack(batch)))
                waiting = waiting[len(batch) :]
            except torch.OutOfMemoryError as error:
                if len(batch) == 1:
                    raise PhotaleError("the GPU is out of memory: try --set device=cpu") from error
                self.batch_size = len(batch) // 2
        # The host first waits for results here.
        return [vector for batch in vectors for vector in batch.cpu().numpy()]

    @torch.inference_mode()
    def _forward(self, squares: np.ndarray) -> torch.Tensor:
        pixels = torch.from_numpy(squares).to(self.model.device).permute(0, 3, 1, 2) / 127.5 - 1
        return self.model(pixels.to(self.model.dtype)).pooler_output.float()
