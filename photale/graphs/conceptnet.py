"""Read ConceptNet: the assertions dump, or the edge list made for knowledge-base completion.

A line of the dump is five tab-separated fields: the edge's URI, relation, start, end, and JSON
that holds the weight. A node is /c/LANGUAGE/TEXT, perhaps followed by a word sense.
"""

import pyarrow as pa

from photale.graphs.files import GraphFile
from photale.graphs.statements import Statements

# The relations that can carry a plot: plain words, and whether head and tail are actions.
# The others define words (IsA, Synonym, FormOf, etymology), deny (NotDesires, Antonym) or say
# nothing in particular (RelatedTo).
RELATIONS = {
    "AtLocation": ("at location", False, False),
    "LocatedNear": ("near", False, False),
    "PartOf": ("part of", False, False),
    "HasA": ("have", False, False),
    "MadeOf": ("made of", False, False),
    "CreatedBy": ("create by", False, False),
    "UsedFor": ("use for", False, True),
    "CapableOf": ("can", False, True),
    "ReceivesAction": ("get", False, True),
    "Desires": ("want", False, True),
    "CausesDesire": ("inspire", False, True),
    "Causes": ("cause", True, True),
    "Entails": ("involve", True, True),
    "HasSubevent": ("involve", True, True),
    "HasFirstSubevent": ("begin with", True, True),
    "HasLastSubevent": ("end with", True, True),
    "HasPrerequisite": ("need", True, True),
    "MotivatedByGoal": ("aim at", True, True),
}

_WANTED = ", ".join(f"'/r/{name}'" for name in RELATIONS)
_CLOSED = r"(ends_with(text, E'}\n') OR ends_with(text, E'}\r\n'))"

# 99 lines in 100 are unwanted, so those are only checked to begin and end as a line should.
_ASSERTIONS = f"""
, candidates AS MATERIALIZED (
    SELECT place, text FROM lines
    WHERE split_part(text, E'\\t', 2) IN ({_WANTED})
       OR NOT (starts_with(text, '/a/') AND {_CLOSED})
), split AS (
    SELECT *, string_split(text, E'\\t') AS field, len(field) = 5 AS whole FROM candidates
)
SELECT place, field[2][4:] AS relation,
       if(whole, split_part(field[3], '/', 4), text) AS head, split_part(field[4], '/', 4) AS tail,
       try_cast(if(json_valid(field[5]), field[5], NULL) ->> 'weight' AS DOUBLE) AS weight,
       if(whole, NULL, 'expected 5 tab-separated fields, found ' || len(field)) AS problem
FROM split
WHERE NOT whole OR (starts_with(field[3], '/c/en/') AND starts_with(field[4], '/c/en/'))
"""

_CKBC = """
SELECT place, field[1] AS relation, if(len(field) = 4, field[2], text) AS head, field[3] AS tail,
       try_cast(field[4] AS DOUBLE) AS weight,
       if(len(field) = 4, NULL, 'expected 4 tab-separated fields, found ' || len(field)) AS problem
FROM (SELECT *, string_split(text, E'\\t') AS field FROM lines)
"""


def read_assertions(file: GraphFile, statements: Statements) -> None:
    statements.add_lines(file, _ASSERTIONS)
    _keep_plot_relations(statements)


def read_ckbc(file: GraphFile, statements: Statements) -> None:
    statements.add_lines(file, _CKBC)
    _keep_plot_relations(statements)


def _keep_plot_relations(statements: Statements) -> None:
    names = ["name", "words", "head_is_action", "tail_is_action"]
    columns = [list(RELATIONS), *zip(*RELATIONS.values(), strict=True)]
    statements.db.register("plot", pa.table(dict(zip(names, columns, strict=True))))
    statements.db.execute("""
        CREATE OR REPLACE TABLE statements AS
        SELECT place, head, words AS relation, tail, weight, problem,
               plot.head_is_action, plot.tail_is_action
        FROM statements LEFT JOIN plot ON relation = name
        WHERE name IS NOT NULL OR problem IS NOT NULL""")
