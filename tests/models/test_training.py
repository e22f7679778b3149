import json
import zipfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from photos import make_photo

import photale
from photale.configs.profile import load_settings
from photale.models.distiller import Distiller
from photale.models.ngram import TermModel
from photale.models.outline import Line, Outline
from photale.models.rules import Wording
from photale.models.writer import load_writer
from photale.training import examples, lexicon, recipes, scenes
from photale.training.writer import CHECKPOINT_EVERY, Example, Trainer

CAPTIONS = [["A dog chases a ball.", "The dog is on the grass."], ["A woman eats a cake."] * 2]
STORY = ["The girl rode a horse.", "She fed it an apple.", "The horse crossed a field."]


@pytest.fixture
def data(tmp_path):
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
    chances, _ = distiller.weigh(photos, context=0)
    ball, cake = distiller.words.index("ball"), distiller.words.index("cake")
    assert chances[0, ball] > chances[1, ball] and chances[1, cake] > chances[0, cake]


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


@pytest.mark.parametrize("lesson", examples.LESSONS)
def test_model_written_stories_have_a_sentence_for_each_cue(lesson):
    for example in examples.model_written(lesson):
        assert len(example.texts) == len(example.outline.cues())


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ("two dogs playing with a hot dog", {"dog": 2, "play": 1, "hot dog": 1}),
        ("a woman painting a building", {"woman": 1, "paint": 1, "building": 1}),
        ("kids at a train station", {"child": 2, "station": 1}),
        ("a wedding cake in the sun", {"wedding": 1, "cake": 1}),
    ],
)
def test_a_scene_votes_only_for_what_it_shows(scene, expected):
    words = lexicon.read_lexicon()
    (row,) = scenes.numbers([scene], words)
    assert {words[i].term: row[i] for i in np.flatnonzero(row)} == expected
