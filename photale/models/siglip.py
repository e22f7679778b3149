"""Embed photos with SigLIP: int8 in ONNX Runtime on a CPU, bf16 in torch on a GPU."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import tee
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from photale.configs.settings import ExtractSettings
from photale.errors import PhotaleError
from photale.models import hub
from photale.models.devices import cores, use_cuda

Source = TypeVar("Source")
Embeddings = list[np.ndarray | None]


class Encoder(ABC):
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text())
        if config.get("model_type") != "siglip":
            raise PhotaleError(f"{folder} is not a SigLIP model")
        self.size: int = config["vision_config"].get("image_size", 224)

    @abstractmethod
    def embed(
        self, photos: Sequence[Source], load: Callable[[Source], Image.Image | None]
    ) -> Embeddings:
        """A unit vector for each photo that loads. `load` is called from several threads."""

    def square(self, image: Image.Image) -> np.ndarray:
        """The photo squashed to SigLIP's size: (size, size, 3) bytes."""
        size = (self.size, self.size)
        return np.asarray(image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


class OnnxEncoder(Encoder):
    """Each core decodes and embeds its own photo, so that no core waits for another."""

    def __init__(self, model: str, merge: int) -> None:
        from photale.models import int8

        folder = hub.pretrained(model)
        super().__init__(folder)

        def convert() -> bytes:
            from photale.models import siglip_onnx

            return siglip_onnx.convert(folder, merge)

        self.session = int8.session(f"siglip-{hub.fingerprint(model)}-{merge}", convert, threads=1)

    def embed(
        self, photos: Sequence[Source], load: Callable[[Source], Image.Image | None]
    ) -> Embeddings:
        def embed_one(photo: Source) -> np.ndarray | None:
            if (image := load(photo)) is None:
                return None
            pixels = self.square(image).transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
            return unit(self.session.run(None, {"pixels": pixels})[0][0])

        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(embed_one, photos))


class TorchEncoder(Encoder):
    """The cores go on decoding while the GPU embeds the photos that are ready."""

    def __init__(self, model: str, device: str) -> None:
        from photale.models.siglip_torch import Tower

        folder = hub.pretrained(model)
        super().__init__(folder)
        self.tower = Tower(folder, device)

    def embed(
        self, photos: Sequence[Source], load: Callable[[Source], Image.Image | None]
    ) -> Embeddings:
        def prepare(photo: Source) -> np.ndarray | None:
            return None if (image := load(photo)) is None else self.square(image)

        with ThreadPoolExecutor(cores()) as pool:
            squares, again = tee(pool.map(prepare, photos))
            vectors = iter(self.tower.embed(each for each in squares if each is not None))
            return [None if each is None else unit(next(vectors)) for each in again]


@lru_cache(maxsize=1)
def load_encoder(settings: ExtractSettings, device: str) -> Encoder:
    if use_cuda(device):
        return TorchEncoder(settings.model, "cuda")
    return OnnxEncoder(settings.model, settings.merge)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
