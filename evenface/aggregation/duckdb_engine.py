"""DuckDB, inside this process and within a bound on its memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow

from detectors.system.files import scratch_folder
from detectors.system.threads import usable_cores
from evenface.aggregation.engine import MOST_REPEATED, Engine, Files, NotInPlace, Source
from evenface.errors import InputError, refuse_on

MEMORY = "EVENFACE_MEMORY_GB"
COUNTED_MB_A_GIGABYTE = 900
"""The rest is for what DuckDB holds and does not count against its limit."""
THREADS_A_GIGABYTE = 2
GROUPS_A_GIGABYTE = 2_250_000
"""DuckDB can run out of memory while it spills groups, so a query is given no more than fit."""
GROUPING_THREADS = 2
"""With more, each thread forgets its groups now and then, and they pile up with the rows."""
HASHES_AT_ONCE = 2_000_000
HASHES_A_FILE = 2_000_000


@contextmanager
def start_duckdb() -> Iterator[Engine]:
    with refuse_on(ValueError, message=f"{MEMORY} must be a whole number of gigabytes, such as 8."):
        gigabytes = max(int(os.environ.get(MEMORY, "1")), 1)
    with scratch_folder() as scratch:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "memory_limit": f"{COUNTED_MB_A_GIGABYTE * gigabytes}MB",
            # By default, hundreds of megabytes that were freed stay with the process.
            "allocator_flush_threshold": "8MB",
            "allocator_bulk_deallocation_flush_threshold": "32MB",
            "temp_directory": str(scratch),
            "preserve_insertion_order": False,
            "enable_external_file_cache": False,
            "autoinstall_known_extensions": False,  # Nothing is downloaded.
        }
        try:
            with duckdb.connect(config=settings) as connection:
                yield _DuckDb(connection, gigabytes, scratch)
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
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, gigabytes: int, scratch: Path
    ) -> None:
        self._connection = connection
        self._gigabytes = gigabytes
        self._scratch = scratch
        self._threads = min(usable_cores(), THREADS_A_GIGABYTE * gigabytes)
        self._rows = self._slices = 1
        connection.execute(
            f"SET threads = {self._threads}; SET TimeZone = 'UTC'; SET enable_progress_bar = true;"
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

    def keep(self, name: str, *queries: str) -> None:
        self._connection.execute(f"SET threads = {min(self._threads, GROUPING_THREADS)}")
        self._connection.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {queries[0]}")
        for query in queries[1:]:
            self._connection.execute(f"INSERT INTO {name} {query}")
        self._connection.execute(f"SET threads = {self._threads}")

    def expect_rows(self, rows: int) -> None:
        self._rows = rows

    def expect_groups(self, groups: int) -> None:
        self._slices = groups // (GROUPS_A_GIGABYTE * self._gigabytes) + 1

    def slice(self, key: str) -> list[str]:
        if self._slices == 1:
            return ["true"]
        return [f"hash({key}, 1) % {self._slices} = {each}" for each in range(self._slices)]

    def find_repeated(self, query: str) -> list[int | None]:
        """Deal the hashes into files and sort each, which is quicker than DuckDB's grouping."""
        bits = min((self._rows // HASHES_A_FILE).bit_length(), 16)
        files = [self._scratch / f"hashes-{each}" for each in range(1 << bits)]
        for batch in self._connection.sql(query).to_arrow_reader(HASHES_AT_ONCE):
            if batch[0].null_count:
                return [None]
            hashes = batch[0].to_numpy()
            numbers = hashes.astype(np.uint16) & (len(files) - 1)
            ends = np.bincount(numbers, minlength=len(files)).cumsum()
            dealt = np.split(hashes[numbers.argsort(kind="stable")], ends[:-1])
            for file, part in zip(files, dealt, strict=True):
                with file.open("ab") as opened:
                    opened.write(part.data)
        repeated: list[int | None] = []
        for file in files:
            hashes = np.sort(np.fromfile(file, np.uint64))
            file.unlink()
            repeated += np.unique(hashes[1:][hashes[1:] == hashes[:-1]])[:MOST_REPEATED].tolist()
        return repeated[:MOST_REPEATED]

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
