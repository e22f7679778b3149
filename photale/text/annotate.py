"""Stories to a table of clean sentences with their terms and events."""

from collections.abc import Iterable, Iterator
from itertools import islice, tee

import pyarrow as pa
from spacy.tokens import Doc

from photale.text.cleaning import clean, has_placeholder, with_stand_ins
from photale.text.corpora import Story
from photale.text.events import Event, events_of
from photale.text.parsing import parse
from photale.text.pronouns import resolve
from photale.text.terms import terms_of

_TERM = pa.struct(
    {"term": pa.string(), "kind": pa.string(), "frame": pa.string(), "resolved": pa.bool_()}
)
SCHEMA = pa.schema(
    {
        "story_id": pa.string(),
        "album_id": pa.string(),
        "position": pa.int32(),
        "photo_id": pa.string(),
        "text": pa.string(),
        "terms": pa.list_(_TERM),
        "events": pa.list_(pa.struct(dict.fromkeys(Event._fields, pa.string()))),
    }
)


def annotate(stories: Iterable[Story]) -> pa.Table:
    """One row for each sentence. `text` is null where it is empty or still has a placeholder."""
    rows = []
    for story, texts, sentences in parse_stories(stories):
        for position, antecedents in enumerate(resolve(sentences)):
            text, sentence = texts[position], sentences[position]
            rows.append(
                {
                    "story_id": story.id,
                    "album_id": story.album_id,
                    "position": position,
                    "photo_id": story.photo_ids[position] if story.photo_ids else None,
                    "text": text if text and not has_placeholder(text) else None,
                    "terms": terms_of(sentence, antecedents),
                    "events": events_of(sentence, antecedents),
                }
            )
    return pa.Table.from_pylist(rows, SCHEMA)


def parse_stories(stories: Iterable[Story]) -> Iterator[tuple[Story, list[str], list[Doc]]]:
    """Each story with its cleaned and its parsed sentences, parsed in batches across stories."""
    cleaned, ahead = tee((story, [clean(s) for s in story.sentences]) for story in stories)
    parsed = parse(with_stand_ins(text) for _, texts in ahead for text in texts)
    for story, texts in cleaned:
        yield story, texts, list(islice(parsed, len(texts)))
