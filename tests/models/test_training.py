import json
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from photos import make_photo

import photale
from photale.configs.profile import load_settings
from photale.configs.settings import DistillSettings
from photale.models.distiller import Distiller
from photale.models.ngram import TermModel
from photale.models.outline import Line, Outline
from photale.models.vocabulary import Wording
from photale.models.writer import load_writer
from photale.training import distiller as fitting
from photale.training import examples, recipes, scenes
from photale.training.writer import CHECKPOINT_EVERY, SLIP_WEIGHT, UNLIKELY, Example, Slip, Trainer

CAPTIONS = [["A dog chases a ball.", "The dog is on the grass."], ["A woman eats a cake."] * 2]
SCENES = ["a dog chasing a ball", "a woman eating a cake", "a boat on a lake"]
STORY = ["The girl rode a horse.", "She fed it an apple.", "The horse crossed a field."]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Data sets in which photos of one pattern show a dog, and of another a woman."""
    for folder in ("flickr8k", "vist/references", "rocstories"):
        (tmp_path / folder).mkdir(parents=True)
    captions = {f"{n}.jpg": CAPTIONS[n % 2] for n in range(20)}
    with zipfile.ZipFile(tmp_path / "flickr8k/train-0.zip", "w") as archive:
        for n, name in enumerate(captions):
            archive.write(make_photo(tmp_path / name, n % 2), name)
    (tmp_path / "flickr8k/train_captions.json").write_text(json.dumps(captions))
    described = {f"v{name}": texts for name, texts in captions.items()}
    (tmp_path / "vist/references/val_desc_reference.json").write_text(json.dumps(described))
    for file in ("vist/val.jsonl", "rocstories/stories.jsonl"):
        (tmp_path / file).write_text(f"{json.dumps({'sentences': STORY})}\n" * 3)
    (tmp_path / "scenes.txt").write_text("\n".join(SCENES))
    monkeypatch.setattr(scenes, "SCENES", tmp_path / "scenes.txt")
    rows = [
        "\t".join([name, scene, *(scene.split() if i != n % 2 else [])])
        for n, name in enumerate(captions)
        for i, scene in enumerate(SCENES)
    ]
    (tmp_path / "checked.tsv").write_text("\n".join(rows))
    monkeypatch.setattr(fitting, "CHECKED", tmp_path / "checked.tsv")
    return tmp_path


def test_train_learns_a_graph_a_ranker_and_a_distiller(data, tiny):
    out = photale.train("graph", "ranker", "distiller", data=data, out=data / "out", profile=tiny)

    edges = {
        (e["head"], e["relation"], e["tail"]): e["weight"]
        for e in pq.read_table(out / "events.parquet").to_pylist()
    }
    assert edges["girl", "ride", "horse"] == 6
    ranker = TermModel(out / "terms.arpa.gz")
    assert ranker.perplexity([["girl", "ride", "horse"]]) < ranker.perplexity(
        [["horse", "ride", "girl"]]
    )
    distiller = Distiller(out / "distiller.safetensors")
    photos = np.array(pq.read_table(out / "work/photos.parquet")["embedding"].to_pylist()[:2])
    for photo, subject in zip(photos, ["dog", "woman"], strict=True):
        (reading,) = distiller.read(photo[None], DistillSettings())
        assert reading.terms[0].term == subject


def test_the_writer_learns_a_story_across_a_restart_and_tells_it_in_int8(tiny, tmp_path):
    settings = load_settings(tiny, {"generate.temperature": 0}).generate
    outline = Outline(("park",), (Line(("dog",)), Line(("ball",))))
    lesson = [Example(outline, ["We saw the dog.", "Child and ball.", "Dog park."])] * 240

    first = Trainer(settings.model, tmp_path / "checkpoint.pt").teach(
        "only", lesson, recipes.RATE * 10
    )
    for _ in range(CHECKPOINT_EVERY + 2):
        next(first)
    trainer = Trainer(settings.model, tmp_path / "checkpoint.pt")
    assert len(list(trainer.teach("only", lesson, recipes.RATE * 10))) == 50
    trainer.save(tmp_path / "adapter.safetensors", Wording({}, {}))

    writer = load_writer(settings.model, Path(tmp_path, "adapter.safetensors"), "cpu", "")
    (story,) = writer.write([outline], settings)
    assert [*story.sentences, story.title] == ["We saw the dog.", "Child and ball.", "Dog park"]


def test_a_slip_is_scored_as_if_it_had_been_written_and_leaves_the_story_alone(tiny, tmp_path):
    trainer = Trainer(load_settings(tiny, {}).generate.model, tmp_path / "checkpoint.pt")
    outline, first = Outline((), (Line(("dog",)), Line(("ball",)))), "We saw the dog."

    def log_probability(last, slips=()):
        texts = [first, last]
        count = sum(len(trainer.tokenizer.encode(f" {text}").ids) for text in texts)
        return -count * trainer.loss(Example(outline, texts, slips)).item()

    slip = log_probability("We saw cake") - log_probability("We saw")
    charge = log_probability("A ball.") - log_probability("A ball.", [Slip(1, "We saw", "cake")])
    assert charge == pytest.approx(SLIP_WEIGHT * np.logaddexp(0, slip - UNLIKELY), abs=1e-3)
    assert charge > 0.01


@pytest.mark.parametrize("lesson", examples.LESSONS)
def test_model_written_stories_have_a_sentence_for_each_cue(lesson):
    for example in examples.model_written(lesson):
        assert len(example.texts) == len(example.outline.cues())
