"""query the store's views with DuckDB"""

import math
import sys
from argparse import ArgumentParser, Namespace
from datetime import timedelta
from typing import Any

import photale
from photale.cli import options
from photale.cli.printing import print_json, print_table
from photale.errors import PhotaleError
from photale.spreadsheet import write_csv


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="SHOW TABLES lists the views")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print a list of objects")
    formats.add_argument("--csv", action="store_true", help="print CSV")
    options.add_store(parser)


def run(args: Namespace) -> None:
    result = photale.sql(args.query, store=args.store)
    try:
        columns = [[_readable(value) for value in column.to_pylist()] for column in result.columns]
    except OverflowError as error:  # Python has no year 10000, and no 'infinity'.
        raise PhotaleError(f"cannot print the result: {error}; cast it to VARCHAR") from error
    rows = zip(*columns, strict=True)
    if args.json:
        names = _distinct(result.column_names)
        print_json([dict(zip(names, map(_finite, row), strict=True)) for row in rows])
    elif args.csv:
        write_csv(sys.stdout, result.column_names, rows)
    else:
        print_table(result.column_names, rows)


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and an object would keep only the last."""
    return [f"{name}_{n}" if (n := names[:i].count(name)) else name for i, name in enumerate(names)]


def _readable(value: Any) -> Any:
    """An interval as "2 days, 10:00:00", where Arrow gives months, days and nanoseconds."""
    if not hasattr(value, "nanoseconds"):
        return value
    time = timedelta(value.days, microseconds=value.nanoseconds // 1000)
    text = f"-{-time}" if time < timedelta() else str(time)
    return f"{value.months} months, {text}" if value.months else text


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
