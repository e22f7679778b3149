"""DETR (Carion et al., 2020). A region is an object query, and its vector the decoder's output."""

import json
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from transformers import DetrConfig, DetrForObjectDetection

from photale.errors import PhotaleError
from photale.models import hub
from photale.models.detectors.base import Detections
from photale.models.detectors.resnet import FILES, pixels, pooled
from photale.models.torch_loading import load_pretrained

#: DETR was trained on photos of at most 800 by 1333.
LONGEST = 1333 / 800

# The published checkpoints are laid out for timm, which needs torchvision. transformers has the
# same ResNet under other names.
_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
_TIMM_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    r"downsample\.0\.": "shortcut.convolution.",
    r"downsample\.1\.": "shortcut.normalization.",
    **{rf"model\.layer{n + 1}\.": f"model.encoder.stages.{n}.layers." for n in range(4)},
    **{rf"\.conv{n + 1}\.": f".layer.{n}.convolution." for n in range(3)},
    **{rf"\.bn{n + 1}\.": f".layer.{n}.normalization." for n in range(3)},
}


class Detr:
    def __init__(self, model: str, size: int, device: str) -> None:
        folder, self.size = hub.pretrained(model, FILES), size
        self.model = load_pretrained(DetrForObjectDetection, folder, device, **_layout(folder))

    @torch.inference_mode()
    def detect(self, image: Image.Image, name: str) -> Detections:
        image = ImageOps.cover(image, (self.size, self.size), Image.Resampling.BILINEAR)
        image.thumbnail((self.size * LONGEST, self.size * LONGEST))
        maps: list[torch.Tensor] = []
        # The projection's input is the ResNet's last map.
        with self.model.model.input_projection.register_forward_pre_hook(
            lambda _, inputs: maps.append(inputs[0])
        ):
            found = self.model(pixels(image, self.model))
        # The last class is "no object".
        scores, classes = found.logits[0].float().softmax(-1)[:, :-1].max(-1)
        centres, sizes = found.pred_boxes[0].float().chunk(2, -1)
        return Detections(
            boxes=torch.cat([centres - sizes / 2, centres + sizes / 2], -1).cpu().numpy(),
            vectors=found.last_hidden_state[0].float().cpu().numpy(),
            labels=[self.model.config.id2label[each] for each in classes.tolist()],
            scores=scores.cpu().numpy(),
            feature_map=pooled(maps[0]),
        )


def _layout(folder: Path) -> dict[str, Any]:
    """What `from_pretrained` needs to read the checkpoint without timm."""
    config = json.loads((folder / "config.json").read_text())
    if config.get("model_type") != "detr":
        raise PhotaleError(f"{folder} is not a DETR model")
    if (config.get("backbone_config") or {}).get("model_type") == "resnet":
        return {}
    depths = _DEPTHS.get(config.pop("backbone", None))
    if not depths or config.get("dilation"):
        raise PhotaleError(f"{folder}: DETR's backbone must be an undilated ResNet-50 or -101")
    resnet = {"model_type": "resnet", "depths": depths, "out_features": ["stage4"]}
    return {
        "config": DetrConfig(**config | {"backbone_config": resnet}),
        "key_mapping": _TIMM_NAMES,
    }
