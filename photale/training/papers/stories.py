"""Stories with their terms, for KG-Story's ranker and writer.

The terms come from `text.annotate`, which has put each pronoun's antecedent in its place, while
the words keep the pronouns. That is the paper's coreference replacement.
"""

import zlib
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from photale.atomic import replacing
from photale.library.term_files import parse_terms
from photale.models.papers import wording
from photale.models.papers.kg_story_writer import Example
from photale.text.cleaning import clean
from photale.text.corpora import read_stories
from photale.text.notation import tokens_of
from photale.training.papers.bench import Bench


class Corpora(NamedTuple):
    roc: list[Example]
    vist: list[Example]
    #: VIST stories of other albums.
    held_out: list[Example]


def load_corpora(bench: Bench) -> Corpora:
    """The official downloads where the data has them, and else what the default learns from."""
    return Corpora(_roc(bench), *_vist(bench))


def _vist(bench: Bench) -> tuple[list[Example], list[Example]]:
    train, val = (f"vist/{split}.story-in-sequence.json" for split in ("train", "val"))
    if (bench.data / train).exists():
        return _parsed(bench, bench.source(train)), _parsed(bench, bench.source(val))
    rows = bench.sentences("vist_stories")
    albums = rows["album_id"].to_pylist()
    held = [album is not None and zlib.crc32(album.encode()) % 10 == 0 for album in albums]
    return _examples(rows.filter([not it for it in held])), _examples(rows.filter(held))


def _roc(bench: Bench) -> list[Example]:
    if official := sorted(bench.data.glob("rocstories/ROCStories*.csv")):
        examples = [example for path in official for example in _parsed(bench, path)]
    else:
        examples = _examples(bench.sentences("roc_stories"))
    # The authors' own terms have frames that only Open-SESAME gives.
    if (labelled := bench.data / "rocstories/stories_with_terms.jsonl").exists():
        examples += [
            Example(
                [tokens_of(parse_terms(terms)) for terms in story.reference_terms],
                [wording.split(clean(sentence)) for sentence in story.sentences],
            )
            for story in read_stories(labelled)
            if story.reference_terms and len(story.reference_terms) == len(story.sentences)
        ]
    return examples


def _parsed(bench: Bench, source: Path) -> list[Example]:
    from photale.text.annotate import annotate

    path = bench.kept(f"{source.stem}.parquet")
    if not path.exists():
        with replacing(path) as unfinished:
            pq.write_table(annotate(read_stories(source)), unfinished)
    return _examples(pq.read_table(path))


def _examples(sentences: pa.Table) -> list[Example]:
    """A sentence with a placeholder for a name is left out of its story."""
    rows = sentences.select(["story_id", "text", "terms"]).to_pylist()
    stories = groupby((row for row in rows if row["text"]), lambda row: row["story_id"])
    return [
        Example([tokens_of(r["terms"]) for r in story], [wording.split(r["text"]) for r in story])
        for story in (list(group) for _, group in stories)
    ]
