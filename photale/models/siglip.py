"""Embed photos with SigLIP: int8 in ONNX Runtime on a CPU, bf16 in torch on a GPU."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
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

    def pixels(self, image: Image.Image) -> np.ndarray:
        """SigLIP's input: squashed to a square, (3, size, size), from -1 to 1."""
        square = image.resize((self.size, self.size), Image.Resampling.BICUBIC, reducing_gap=3)
        return np.asarray(square, np.float32).transpose(2, 0, 1) / 127.5 - 1


class OnnxEncoder(Encoder):
    """Each core decodes and embeds its own photo, so that no core waits for another."""

    def __init__(self, model: str, merge: int) -> None:
        from photale.models import int8, siglip_onnx

        folder = hub.pretrained(model)
        super().__init__(folder)
        name = f"siglip-{hub.fingerprint(model)}-{merge}"
        self.session = int8.session(name, lambda: siglip_onnx.convert(folder, merge), threads=1)

    def embed(
        self, photos: Sequence[Source], load: Callable[[Source], Image.Image | None]
    ) -> Embeddings:
        def embed_one(photo: Source) -> np.ndarray | None:
            if (image := load(photo)) is None:
                return None
            return unit(self.session.run(None, {"pixels": self.pixels(image)[None]})[0][0])

        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(embed_one, photos))


class TorchEncoder(Encoder):
    def __init__(self, model: str, device: str) -> None:
        from transformers import SiglipVisionModel

        from photale.models.torch_loading import load_pretrained

        folder = hub.pretrained(model)
        super().__init__(folder)
        self.model = load_pretrained(SiglipVisionModel, folder, device)

    def embed(
        self, photos: Sequence[Source], load: Callable[[Source], Image.Image | None]
    ) -> Embeddings:
        import torch

        def prepare(photo: Source) -> np.ndarray | None:
            return None if (image := load(photo)) is None else self.pixels(image)

        with ThreadPoolExecutor(cores()) as pool:
            pixels = list(pool.map(prepare, photos))
        loaded = [each for each in pixels if each is not None]
        if not loaded:
            return pixels
        with torch.inference_mode():
            batch = torch.from_numpy(np.stack(loaded)).to(self.model.device, self.model.dtype)
            vectors = iter(unit(self.model(batch).pooler_output.float().cpu().numpy()))
        return [None if each is None else next(vectors) for each in pixels]


@lru_cache(maxsize=1)
def load_encoder(settings: ExtractSettings, device: str) -> Encoder:
    if use_cuda(device):
        return TorchEncoder(settings.model, "cuda")
    return OnnxEncoder(settings.model, settings.merge)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
