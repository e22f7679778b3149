"""detectron2's Faster R-CNN. A region's vector is what its classifier reads."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2 import model_zoo
from detectron2.checkpoint import DetectionCheckpointer
from detectron2.config import get_cfg
from detectron2.engine import DefaultPredictor
from detectron2.layers import batched_nms
from PIL import Image

from photale.errors import PhotaleError
from photale.models.detectors.base import Detections

#: Each of these heads classifies all proposals in one call of `box_predictor`.
HEADS = ("Res5ROIHeads", "StandardROIHeads")


class StrictCheckpointer(DetectionCheckpointer):
    """detectron2's own only logs the weights that it leaves random."""

    def _log_incompatible_keys(self, incompatible: Any) -> None:
        if missing := incompatible.missing_keys:
            raise ValueError(f"the checkpoint does not fit it, as in {min(missing)}")


class FasterRcnn:
    def __init__(
        self, config: str, checkpoint: str, labels: list[str] | None, size: int, device: str
    ) -> None:
        """`config` is a YAML file, or its name in the model zoo."""
        try:
            cfg = configure(config, checkpoint)
            weights, cfg.MODEL.WEIGHTS = cfg.MODEL.WEIGHTS, ""
            cfg.MODEL.DEVICE, cfg.INPUT.MIN_SIZE_TEST = device, size
            self.predictor = DefaultPredictor(cfg)
            StrictCheckpointer(self.predictor.model).load(weights)
        except Exception as error:  # detectron2 raises assertions, and YAML's and pickle's errors.
            raise PhotaleError(f"detectron2 cannot load {config}: {error}") from error
        self.overlap = cfg.MODEL.ROI_HEADS.NMS_THRESH_TEST
        classes = cfg.MODEL.ROI_HEADS.NUM_CLASSES
        metadata = getattr(self.predictor, "metadata", {})  # of the config's data set, if any
        self.labels = labels or metadata.get("thing_classes", [])
        if len(self.labels) != classes:
            raise PhotaleError(
                f"{config} has {classes} classes, but {len(self.labels)} labels:"
                " set regions.labels to a file with one on each line"
            )

    @torch.inference_mode()
    def detect(self, image: Image.Image, name: str) -> Detections:
        heads = self.predictor.model.roi_heads
        seen: dict[str, Any] = {}
        # The model's own result drops the vectors, and lists a box once for each likely class.
        with (
            heads.register_forward_pre_hook(lambda _, given: seen.update(proposals=given[2])),
            heads.box_predictor.register_forward_hook(
                lambda _, given, made: seen.update(vectors=given[0], predictions=made)
            ),
        ):
            self.predictor(np.asarray(image)[:, :, ::-1])  # It takes BGR.
        (proposals,), predictions = seen["proposals"], seen["predictions"]
        (chances,) = heads.box_predictor.predict_probs(predictions, [proposals])
        (boxes,) = heads.box_predictor.predict_boxes(predictions, [proposals])
        scores, classes = chances[:, :-1].max(-1)  # The last class is the background.
        # There is a box for each class, or one for all.
        boxes = boxes.unflatten(1, (-1, 4)).expand(-1, len(self.labels), -1)
        boxes = boxes[torch.arange(len(boxes)), classes]
        kept = batched_nms(boxes, scores, classes, self.overlap)
        height, width = proposals.image_size
        return Detections(
            boxes=boxes[kept].cpu().numpy() / (width, height, width, height),
            vectors=seen["vectors"][kept].flatten(1).cpu().numpy(),
            labels=[self.labels[each] for each in classes[kept].tolist()],
            scores=scores[kept].cpu().numpy(),
        )


def configure(config: str, checkpoint: str) -> Any:
    cfg, own = get_cfg(), Path(config).is_file()
    cfg.merge_from_file(config if own else model_zoo.get_config_file(config))
    if cfg.MODEL.META_ARCHITECTURE != "GeneralizedRCNN" or cfg.MODEL.ROI_HEADS.NAME not in HEADS:
        raise ValueError("it is not a Faster R-CNN")
    if own and not checkpoint:  # A config's own weights are mostly the backbone's alone.
        raise ValueError("set regions.weights to its trained weights")
    cfg.MODEL.WEIGHTS = checkpoint or model_zoo.get_checkpoint_url(config)
    return cfg
