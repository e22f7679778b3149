"""What every reader produces: a file's statements, still in its own words.

`statements` has a row for each row of the file that is wanted or bad. A bad row names its
`problem`, and where it could not be split its text stands in `head`.
"""

from dataclasses import dataclass, field

import duckdb
import pyarrow as pa

from photale.graphs.files import GraphFile


@dataclass
class Statements:
    db: duckdb.DuckDBPyConnection = field(repr=False)
    rows: int = 0  # all that were read, unwanted ones included
    unit: str = "line"  # what `place` counts

    def __post_init__(self) -> None:
        self.db.execute("""
            CREATE TABLE statements (
                place BIGINT, head VARCHAR, relation VARCHAR, tail VARCHAR, weight DOUBLE,
                problem VARCHAR,
                head_is_action BOOL DEFAULT false, tail_is_action BOOL DEFAULT false
            )""")

    def add(self, table: pa.Table) -> None:
        """Add rows that are already split into columns."""
        self.db.register("given", table)
        self.db.execute("INSERT INTO statements BY NAME FROM given")
        self.rows += table.num_rows

    def add_lines(self, file: GraphFile, query: str) -> None:
        """Add what `query` selects from `lines(place, text)`, a block of the file at a time.

        A text keeps its line ending, since trimming every line costs as much as reading it.
        """
        for block in file.blocks():
            self.db.register("block", block)
            self.db.execute(f"""
                INSERT INTO statements BY NAME
                WITH lines AS (
                    SELECT line AS place, coalesce(try(decode(bytes)), '(not UTF-8)') AS text
                    FROM block WHERE octet_length(bytes) > 2
                ) {query}""")
            self.rows += block.num_rows
