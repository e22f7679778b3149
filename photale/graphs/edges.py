"""From a file's statements to edges between terms: drop the bad rows, and merge the rest."""

import duckdb
import pyarrow as pa

from photale.errors import PhotaleError
from photale.graphs import phrases
from photale.graphs.files import GraphFile
from photale.graphs.statements import Statements

SHOWN = 5


def drop_bad_rows(file: GraphFile, statements: Statements) -> tuple[int, list[str]]:
    """Gives their number and the first few. Refuses a file in which most rows are bad."""
    db = statements.db
    db.execute(r"""
        CREATE TABLE bad AS
        SELECT rowid AS id, place, concat_ws(' | ', head, relation, tail) AS text,
               CASE WHEN problem IS NOT NULL THEN problem
                    WHEN coalesce(trim(head), '') = '' THEN 'the head is missing'
                    WHEN coalesce(trim(relation), '') = '' THEN 'the relation is missing'
                    WHEN coalesce(trim(tail), '') = '' THEN 'the tail is missing'
                    WHEN NOT regexp_matches(relation, '\pL') THEN 'the relation has no letters'
                    WHEN NOT coalesce(weight > 0 AND isfinite(weight), false)
                        THEN 'the weight is not a positive number'
               END AS cause
        FROM statements WHERE cause IS NOT NULL;
        DELETE FROM statements WHERE rowid IN (SELECT id FROM bad)""")
    bad = db.table("bad").shape[0]
    first = db.sql(f"SELECT place, cause, text FROM bad ORDER BY place LIMIT {SHOWN}").fetchall()
    examples = [
        f"{statements.unit} {place}: {cause}: {text.strip()[:80]!r}" for place, cause, text in first
    ]
    if 2 * bad > statements.rows:
        raise PhotaleError(
            f"{file.name}: {bad:,} of {statements.rows:,} rows are bad; {examples[0]}"
        )
    return bad, examples


def make_edges(db: duckdb.DuckDBPyConnection, name: str, merge: str) -> None:
    """Fill the table `edges`: match phrases to terms, and merge the rows that become equal.

    Python sees each distinct phrase once; the rows themselves stay in DuckDB.
    """
    found = db.sql("""
        SELECT head, head_is_action FROM statements
        UNION SELECT tail, tail_is_action FROM statements""").fetchall()
    schema = {"phrase": pa.string(), "action": pa.bool_(), "lead": pa.string(), "term": pa.string()}
    db.register("phrases", _table([(*it, *phrases.split(*it)) for it in found], schema))
    # What leads up to the tail belongs to the relation: (dog, can, chase a ball) is
    # (dog, chase, ball).
    db.execute("""
        CREATE TABLE matched AS
        SELECT h.term AS head, relation, t.lead, t.term AS tail, weight
        FROM statements
        JOIN phrases h ON h.phrase = head AND h.action = head_is_action
        JOIN phrases t ON t.phrase = tail AND t.action = tail_is_action
        WHERE h.term <> t.term""")

    found = db.sql("SELECT DISTINCT relation, lead FROM matched").fetchall()
    schema = dict.fromkeys(["relation", "lead", "words"], pa.string())
    db.register(
        "relations", _table([(*it, phrases.relation(" ".join(it))) for it in found], schema)
    )
    # Rounded, so that the order of a sum cannot make the same graph look changed.
    db.execute(
        f"""CREATE TABLE edges AS
        SELECT ?::VARCHAR AS source, head, words AS relation, tail,
               printf('%.9g', {merge}(weight))::DOUBLE AS weight, count(*) AS rows
        FROM matched JOIN relations USING (relation, lead) WHERE words IS NOT NULL
        GROUP BY head, words, tail""",
        [name],
    )


def _table(rows: list[tuple], schema: dict[str, pa.DataType]) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table(columns, schema=pa.schema(schema))
