"""`sql`: DuckDB over the views."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa

from photale.errors import PhotaleError, UsageError
from photale.storage.store import Store


def sql(query: str, *parameters: object, store: str | Path | None = None) -> pa.Table:
    """Run a query on the latest commit. Each `?` in it takes one of `parameters`."""
    # DuckDB may not notice Ctrl-C in the thread that runs a long query, so this one only waits.
    with ThreadPoolExecutor(1) as pool, Store(store).connect(private=True) as db:
        try:
            if not db.extract_statements(query):
                raise UsageError("the query is empty")
            result = pool.submit(db.sql, query, params=parameters or None).result()
            return pa.table({}) if result is None else pool.submit(result.to_arrow_table).result()
        except duckdb.Error as error:
            # What follows a blank line is DuckDB's copy of the query.
            raise PhotaleError(" ".join(str(error).split("\n\n")[0].split())) from error
