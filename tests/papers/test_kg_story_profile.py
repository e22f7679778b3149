"""Train KG-Story by the command line on a very small VIST, and tell stories with it."""

import base64
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from photos import make_photo
from stages import run_stages
from told import rows

import photale
from photale.cli import main
from photale.configs.profile import PROFILES
from photale.tasks.papers.kg_story_rank import rank

ROOT = Path(__file__).parents[2]
MODELS = ["kg-story-distiller", "kg-story-ranker", "kg-story-writer"]
HYPER = {"width": 32, "layers": 1, "dropout": 0, "epochs": 3, "batch_size": 2, "rate": 0.01}
HYPER |= {"warmup": 20, "at_least": 1}
STORIES = {
    "10": ["The girl rode a horse.", "She ate an apple.", "The field was wide."],
    "20": ["A dog chased the ball.", "The beach was empty.", "A man bought the boat."],
}


def write_vist(folder):
    """The official layout, and bottom-up attention's regions for its photos."""
    noise, annotations, lines = np.random.default_rng(0), [], []
    for album, sentences in STORIES.items():
        for order, text in enumerate(sentences):
            photo = f"{album}{order}"
            make_photo(folder / "images" / album / f"{photo}.jpg", int(photo))
            arrays = [np.tile([0, 0, 9, 9], (3, 1)), noise.normal(size=(3, 8))]
            packed = [base64.b64encode(each.astype(np.float32)).decode() for each in arrays]
            lines.append("\t".join([photo, "320", "240", "3", *packed]))
            line = {"album_id": album, "photo_flickr_id": photo, "original_text": text}
            line |= {"text": text.lower(), "worker_arranged_photo_order": order}
            annotations += [[line | {"story_id": f"{album}{take}"}] for take in range(20)]
    for split, step in {"train": 1, "val": 20, "test": 20}.items():
        content = json.dumps({"annotations": annotations[::step]})
        (folder / f"{split}.story-in-sequence.json").write_text(content)
    (folder / "regions.tsv").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def data(tmp_path_factory, tiny):
    folder = tmp_path_factory.mktemp("kg-story")
    write_vist(folder / "vist")
    (folder / "rocstories").mkdir()
    (folder / "rocstories" / "ROCStories_winter2017.csv").write_text(
        "storyid,storytitle,sentence1,sentence2\na,Fruit,A horse ate an apple.,It ran.\n"
    )
    (folder / "graph.csv").write_text(
        "head,relation,tail\nhorse,eat,apple\nball,on,beach\nman,walk on,beach\n"
    )
    models = Path(tiny).parent
    text = (PROFILES / "kg-story.toml").read_text()
    for stage, setting in {
        "extract": f"model = '{models / 'eye'}'",
        "distill": f"weights = '{models / 'distiller.safetensors'}'",
        "generate": f"model = '{models / 'pen'}'\nadapter = '{models / 'writer.safetensors'}'",
    }.items():
        text = text.replace(f"[{stage}]", f"[{stage}]\n{setting}")
    regions = "[regions]\ndetector = 'vist/regions.tsv'\nresnet = 'none'\n"
    (folder / "kg-story.toml").write_text(f"checkpoints = 'learned'\n{text}\n{regions}")
    return folder


@pytest.fixture(scope="module")
def profile(data):
    hyper = [f"--hyper={key}={value}" for key, value in HYPER.items()]
    profile = str(data / "kg-story.toml")
    assert main(["train", *MODELS, "--data", str(data), "--profile", profile, *hyper]) == 0
    return profile


@pytest.fixture
def tell(data, profile):
    photale.graph_add("triples", data / "graph.csv", name="mine")
    albums = sorted((data / "vist" / "images").iterdir())

    def run(**settings):
        settings = {key.replace("__", "."): value for key, value in settings.items()}
        return run_stages(*albums, profile=profile, settings={"graphs": "mine"} | settings)

    return run


def test_training_leaves_checkpoints_and_curves(data, profile):
    for model in MODELS:
        curves = pq.read_table(data / "learned" / f"{model}.curves.parquet").to_pylist()
        losses = [row["loss"] for row in curves if row["split"] == "validation"]
        assert losses[-1] < losses[0]
    lessons = list(dict.fromkeys(row["lesson"] for row in curves))
    assert lessons == ["roc", "roc and vist", "other lengths"]
    features = photale.sql(
        "SELECT DISTINCT photo_id FROM regions", store=data / "learned/work/store"
    )
    assert len(features) == 6


