"""Read Visual Genome's relationships.json, and apply its lists of aliases.

The file is one array with an object for each image. Each relationship counts once.
"""

from collections.abc import Sequence

import duckdb
import pyarrow as pa

from photale.errors import PhotaleError
from photale.graphs.files import GraphFile
from photale.graphs.statements import Statements
from photale.text.lexicon import OWN_LEMMA

# Each list, and the columns it is for. Some copies call the second one predicate_alias.txt.
ALIASES = {
    "object_alias.txt": ("head", "tail"),
    "relationship_alias.txt": ("relation",),
    "predicate_alias.txt": ("relation",),
}

_THING = "STRUCT(name VARCHAR, names VARCHAR[])"  # One file has both spellings.
_RELATIONSHIPS = f"""
INSERT INTO statements BY NAME
SELECT r.relationship_id AS place, r.predicate AS relation, 1 AS weight,
       coalesce(r.subject.name, r.subject.names[1]) AS head,
       coalesce(r.object.name, r.object.names[1]) AS tail
FROM (
    SELECT unnest(relationships) AS r
    FROM read_json(?, format = 'array', compression = 'uncompressed', columns = {{
        relationships:
        'STRUCT(relationship_id BIGINT, predicate VARCHAR, subject {_THING}, object {_THING})[]'
    }})
)"""


def read_relationships(file: GraphFile, statements: Statements) -> None:
    with file.unpacked() as path:
        try:
            statements.rows = statements.db.execute(_RELATIONSHIPS, [path]).fetchall()[0][0]
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            cause = str(error).splitlines()[0].split('", ', 1)[-1]
            raise PhotaleError(f"{file.name} is not a whole relationships.json: {cause}") from error
    statements.unit = "relationship"


def apply_aliases(file: GraphFile, columns: Sequence[str], statements: Statements) -> None:
    """Each line of the list is a name and then its other spellings, separated by commas."""
    names: dict[str, str] = {}
    for line in file.text().lower().splitlines():
        name, *others = (spelling.strip() for spelling in line.split(","))
        for other in set(others) - OWN_LEMMA:  # "glasses" are not a "glass"
            names.setdefault(other, name)
    aliases = {"other": pa.array(names, pa.string()), "name": pa.array(names.values(), pa.string())}
    statements.db.register("aliases", pa.table(aliases))
    for column in columns:
        statements.db.execute(
            f"""UPDATE statements SET {column} = name
            FROM aliases WHERE lower(trim({column})) = other"""
        )
