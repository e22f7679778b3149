"""`sql`: DuckDB over the views."""

from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import duckdb
import pyarrow as pa

from photale.errors import PhotaleError, UsageError
from photale.storage.store import Store


def sql(query: str, *parameters: object, store: str | Path | None = None) -> pa.Table:
    """Run a query on the latest commit. Each `?` in it takes one of `parameters`."""
    # DuckDB may not notice Ctrl-C in the thread that runs a long query, so this one only waits.
    with Store(store).connect(private=True) as db, ThreadPoolExecutor(1) as pool:
        running = pool.submit(_answer, db, query, parameters)
        try:
            return running.result()
        finally:
            while not running.done():  # DuckDB refuses to close a connection that is in use.
                db.interrupt()
                wait([running], timeout=0.1)


def _answer(db: duckdb.DuckDBPyConnection, query: str, parameters: tuple[object, ...]) -> pa.Table:
    try:
        if not db.extract_statements(query):
            raise UsageError("the query is empty")
        result = db.sql(query, params=parameters or None)
        return pa.table({}) if result is None else result.to_arrow_table()
    except duckdb.Error as error:
        # What follows a blank line is DuckDB's copy of the query.
        raise PhotaleError(" ".join(str(error).split("\n\n")[0].split())) from error