def test_the_profile_tells_the_stories_that_it_learned_and_bridges_forward_by_a_verb(tell):
    tell(graphs="none")
    assert rows("SELECT text FROM stories ORDER BY album") == [
        (" ".join(sentences),) for sentences in STORIES.values()
    ]
    # "She" has become the girl, and "ate" its frame.
    assert rows(
        "SELECT term, frame FROM terms WHERE album = '10' AND position = 1 ORDER BY slot"
    ) == [("girl", None), (None, "Ingestion"), ("apple", None)]

    assert tell()["distill"] == 0
    assert rows("SELECT album, bridge FROM rankings WHERE chosen ORDER BY album") == [
        ("10", ["horse", "eat", "apple"]),
        ("20", None),
    ]
    assert rows("SELECT album, number FROM sentences WHERE bridge") == [("10", 1)]


def test_each_stage_can_be_the_defaults(tell):
    tell()
    for stage in ("distill", "rank", "generate"):
        assert tell(**{f"{stage}__method": "default"})[stage] == 2
        assert rows("SELECT count(*) FROM sentences WHERE NOT bridge AND text <> ''") == [(6,)]
        assert not any(tell(**{f"{stage}__method": "kg-story"}).values())
    assert not any(tell(max_terms=2, beams=2).values())  # Settings that only the default reads.
    assert {stage for stage, count in tell(gamma=1).items() if count} == {"generate"}


def test_corrections_and_the_storybook_work_and_one_query_compares_profiles(tell, data, tiny):
    tell()
    photale.edit("20", ban=["dog"], profile="kg-story")
    assert not rows("FROM sentences WHERE text LIKE '%dog%'")
    assert photale.book(profile="kg-story").is_file()

    run_stages(data / "vist/images/10", profile=tiny)
    (query,) = re.findall(r"```sql\n(PIVOT.*?)```", (ROOT / "docs/papers.md").read_text(), re.S)
    first, second = photale.sql(query).to_pylist()
    assert first["tiny"] and first["kg-story"] and second["kg-story"] and not second["tiny"]


def test_the_best_path_is_told_even_if_no_path_reads_better():
    def path(number, verbs, middle=None):
        edges = [{"relation": verb} for verb in verbs]
        ends = {"head": "dog", "middle": middle, "tail": "park"}
        return {"position": 0, "rank": number, "edges": edges} | ends

    seen = []

    def perplexities(plans):
        seen.extend(plans)
        return [10, 30, 20]

    paths = [path(1, ["eat in"]), path(2, ["at location"]), path(3, ["eat", "buy"], "cake")]
    ranked = rank([["dog"], ["park"]], paths, perplexities, bridged=True)
    bridge = ["dog", "Ingestion_Frame", "cake", "Commerce_buy_Frame", "park"]
    assert seen[2] == [["dog"], bridge, ["park"]]
    assert [(row.get("path_rank"), row["chosen"]) for row in ranked] == [
        (None, False),
        (3, True),
        (1, False),
    ]
    assert rank([["dog"], ["park"]], paths, perplexities, bridged=False)[0]["chosen"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (
            "tell . --profile kg-story --set checkpoints=none",
            1,
            "`photale train kg-story-distiller",
        ),
        ("tell . --set rank.method=lstm", 2, "the methods are default, kg-story"),
        ("train kg-story --data .", 2, "kg-story-writer"),
        ("train kg-story-writer --data . --hyper depth=2", 2, "has no 'depth'"),
        ("train kg-story-writer --data . --hyper width=7", 2, "multiple of heads"),
        ("train graph --data . --hyper width=8", 2, "not for graph"),
        ("train kg-story-ranker --data . --out out", 1, "no rocstories/stories.jsonl"),
    ],
)
def test_a_mistake_gets_one_clear_error(cli, data, tmp_path, monkeypatch, arguments, code, message):
    monkeypatch.chdir(make_photo(tmp_path / "here" / "1.jpg", 1).parent)
    found, out, err = cli(*arguments.split())
    assert (found, out) == (code, "") and message in err and "Traceback" not in err
    assert not (tmp_path / "store").exists()


def test_no_method_imports_torch_until_it_computes():
    script = """
import pkgutil, sys
import photale.api.compute, photale.cli.train, photale.storybook.build, photale.tasks as tasks
list(map(pkgutil.resolve_name, tasks.METHODS.values()))
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
