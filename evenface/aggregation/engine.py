"""What the aggregation asks of an engine. All of its SQL is the same on both."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow

from detectors.system.progress import watch


class NotInPlace(Exception):
    """A table can be read only as a whole, in memory. The message says what it has."""


@dataclass(frozen=True)
class Files:
    root: Path
    paths: Sequence[Path]
    partition_keys: Sequence[str]
    """The columns that the folders state. They are text, since `person=007` is no number."""
    delimiter: str | None = None
    """None for Parquet."""
    headings: Sequence[str] = ()
    """Those of delimited files."""


Source: TypeAlias = Any
"""`Files`, a table of Arrow's, or a Spark DataFrame."""


class Engine(ABC):
    @abstractmethod
    def open(self, name: str, source: Source) -> list[str]:
        """Make a view of a table with the columns c0, c1 and so on, and give their headings."""

    @abstractmethod
    def define(self, name: str, query: str) -> None:
        """Make a view, which is worked out whenever it is used."""

    @abstractmethod
    def keep(self, name: str, *queries: str) -> None:
        """Work the rows of these queries out now, and keep them as one table."""

    @abstractmethod
    def put(self, name: str, table: pd.DataFrame) -> None:
        """Give the engine a small table."""

    @abstractmethod
    def fetch_arrow(self, query: str) -> pyarrow.Table: ...

    @abstractmethod
    def hash(self, *expressions: str) -> str:
        """Write a quick hash of 64 bits. It differs between engines, so no figure may use it."""

    @abstractmethod
    def from_hex(self, digits: str) -> str: ...

    @abstractmethod
    def quote(self, text: str) -> str:
        """Write a user's text as a literal."""

    @abstractmethod
    def measure_progress(self) -> float | None:
        """Give the share of the running query that is done. It is called from another thread."""

    @abstractmethod
    def expect_rows(self, rows: int) -> None:
        """Prepare for a log of this length."""

    @abstractmethod
    def expect_groups(self, groups: int) -> None:
        """Prepare for queries that have a group for each person and kind of row."""

    def estimate_distinct(self, column: str) -> str:
        """Write the rough count of a column's values, for `expect_groups`."""
        return f"approx_count_distinct({column})"

    def slice(self, key: str) -> list[str]:
        """Give conditions that share such groups out by a key, so that each part fits in memory."""
        return ["true"]

    def find_repeated(self, query: str) -> list[int | None]:
        """List some values that a query's one column, `hashed`, has twice, and any null."""
        found = self.fetch_arrow(
            f"SELECT hashed FROM ({query}) t GROUP BY hashed HAVING count(*) > 1 "
            f"OR hashed IS NULL ORDER BY hashed NULLS FIRST LIMIT {MOST_REPEATED}"
        )
        return list(found[0].to_pylist())

    def fetch(self, query: str) -> pd.DataFrame:
        frame: pd.DataFrame = self.fetch_arrow(query).to_pandas()
        return frame

    def fetch_number(self, query: str) -> int:
        return int(self.fetch_arrow(query)[0][0].as_py() or 0)

    def draw_lot(self, text: str) -> str:
        """Write a number under `LOTS` that follows from a text alone, and is as good as random."""
        return self.from_hex(f"substr(md5({text}), 1, 8)")

    def pass_over(self, description: str) -> AbstractContextManager[None]:
        return watch(description, self.measure_progress)


LOTS = 16**8
MOST_REPEATED = 1000


def write_number(value: float) -> str:
    """Write a float exactly. A bare literal would be a decimal."""
    return f"CAST('{float(value)!r}' AS DOUBLE)"
