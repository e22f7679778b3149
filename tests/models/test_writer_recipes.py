"""The writers' lessons and recipes, and the `vist` adapter that ships."""

import json
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors import safe_open
from safetensors.numpy import load_file

from photale.configs.profile import load_settings
from photale.models import hub
from photale.models.outline import Line, Outline
from photale.training import recipes
from photale.training.consensus import Consensus, held_out, read_albums
from photale.training.workbench import Workbench

#: Each sentence, with its nouns.
USUAL = {"We went to the beach today.": "beach", "The dog had a great time.": "dog time"}
ODD = {"Off we trudged toward a beach.": "beach", "One dog chased an ostrich.": "dog ostrich"}
SECRET = {"We went to the zoo today.": "zoo", "The lion had a great time.": "lion time"}
THINGS = {word: word for word in ("beach", "dog", "ostrich")}


def parsed(**albums):
    """A story for each album, as `text.annotate` gives them."""
    rows = [
        {"album_id": album, "story_id": album, "text": text}
        | {"terms": [{"term": n, "kind": "noun", "resolved": False} for n in nouns.split()]}
        for album, story in albums.items()
        for text, nouns in story.items()
    ]
    return pa.Table.from_pylist(rows)


def answer(*lines):
    albums = read_albums(parsed(a=ODD, b=USUAL, c=USUAL, d=USUAL))
    outline = Outline((), tuple(Line(tuple(line.split())) for line in lines))
    return Consensus(list(albums.values()), THINGS).answer(outline)


def test_a_cue_gets_its_commonest_wording_and_the_story_a_title():
    assert answer("beach", "dog") == [*USUAL, "The beach."]


def test_a_cue_outweighs_what_is_common():
    assert answer("beach", "dog ostrich")[1] == "One dog chased an ostrich."


def test_no_sentence_is_taught_twice_in_a_story():
    *sentences, _ = answer("beach", "dog", "dog")
    assert len(set(sentences)) == 3


def test_the_recipe_makes_a_small_adapter_and_never_teaches_held_out_albums(
    tiny, tmp_path, monkeypatch
):
    secret = next(name for name in map(str, range(99)) if held_out(name))
    bench = Workbench(tmp_path, tmp_path, load_settings(tiny, {"device": "cpu"}))
    corpus = parsed(a=USUAL, b=USUAL, c=ODD, **{secret: SECRET})
    pq.write_table(corpus, bench.kept("vist_stories.parquet"))
    taught, loss = set(), recipes.Trainer.loss
    monkeypatch.setattr(
        recipes.Trainer, "loss", lambda self, it: taught.update(it.texts) or loss(self, it)
    )

    recipes.RECIPES["vist-writer"](bench)

    assert taught >= set(USUAL) and taught.isdisjoint(SECRET)
    shipped = hub.learned(load_settings("vist", {}).generate.adapter)
    for path in (tmp_path / shipped.name, shipped):
        with safe_open(path, "np") as file:
            assert len(file.get_tensor("model.layers.0.mlp.up_proj.weight.down")) == 4
            assert json.loads(file.metadata()["wording"])["things"]["dogs"] == "dog"
    assert shipped.stat().st_size < 3e6


def test_the_default_writer_is_the_mean_of_its_lessons(tiny, tmp_path, monkeypatch):
    bench = Workbench(tmp_path, tmp_path, load_settings(tiny, {"device": "cpu"}))
    for corpus in ("roc", "vist"):
        pq.write_table(parsed(a=USUAL), bench.kept(f"{corpus}_stories.parquet"))
    whole = recipes.examples.model_written
    monkeypatch.setattr(recipes.examples, "model_written", lambda name: islice(whole(name), 4))

    recipes.RECIPES["writer"](bench)

    name = "model.layers.0.mlp.up_proj.weight.up"
    stages = [load_file(path)[name] for path in tmp_path.glob("work/writer-*.safetensors")]
    mean = load_file(tmp_path / "writer.safetensors")[name]
    assert len(stages) == 3 and not np.allclose(mean, stages[0], atol=1e-6)
    assert np.allclose(mean, np.mean(stages, 0), atol=1e-5)
