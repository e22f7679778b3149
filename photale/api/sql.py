"""`sql`: DuckDB over the views."""

from pathlib import Path

import duckdb
import pyarrow as pa

from photale.errors import PhotaleError, UsageError
from photale.storage.store import Store


def sql(query: str, *parameters: object, store: str | Path | None = None) -> pa.Table:
    """Run a query on the latest commit. Each `?` in it takes one of `parameters`."""
    with Store(store).connect() as db:
        try:
            if not db.extract_statements(query):
                raise UsageError("the query is empty")
            result = db.sql(query, params=parameters or None)
            return pa.table({}) if result is None else result.to_arrow_table()
        except duckdb.Error as error:
            # What follows a blank line is DuckDB's copy of the query.
            raise PhotaleError(" ".join(str(error).split("\n\n")[0].split())) from error
