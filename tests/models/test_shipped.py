"""The models that ship, on real photos. The first run downloads the pretrained ones."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import photale
from photale.configs.settings import DistillSettings
from photale.models import hub
from photale.models.distiller import Distiller

ROOT = Path(__file__).parents[2]

# Says which heavy libraries the run imported, after the command's own output.
TELL = """
import sys; from photale.cli import main
code = main(sys.argv[1:])
print(*{"spacy", "torch", "transformers"} & set(sys.modules), file=sys.stderr)
sys.exit(code)
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([sys.executable, ROOT / "scripts/demo_album.py", folder / "photos"], check=True)
    command = ["tell", "photos", "--store", "store", "--json", "--set", "device=cpu"]
    run = subprocess.run(
        [sys.executable, "-c", TELL, *command], cwd=folder, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return folder / "store", run


def test_the_demo_tells_what_its_photos_show(demo):
    (story,) = json.loads(demo[1].stdout)
    told = [sentence["text"].lower() for sentence in story["sentences"] if sentence["photo"]]
    for text, word in zip(told, ["coffee", "cat", "man|he|him", "rockets?"], strict=True):
        assert re.search(rf"\b({word})\b", text)


def test_a_run_is_quiet_and_imports_neither_torch_nor_spacy(demo):
    errors = demo[1].stderr
    assert errors.endswith("\n\n") and not re.search("Traceback|Warning|prefect", errors)


def test_a_photo_without_people_gets_no_person_and_no_verb(demo):
    rows = photale.sql(
        "SELECT embedding FROM features JOIN picks USING (photo_id) ORDER BY position",
        store=demo[0],
    )
    embeddings = np.array(rows["embedding"].to_pylist(), np.float32)
    readings = Distiller(hub.learned("distiller.safetensors")).read(embeddings, DistillSettings())
    for reading in (readings[0], readings[3]):
        assert not {term.role for term in reading.terms} & {"person", "action"}
