"""The stand-in for VIST's photos."""

import json
import zipfile
from types import SimpleNamespace

import numpy as np

from photale.text.corpora import read_stories
from photale.training.papers import matching


def test_a_story_gets_its_best_photos_and_none_twice():
    assert matching.assign(np.array([[9.0, 1, 8, 0, 2], [9, 7, 8, 3, 0]])) == [[0, 2], [4, 1]]


def test_held_out_stories_share_no_album_photo_or_caption_with_the_rest(tmp_path):
    names = [f"{number}.jpg" for number in range(60)]
    (tmp_path / "flickr8k").mkdir()
    (tmp_path / "vist").mkdir()
    with zipfile.ZipFile(tmp_path / "flickr8k/train-0.zip", "w") as archive:
        for name in names:
            archive.writestr(name, name)
    (tmp_path / matching.CAPTIONS).write_text(json.dumps({name: [name] for name in names}))
    stories = [
        {"id": n, "album_id": n // 2, "sentences": [f"photo {n}", f"photo {n + 20}"]}
        for n in range(40)
    ]
    (tmp_path / "vist/val.jsonl").write_text("\n".join(map(json.dumps, stories)))
    bench = SimpleNamespace(
        source=tmp_path.joinpath,
        photos=lambda count: (names, np.eye(60)),
        texts=lambda texts: np.eye(60)[[int(text.split()[1]) for text in texts]],
    )
    matching.match_albums(bench, out := tmp_path / "albums")

    train, val = (list(read_stories(out / f"{s}.story-in-sequence.json")) for s in ("train", "val"))
    seen, unseen = ({id for story in part for id in story.photo_ids} for part in (train, val))
    assert len(train) + len(val) == 40 * matching.TAKES and unseen and not seen & unseen
    assert not {story.album_id for story in train} & {story.album_id for story in val}
    assert all((out / f"photos/{id}.jpg").exists() for id in seen | unseen)
    for story in train:
        if story.id.endswith("-0") and (own := story.sentences[0].split()[1]) in seen:
            assert story.photo_ids[0] == own
    captioned = matching.caption_stories(bench, train)
    pairs = {pair for s in captioned for pair in zip(s.photo_ids, s.sentences, strict=True)}
    assert pairs == {(id, f"{id}.jpg") for id in seen}
