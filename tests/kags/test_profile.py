"""`kags` from training to the storybook, on made-up photos in VIST's layout."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from photos import make_album, make_photo
from stages import run_stages
from told import rows

import photale
from photale.configs.profile import load_settings
from photale.errors import PhotaleError
from photale.storage.store import Store
from photale.storybook.maps import SIDE, coverage
from photale.tasks.papers.kags_concepts import find_concepts

SENTENCES = ["Dogs ran.", "Our cat slept.", "We went home."]
HYPER = {"width": 16, "hidden": 16, "layers": 1, "heads": 2, "channels": 4, "at_least": 1}
EDGES = [
    "CapableOf\tdog\tbark\t3",
    "Desires\tdog\tbone\t1",
    "AtLocation\tball\tfield\t2",
    "Desires\tdog\tball\t2.5",
    "Desires\tperson\tcake\t2",
    "AtLocation\tlight\tstreet\t2",
    "AtLocation\tfish\twater\t9",
]


def add_conceptnet(folder, store=None):
    (folder / "edges.tsv").write_text("\n".join(EDGES) + "\n")
    return photale.graph_add("conceptnet", folder / "edges.tsv", store=store).graph


def train(profile, folder, **settings):
    from photale.training import papers
    from photale.training.papers.bench import Bench

    for first, split in [(10, "train"), (20, "val")]:
        lines = [
            {"album_id": split, "story_id": story, "worker_arranged_photo_order": n, "text": text}
            | {"photo_flickr_id": first + n if story != "broken" else 99}
            for story in (split, "broken")
            for n, text in enumerate(SENTENCES)
        ]
        for n in range(len(SENTENCES)):
            make_photo(folder / "vist" / "images" / f"{first + n}.jpg", first + n)
        annotations = json.dumps({"annotations": [[line] for line in lines]})
        (folder / "vist" / f"{split}.story-in-sequence.json").write_text(annotations)
    bench = Bench(folder, folder, load_settings(profile, settings), Store(folder / "own"), profile)
    papers.learn("kags", bench, HYPER | {"epochs": 12, "rate": 0.02})


def test_labels_take_turns_to_give_their_best_triples(tmp_path):
    graph = add_conceptnet(tmp_path)
    with Store().connect() as db:
        found = find_concepts(db, [graph], [{"dog": 0.5, "ball": 1}, {}, {"dog": 1}], 3)
    assert [[(row["tail"], row["score"]) for row in photo] for photo in found] == [
        [("ball", 2.5), ("bark", 1.5), ("field", 2)],
        [],
        [("bark", 3), ("ball", 2.5), ("bone", 1)],
    ]


def test_what_is_missing_is_named_with_its_command(kags, tmp_path):
    album = make_album(tmp_path / "walk", [1])
    with pytest.raises(PhotaleError, match="`photale train kags --data DIR`"):
        photale.tell(album, profile=kags)
    with pytest.raises(PhotaleError, match=r"`photale train kags --set kags\.variant=kags-g "):
        photale.tell(album, profile=kags, settings={"variant": "kags-g"})
    with pytest.raises(PhotaleError, match=r"`photale graph add conceptnet \[FILE\] --store .*own"):
        train(kags, tmp_path)


def test_train_tell_correct_show_and_forget(kags, tiny, store, tmp_path):
    add_conceptnet(tmp_path, tmp_path / "own")
    train(kags, tmp_path)
    album = make_album(tmp_path / "walk", [1, 2, 3, 4])
    with pytest.raises(PhotaleError, match="`photale graph add conceptnet"):
        photale.tell(album, profile=kags)
    add_conceptnet(tmp_path)
    (tmp_path / "terms.json").write_text('{"given": [["dog"], ["ball"]]}')
    run_stages(album, tmp_path / "terms.json", profile=kags)
    assert rows("SELECT cause FROM failures") == [("KAGS reads photos, not terms",)]
    assert rows("SELECT count(DISTINCT position) FROM concepts WHERE album = 'walk'") == [(4,)]
    told = rows("SELECT text FROM sentences ORDER BY number")
    assert len(told) == 4 and rows("FROM attention") == []

    computed = run_stages(album, profile=kags, settings={"maps": True})
    assert [stage for stage, count in computed.items() if count] == ["generate"]
    assert rows("SELECT text FROM sentences ORDER BY number") == told
    words = rows("SELECT word, list_sum(weights) FROM attention WHERE word <> '.'")
    np.testing.assert_allclose([total for _, total in words], 1, atol=1e-4)
    ((album_id,),) = rows("SELECT album_id FROM stories")
    page = (photale.book(profile=kags).parent / f"{album_id}.html").read_text()
    assert page.count("<figcaption>") == len(words) and page.count("Activation map") == 4
    assert "From the knowledge graph" in page

    word = max((word for word, _ in words), key=len)
    photale.edit("walk", ban=[word], later=True, profile=kags)
    run_stages(album, profile=kags)
    assert rows("FROM attention") and not rows("FROM attention WHERE word = ?", word)

    # Each stage swaps with the default's, and an ablation has a checkpoint of its own.
    pen = {f"generate.{k}": v for k, v in load_settings(tiny, {}).generate if k != "method"}
    run_stages(album, profile=kags, settings=pen | {"generate.method": "default"})
    assert rows("FROM stories WHERE album = 'walk'") and not rows("FROM attention")
    train(kags, tmp_path, **{"kags.variant": "kags-kg"})
    assert Path(tmp_path, "kags-kg.safetensors").exists()

    def kept(table):
        return sum(pq.read_metadata(part).num_rows for part in store.glob(f"parts/{table}/*"))

    tables = ["regions", "feature_maps", "attention", "activation_maps"]
    assert all(map(kept, tables))
    photale.forget("walk", profile=kags)
    assert not any(map(kept, tables))
    assert rows("SELECT count(DISTINCT album_id) FROM parts.concepts") == [(1,)]


def test_a_words_map_is_brightest_in_the_box_that_it_attends_to():
    cells = coverage([0.9, 0.1, 0], [[0.5, 0, 1, 0.25], [0, 0, 1, 1]])
    assert cells[0, -1] == cells.max() > cells[0, 0] == cells[SIDE // 2, -1] > 0
