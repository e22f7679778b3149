"""The writer's training examples: people's stories, and those of a larger writer."""

import json
import math
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from photale.models import vocabulary
from photale.models.outline import Line, Outline
from photale.training.lexicon import Word
from photale.training.writer import Example, Slip

MODEL_WRITTEN = Path(__file__).parent / "stories"
#: Each lesson with its learning rate. The mended stories are the small writer's own. The others
#: are the larger one's, many with the slips that the small one made on the same outline.
LESSONS = {"told": 8e-4, "mended": 2e-4, "retold": 3e-4}

# What the decoding rules would let the writer say, and no longer than it should.
_PLAIN = re.compile(r"[A-Z][a-z]*(?:(?:,? |-)(?:[a-z]+|I)|'[st]){2,15}[.!]")
#: How often a line gets a term that has nothing to do with it, to teach leaving one out.
NOISE = 0.15
HABIT = 0.02


def from_corpus(sentences: pa.Table, words: list[Word], count: int) -> list[Example]:
    """The `count` plainest stories that are richest in things that a photo could show.

    Pronouns were replaced among the terms but not in the text, so the writer learns to use them.
    """
    known = {(name, word.kind): word.term for word in words for name in (word.term, *word.synonyms)}
    nouns, chance = [word.term for word in words if word.kind == "noun"], random.Random(0)
    found = []
    for _, group in groupby(sentences.to_pylist(), lambda row: row["story_id"]):
        story = list(group)
        texts = [row["text"] or "" for row in story]
        if not all(map(_PLAIN.fullmatch, texts)):
            continue
        terms = [[(term["term"], term["kind"]) for term in row["terms"]] for row in story]
        seen = [list(dict.fromkeys(known[t] for t in line if t in known))[:4] for line in terms]
        richness = sum(map(len, seen)) / max(1, sum(map(len, terms))) + sum(map(bool, seen))
        noisy = [line + [chance.choice(nouns)] * (chance.random() < NOISE) for line in seen]
        outline = Outline((), tuple(Line(tuple(line)) for line in noisy))
        found.append((richness, Example(outline, texts)))
    best = [example for _, example in sorted(found, key=lambda pair: -pair[0])[:count]]
    return chance.sample(best, len(best))


def model_written(lesson: str) -> Iterator[Example]:
    """The stories that a large language model wrote for one of `LESSONS`."""
    text = (MODEL_WRITTEN / f"{lesson}.jsonl").read_text(encoding="utf-8")
    for row in map(json.loads, text.splitlines()):
        lines = tuple(Line(tuple(line["terms"]), "bridge" in line) for line in row["lines"])
        texts = [line["text"] for line in row["lines"]]
        slips = [Slip(*slip) for slip in row.get("slips", [])]
        yield Example(Outline(tuple(row["gist"]), lines), [*texts, row["title"] + "."], slips)


def habits(stories: list[Example]) -> dict[str, float]:
    """Each trigram that more than `HABIT` of the stories use, with the log of its excess."""
    counts: Counter[str] = Counter()
    for story in stories:
        sentences = [vocabulary.words(text) for text in story.texts]
        counts.update({" ".join(s[i : i + 3]) for s in sentences for i in range(len(s) - 2)})
    excess = {phrase: count / len(stories) / HABIT for phrase, count in sorted(counts.items())}
    return {phrase: round(math.log(times), 2) for phrase, times in excess.items() if times > 1}
