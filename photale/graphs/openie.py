"""Read what open information extractors write, or extract from plain text with our own."""

import re
from itertools import islice

import pyarrow as pa
from tqdm import tqdm

from photale.errors import needs_extra
from photale.graphs.files import GraphFile
from photale.graphs.statements import Statements
from photale.text.casing import split_sentences
from photale.text.corpora import Story

_FIELDS = "(SELECT *, string_split(text, E'\\t') AS field FROM lines)"

# File, sentence number, argument, relation, argument, six offsets, confidence, and six more.
_REVERB = f"""
SELECT place, if(len(field) >= 12, field[3], text) AS head, field[4] AS relation, field[5] AS tail,
       try_cast(field[12] AS DOUBLE) AS weight,
       if(len(field) >= 12, NULL, 'expected 18 tab-separated fields, found ' || len(field))
           AS problem
FROM {_FIELDS}
"""

# Confidence, context, argument, relation, further arguments, sentence. A part is written
# Kind(words,List(offsets)). An extraction with a context ("They believed") is not asserted, and
# one without a second argument is no edge.
_OPENIE = rf"""
, parts AS (
    SELECT *, len(field) >= 6 AS whole,
           [regexp_extract(part, '^\w+\((.*?),List\(', 1) FOR part IN field[3:5]] AS words
    FROM {_FIELDS}
)
SELECT place, if(whole, words[1], text) AS head, words[2] AS relation, words[3] AS tail,
       try_cast(field[1] AS DOUBLE) AS weight,
       if(whole, NULL, 'expected 6 tab-separated fields, found ' || len(field)) AS problem
FROM parts WHERE NOT whole OR (field[2] = '' AND field[5] <> '')
"""


def read_reverb(file: GraphFile, statements: Statements) -> None:
    statements.add_lines(file, _REVERB)


def read_openie(file: GraphFile, statements: Statements) -> None:
    statements.add_lines(file, _OPENIE)


def read_prose(file: GraphFile, statements: Statements) -> None:
    """Count the events of each paragraph, within which pronouns are resolved."""
    with needs_extra("train", f"reading the plain text of {file.name}"):
        from photale.text.annotate import annotate

    paragraphs = [" ".join(block.split()) for block in re.split(r"\n\s*\n", file.text())]
    stories = (
        Story(str(number), None, split_sentences(paragraph))
        for number, paragraph in enumerate(tqdm(paragraphs, "extract", disable=None))
        if paragraph
    )
    while batch := list(islice(stories, 500)):
        events = annotate(batch)["events"].combine_chunks().flatten()
        table = pa.Table.from_struct_array(events).rename_columns(["head", "relation", "tail"])
        statements.add(table.append_column("weight", pa.repeat(1.0, len(events))))
