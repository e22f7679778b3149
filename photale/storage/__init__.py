"""Parquet schemas, commits and DuckDB views."""
