"""Tell from the settings which detector is meant. Only loading one imports torch."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from photale.configs.settings import RegionSettings
from photale.errors import PhotaleError, without_extra
from photale.models import hub
from photale.models.detectors import tsv
from photale.models.detectors.base import Detector

if TYPE_CHECKING:
    from photale.models.detectors.resnet import ResNet

#: For the feature map, beside a detector that has none of its own.
RESNET = "microsoft/resnet-50"


def kind_of(settings: RegionSettings) -> str:
    suffix = Path(settings.detector).suffix.lower()
    return {".tsv": "tsv", ".yaml": "detectron2", ".yml": "detectron2"}.get(suffix, "detr")


def fingerprint(settings: RegionSettings) -> str:
    """Also refuse settings that could not be run."""
    kind = kind_of(settings)
    for file in (settings.weights, settings.labels, settings.detector if kind == "tsv" else ""):
        if file and not Path(file).is_file():
            raise PhotaleError(f"no such file: {file}")
    if kind == "detectron2" and not find_spec("detectron2"):
        raise PhotaleError(f"{settings.detector} needs detectron2: docs/regions.md installs it")
    if (kind == "detr" or _resnet(settings)) and not find_spec("transformers"):
        raise PhotaleError(without_extra("gpu", "finding regions"))
    detector = tsv.identify(Path(settings.detector)) if kind == "tsv" else settings.detector
    models = [detector, settings.weights, settings.labels, _resnet(settings)]
    return hub.fingerprint(*filter(None, models))


@lru_cache(maxsize=1)
def load(
    settings: RegionSettings, device: str, _fingerprint: str
) -> "tuple[Detector, ResNet | None]":
    """The detector, and the ResNet that makes the feature map if that is another model."""
    if not (name := _resnet(settings)):
        return _detector(settings, device), None
    from photale.models.detectors.resnet import ResNet

    return _detector(settings, device), ResNet(name, device)


def _detector(settings: RegionSettings, device: str) -> Detector:
    labels = _read_labels(Path(settings.labels)) if settings.labels else None
    if kind_of(settings) == "tsv":
        return tsv.TsvFeatures(Path(settings.detector), labels)
    if kind_of(settings) == "detectron2":
        from photale.models.detectors.faster_rcnn import FasterRcnn

        return FasterRcnn(settings.detector, settings.weights, labels, settings.size, device)
    from photale.models.detectors.detr import Detr

    return Detr(settings.detector, settings.size, device)


def _resnet(settings: RegionSettings) -> str:
    automatic = "" if kind_of(settings) == "detr" else RESNET
    return {"auto": automatic, "none": ""}.get(settings.resnet, settings.resnet)


def _read_labels(path: Path) -> list[str]:
    """One class a line. Visual Genome's objects_vocab.txt adds synonyms after a comma."""
    lines = path.read_text("utf-8-sig", errors="replace").strip().splitlines()
    return [line.partition(",")[0].strip() for line in lines]
