"""DuckDB, inside this process and within a bound on its memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pandas as pd
import pyarrow

from detectors.system.files import scratch_folder
from detectors.system.threads import usable_cores
from evenface.aggregation.engine import Engine, Files, NotInPlace, Source
from evenface.errors import InputError, refuse_on

MEMORY = "EVENFACE_MEMORY_GB"
THREADS_A_GIGABYTE = 3


@contextmanager
def start_duckdb() -> Iterator[Engine]:
    with refuse_on(ValueError, message=f"{MEMORY} must be a whole number of gigabytes, such as 8."):
        gigabytes = max(int(os.environ.get(MEMORY, "1")), 1)
    with scratch_folder() as scratch:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "memory_limit": f"{gigabytes}GB",
            "threads": min(usable_cores(), THREADS_A_GIGABYTE * gigabytes),
            "temp_directory": str(scratch),
            "preserve_insertion_order": False,
            "enable_external_file_cache": False,
            "autoinstall_known_extensions": False,  # Nothing is downloaded.
        }
        try:
            with duckdb.connect(config=settings) as connection:
                yield _DuckDb(connection)
        except duckdb.OutOfMemoryException as error:
            raise InputError(
                f"DuckDB ran out of its {gigabytes} GB of memory, or of room in {scratch.parent}. "
                f"Set {MEMORY} higher, set TMPDIR to a larger disk, or pass --spark."
            ) from error
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            raise NotInPlace(f"rows that DuckDB cannot read ({_shorten(error)})") from error
        except duckdb.IOException as error:
            raise InputError(f"DuckDB cannot read or write a file: {_shorten(error)}.") from error
        except RuntimeError as error:
            if isinstance(error.__cause__, KeyboardInterrupt):
                raise error.__cause__ from None
            raise


def _shorten(error: Exception) -> str:
    return " ".join(str(error).split("\nPossible")[0].split())[:300]


class _DuckDb(Engine):
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        connection.execute(
            "SET TimeZone = 'UTC'; SET enable_progress_bar = true;"
            "SET enable_progress_bar_print = false"
        )

    def open(self, name: str, source: Source) -> list[str]:
        if isinstance(source, Files):
            table, headings = self._read(source)
        else:
            self._connection.register(table := f"{name}_given", source)
            headings = source.column_names
        present = self._connection.sql(f"SELECT * FROM {table}").columns
        # DuckDB also makes columns of the folders above the table's own, and puts them last.
        places = [present.index(each) if each in present else n for n, each in enumerate(headings)]
        columns = ", ".join(f"#{place + 1} AS c{number}" for number, place in enumerate(places))
        self.define(name, f"SELECT {columns} FROM {table}")
        return list(headings)

    def _read(self, files: Files) -> tuple[str, list[str]]:
        # DuckDB takes every path for a glob.
        escaped = ("".join(f"[{c}]" if c in "[*?" else c for c in str(p)) for p in files.paths)
        paths = f"[{', '.join(map(self.quote, escaped))}]"
        hive = f"hive_partitioning = {bool(files.partition_keys)}, hive_types_autocast = false"
        if files.delimiter is None:
            own = f"SELECT * FROM read_parquet({paths}, hive_partitioning = false)"
            headings, table = self._connection.sql(own).columns, f"read_parquet({paths}, {hive})"
        else:
            headings = list(files.headings)
            columns = ", ".join(f"'column {n}': 'VARCHAR'" for n in range(len(headings)))
            table = (
                f"read_csv({paths}, {hive}, header = true, auto_detect = false, quote = '\"', "
                f"escape = '\"', delim = {self.quote(files.delimiter)}, columns = {{{columns}}})"
            )
        return table, [*headings, *(key for key in files.partition_keys if key not in headings)]

    def define(self, name: str, query: str) -> None:
        self._connection.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS {query}")

    def keep(self, name: str, query: str) -> None:
        self._connection.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {query}")

    def put(self, name: str, table: pd.DataFrame) -> None:
        self._connection.register("given", pyarrow.Table.from_pandas(table, preserve_index=False))
        self.keep(name, "SELECT * FROM given")
        self._connection.unregister("given")

    def fetch_arrow(self, query: str) -> pyarrow.Table:
        return self._connection.sql(query).to_arrow_table()

    def hash(self, *expressions: str) -> str:
        return f"hash({', '.join(expressions)})"

    def from_hex(self, digits: str) -> str:
        return f"CAST('0x' || {digits} AS BIGINT)"

    def quote(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def measure_progress(self) -> float | None:
        percent = self._connection.query_progress()
        return percent / 100 if percent > 0 else None
