"""A ResNet's last feature map, which KAGS calls C."""

import numpy as np
import torch
from PIL import Image
from transformers import ResNetModel

from photale.models import hub
from photale.models.torch_loading import load_pretrained

FILES = ("config.json", "model.safetensors")
SIDE, STRIDE = 7, 32
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ResNet:
    def __init__(self, model: str, device: str) -> None:
        self.model = load_pretrained(ResNetModel, hub.pretrained(model, FILES), device)

    @torch.inference_mode()
    def feature_map(self, image: Image.Image) -> np.ndarray:
        square = image.resize((SIDE * STRIDE, SIDE * STRIDE), Image.Resampling.BILINEAR)
        return pooled(self.model(pixels(square, self.model)).last_hidden_state)


def pixels(image: Image.Image, model: torch.nn.Module) -> torch.Tensor:
    """(1, 3, height, width), normalized as for ImageNet."""
    values = (np.asarray(image) / 255 - IMAGENET_MEAN) / IMAGENET_SPREAD
    return torch.from_numpy(values).permute(2, 0, 1)[None].to(model.device, model.dtype)


def pooled(activations: torch.Tensor) -> np.ndarray:
    """(1, channels, height, width) to (SIDE, SIDE, channels), whatever the photo's shape."""
    grid = torch.nn.functional.adaptive_avg_pool2d(activations[0].float(), SIDE)
    return grid.permute(1, 2, 0).cpu().numpy()
