"""Reducing a large log to cells where it lies, on DuckDB or on Spark."""
