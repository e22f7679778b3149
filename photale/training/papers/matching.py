"""A stand-in for VIST's photos: its val stories, shown by the Flickr8k photos that SigLIP picks.

It is written in VIST's own layout, so that training reads either in the same way. The held-out
stories come from other VIST albums than the rest, and are shown by other photos.
"""

import json
import math
import random
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from photale.atomic import replacing
from photale.models.papers.wording import split
from photale.text.corpora import Story, read_captions, read_stories
from photale.training.workbench import Workbench

STORIES, PHOTOS = 256, 1000
#: The sentences of a VIST story.
LENGTH = 5
#: Each story is shown this many times, by different photos.
TAKES = 4
#: One in so many albums, and one in so many photos.
HELD_OUT = 5
CAPTIONS = "flickr8k/train_captions.json"


def match_albums(bench: Workbench, folder: Path) -> None:
    """Write train and val.story-in-sequence.json into `folder`, with their photos below it."""
    captions = read_captions(bench.source(CAPTIONS))
    stories = most_picturable(list(read_stories(bench.source("vist/val.jsonl"))), captions)
    bench.texts([sentence for story in stories for sentence in story.sentences])
    names, photos = bench.photos(PHOTOS)
    _unzip(bench.source("flickr8k").glob("train*.zip"), set(names), folder / "photos")
    for part, held_out in {"train": False, "val": True}.items():
        told = [story for story in stories if _is_held_out(story.album_id or "") == held_out]
        pool = [index for index, name in enumerate(names) if _is_held_out(name) == held_out]
        fits = bench.texts([line for story in told for line in story.sentences]) @ photos[pool].T
        rows = _annotations(told, [Path(names[index]).stem for index in pool], fits)
        with replacing(folder / f"{part}.story-in-sequence.json") as unfinished:
            unfinished.write_text(json.dumps({"annotations": [[row] for row in rows]}))


def caption_stories(bench: Workbench, stories: list[Story]) -> list[Story]:
    """The captions of these stories' photos, strung together at random."""
    shown = {photo for story in stories for photo in story.photo_ids or []}
    pairs = [
        (caption.sentences[0], photo)
        for caption in read_captions(bench.source(CAPTIONS))
        if (photo := Path(caption.id.rpartition("#")[0]).stem) in shown
    ]
    random.Random(0).shuffle(pairs)
    groups = (pairs[start : start + LENGTH] for start in range(0, len(pairs), LENGTH))
    return [
        Story(f"captions-{number}", None, [text for text, _ in group], [id for _, id in group])
        for number, group in enumerate(groups)
    ]


def most_picturable(stories: list[Story], captions: Iterable[Story]) -> list[Story]:
    """Those whose every sentence has a word that captions favour: Flickr8k has few weddings."""
    shown, told = _word_rates(captions), _word_rates(stories)

    def picturable(sentence: str) -> float:
        odds = [(shown.get(word, 0) + 1e-4) / (told[word] + 1e-4) for word in _long(sentence)]
        return math.log(max([1, *odds]))

    # The square root prefers five fair sentences to one about a dog.
    ranked = sorted(stories, key=lambda story: -sum(picturable(s) ** 0.5 for s in story.sentences))
    return ranked[:STORIES]


def assign(fits: np.ndarray) -> list[list[int]]:
    """(a story's sentences, photos) to TAKES rows of a photo for each sentence, none twice."""
    fits, takes = fits.copy(), []
    for _ in range(min(TAKES, fits.shape[1] // len(fits))):
        take = []
        for sentence in fits:
            take.append(int(sentence.argmax()))
            fits[:, take[-1]] = -np.inf
        takes.append(take)
    return takes


def _annotations(stories: list[Story], photos: list[str], fits: np.ndarray) -> Iterator[dict]:
    fits = fits - fits.mean(0)  # Or a few photos that suit any sentence would show them all.
    ends = np.cumsum([len(story.sentences) for story in stories])
    for story, own in zip(stories, np.split(fits, ends[:-1]), strict=True):
        for number, take in enumerate(assign(own)):
            for position, (text, photo) in enumerate(zip(story.sentences, take, strict=True)):
                yield {
                    "album_id": story.album_id,
                    "story_id": f"{story.id}-{number}",
                    "worker_arranged_photo_order": position,
                    "photo_flickr_id": photos[photo],
                    "text": text,
                }


def _long(sentence: str) -> list[str]:
    """Captions favour "a", "in" and "is" too."""
    return [word for word in split(sentence) if len(word) > 2]


def _word_rates(stories: Iterable[Story]) -> dict[str, float]:
    counts = Counter(word for story in stories for line in story.sentences for word in _long(line))
    total = counts.total()
    return {word: count / total for word, count in counts.items()}


def _is_held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % HELD_OUT == 0


def _unzip(archives: Iterable[Path], names: set[str], folder: Path) -> None:
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder, names.intersection(archive.namelist()))
