"""The real detectron2, with random weights that the test saves. No zoo weights are fetched."""

import numpy as np
import pytest
from photos import make_photo
from PIL import Image

from photale.configs.settings import RegionSettings
from photale.errors import PhotaleError
from photale.models.detectors import choice

pytest.importorskip("detectron2", reason="needs detectron2, which docs/regions.md installs")

FPN, C4 = (f"COCO-Detection/faster_rcnn_R_50_{kind}_1x.yaml" for kind in ("FPN", "C4"))


def save(config, path, *changes):
    """A checkpoint whose activations neither vanish nor explode, and its config."""
    import torch
    from detectron2 import model_zoo
    from detectron2.checkpoint import DetectionCheckpointer
    from detectron2.modeling import build_model

    torch.manual_seed(0)
    cfg = model_zoo.get_config(config)
    cfg.merge_from_list(["MODEL.DEVICE", "cpu", *changes])
    model = build_model(cfg)
    for name, tensor in model.state_dict().items():
        if name.endswith(("conv3.norm.weight", "stem.conv1.norm.weight")):
            tensor.mul_(0.2)
    DetectionCheckpointer(model, str(path.parent)).save(path.stem)
    return cfg


def load(**settings):
    settings = RegionSettings(**{k: str(v) for k, v in settings.items()}, size=96, resnet="none")
    return choice.load(settings, "cpu", choice.fingerprint(settings))[0]


def check_against_detectron2(detector, photo):
    """The best region is the library's own best, and each vector is what scored its region."""
    import torch

    found, predictor = detector.detect(photo, ""), detector.predictor.model.roi_heads.box_predictor
    predictor.test_score_thresh = 0
    own = detector.predictor(np.asarray(photo)[:, :, ::-1])["instances"]
    best = found.scores.argmax()
    assert found.labels[best] == detector.labels[own.pred_classes[0]]
    box = found.boxes[best].clip(0, 1) * (photo.size * 2)
    np.testing.assert_allclose(box, own.pred_boxes.tensor[0], atol=0.01)
    with torch.no_grad():
        chances = predictor.cls_score(torch.tensor(found.vectors)).softmax(-1)[:, :-1]
    np.testing.assert_allclose(chances.amax(-1), found.scores, atol=1e-5)
    assert len(set(found.scores)) > 1
    return found


def test_a_zoo_name_with_a_checkpoint(tmp_path):
    save(FPN, tmp_path / "fpn.pth")
    detector = load(detector=FPN, weights=tmp_path / "fpn.pth")
    found = check_against_detectron2(detector, Image.open(make_photo(tmp_path / "1.jpg", 1)))
    assert found.vectors.shape[1] == 1024 and detector.labels[0] == "person"


def test_an_own_config_checkpoint_and_labels(tmp_path):
    changes = ["MODEL.ROI_HEADS.NUM_CLASSES", 3, "MODEL.RPN.POST_NMS_TOPK_TEST", 12]
    config, weights, labels = (tmp_path / name for name in ("own.yaml", "own.pth", "labels.txt"))
    config.write_text(save(C4, weights, *changes).dump())
    labels.write_text("tree\nsky\nshirt\n")
    detector = load(detector=config, weights=weights, labels=labels)
    found = check_against_detectron2(detector, Image.open(make_photo(tmp_path / "1.jpg", 1)))
    assert found.vectors.shape[1] == 2048

    for settings, message in [
        ({"detector": config}, "set regions.weights"),
        ({"detector": config, "weights": weights}, "3 classes, but 80 labels"),
        ({"detector": config, "weights": labels}, "cannot load"),
        ({"detector": FPN, "weights": weights}, "does not fit"),
        ({"detector": "COCO-Detection/retinanet_R_50_FPN_1x.yaml"}, "not a Faster R-CNN"),
        ({"detector": "COCO-Detection/none.yaml"}, "not available in Model Zoo"),
    ]:
        with pytest.raises(PhotaleError, match=message):
            load(**settings)


def test_a_zoo_name_alone_means_its_trained_weights():
    from photale.models.detectors.faster_rcnn import configure

    assert "faster_rcnn_R_50_C4_1x/137257644/model_final" in configure(C4, "").MODEL.WEIGHTS
