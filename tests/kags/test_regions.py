import base64

import numpy as np
import pytest
from photos import make_album, make_photo
from PIL import Image
from stages import run_stages
from tiny_detectors import LABELS
from told import rows

from photale.errors import PhotaleError
from photale.storage.store import Store
from photale.tasks.regions import read_maps, read_regions

EARLY = ["scan", "extract"]


def extract(photos, profile, **settings):
    settings = {"extract.method": "regions"} | {f"regions.{k}": v for k, v in settings.items()}
    return run_stages(photos, profile=profile, stages=EARLY, settings=settings)


def ids():
    return [id for (id,) in rows("SELECT photo_id FROM photos ORDER BY path")]


def test_detr_regions_and_maps_come_back_from_the_store_as_found(tiny, detectors, tmp_path):
    from photale.models.detectors.detr import Detr

    album = make_album(tmp_path / "walk", [1, 2])
    (album / "3.jpg").write_bytes((album / "1.jpg").read_bytes()[:700])
    assert extract(album, tiny, detector=str(detectors / "detr"), size=240)["extract"] == 3
    assert extract(album, tiny)["extract"] == 0
    assert rows("SELECT count(*) FROM failures") == [(1,)]

    found = Detr(str(detectors / "detr"), 240, "cpu").detect(Image.open(album / "2.jpg"), "2")
    best = np.argsort(-found.scores, kind="stable")[:36]
    first, second, _ = ids()
    with Store().connect("tiny") as db:
        regions, maps = read_regions(db, [second, first, second], 38), read_maps(db, [second])
    np.testing.assert_allclose(regions.vectors[2, :36], found.vectors[best], atol=0.01)
    np.testing.assert_allclose(maps[0], found.feature_map.reshape(49, 24), rtol=1e-3, atol=1e-6)
    assert regions.mask.sum(1).tolist() == [36] * 3
    stored = rows("SELECT label, box FROM regions WHERE photo_id = ? ORDER BY number", second)
    assert [label for label, _ in stored] == [found.labels[index] for index in best]
    assert all(label in LABELS and 0 <= box[0] <= box[2] <= 1 for label, box in stored)


def test_the_published_detr_finds_a_cat_where_it_is():
    from skimage.data import chelsea

    from photale.models.detectors.detr import Detr

    photo = Image.new("RGB", (900, 400), "white")
    photo.paste(Image.fromarray(chelsea()), (440, 50))
    found = Detr("facebook/detr-resnet-50", 224, "cpu").detect(photo, "")
    best = found.scores.argmax()
    assert found.labels[best] == "cat" and found.feature_map.shape == (7, 7, 2048)
    np.testing.assert_allclose(found.boxes[best], [0.49, 0.125, 0.99, 0.875], atol=0.08)


def line(*fields):
    return "\t".join(
        base64.b64encode(each).decode() if isinstance(each, np.ndarray) else str(each)
        for each in fields
    )


BOXES = np.array([[0, 0, 320, 120], [64, 24, 640, 240]], np.float32)
VECTORS = np.arange(12, dtype=np.float32).reshape(2, 6)


def test_bottom_up_features_are_imported_by_the_photos_names(tiny, detectors, tmp_path):
    for seed, name in enumerate(["COCO_val2014_000000000042", "damaged", "unlisted"]):
        make_photo(tmp_path / "walk" / f"{name}.jpg", seed)
    lines = [line("damaged", 640, 240, 3, BOXES, VECTORS), line(42, 640, 240, 2, BOXES, VECTORS)]
    (tmp_path / "features.tsv").write_text("\r\n".join(lines))
    tsv, resnet = str(tmp_path / "features.tsv"), str(detectors / "resnet")
    extract(tmp_path / "walk", tiny, detector=tsv, resnet=resnet)

    assert rows("SELECT label, score, box FROM regions WHERE number = 0") == [
        (None, None, [0, 0, 0.5, 0.5])
    ]
    with Store().connect("tiny") as db:
        assert (read_regions(db, ids()[:1], 2).vectors[0] == VECTORS).all()
        assert read_maps(db, ids()[:1]).shape == (1, 49, 24)
    assert rows("SELECT cause FROM failures ORDER BY path") == [
        ("its line in features.tsv is damaged",),
        ("features.tsv has no line for unlisted",),
    ]
    assert rows("SELECT count(*) FROM features") == [(1,)]


def test_lxmert_features_have_labels_and_come_best_first(tiny, tmp_path):
    classes, scores = np.array([2, 0], np.int64), np.array([0.25, 0.75], np.float32)
    tsv, labels = tmp_path / "features.tsv", tmp_path / "objects_vocab.txt"
    tsv.write_text(line(1, 240, 640, classes, scores, classes, scores, 2, BOXES, VECTORS) + "\n")
    labels.write_text("yolk\ngoal\nstop sign,stopsign\n")
    album = make_album(tmp_path / "walk", [1])
    extract(album, tiny, detector=str(tsv), labels=str(labels), resnet="none")
    assert rows("SELECT label, score, box[3] FROM regions ORDER BY number") == [
        ("yolk", 0.75, 1),
        ("stop sign", 0.25, 0.5),
    ]
    assert rows("FROM feature_maps") == []


def test_a_bad_detector_gets_one_clear_error(tiny, detectors, tmp_path):
    album = make_album(tmp_path / "walk", [1])
    (tmp_path / "notes.tsv").write_text("a\tb\n")
    for detector, message in [
        (tmp_path / "lost.tsv", "no such file"),
        (tmp_path / "notes.tsv", "not bottom-up attention's TSV"),
        (detectors / "resnet", "not a DETR model"),
    ]:
        with pytest.raises(PhotaleError, match=message):
            extract(album, tiny, detector=str(detector), resnet="none")
