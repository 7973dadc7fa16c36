"""A user's table inside an engine, and the excerpts of it that the readers are given."""

from __future__ import annotations

import csv
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.parquet

from audit.record.provenance import InputFile
from detectors.system.files import hash_file
from evenface.aggregation.engine import Engine, Files, NotInPlace, Source
from evenface.aggregation.spark_engine import is_spark_frame
from evenface.readers.formats.delimited import DELIMITERS
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.parquet import as_frame, require_same_columns
from evenface.readers.formats.parsers import number_rows
from evenface.readers.formats.parts import Parts, find_parts
from evenface.readers.formats.table import Excerpt, InputTable, describe_input, fingerprint

HEAD_ROWS = 2000
FEWEST_BYTES_A_ROW = 1
"""Even packed, a row with a name of its own takes this much."""


def list_files(source: str | os.PathLike[str]) -> Parts:
    path = Path(source)
    return find_parts(path) or Parts(path.parent, [path])


def bound_rows(source: object) -> int:
    """Give a number that a table's rows do not exceed, without reading them."""
    if isinstance(source, pd.DataFrame):
        return len(source)
    assert isinstance(source, str | os.PathLike)
    try:
        parts = list_files(source)
        if parts.are_parquet:
            return sum(pyarrow.parquet.read_metadata(file).num_rows for file in parts.files)
        return parts.bytes // FEWEST_BYTES_A_ROW
    except (OSError, pyarrow.ArrowException):  # The reader says what is wrong with it.
        return 0


def describe_source(source: object) -> Source:
    """Say how an engine is to read a table."""
    if is_spark_frame(source):
        return source
    if isinstance(source, pd.DataFrame):
        try:
            frame = number_rows(source).rename(columns=str)
            return pyarrow.Table.from_pandas(frame, preserve_index=False)
        except (pyarrow.ArrowException, ValueError) as error:
            raise NotInPlace("a column of several types, or two of one name") from error
    assert isinstance(source, str | os.PathLike)
    parts = list_files(source)
    keys = {tuple(parts.read_partition(file)) for file in parts.files}
    if len(keys) > 1:
        raise NotInPlace("folders that state different columns")
    if parts.are_parquet:
        if not require_same_columns(parts, str(source)):
            raise NotInPlace("files that give one column different types")
        return Files(parts.root, parts.files, keys.pop())
    headers = set(map(_read_first_line, parts.files))
    if len(headers) > 1:
        raise NotInPlace("files that start with different headers")
    header = headers.pop()
    split_by = {each: next(csv.reader([header], delimiter=each), []) for each in DELIMITERS}
    delimiter, headings = max(split_by.items(), key=lambda pair: len(pair[1]))
    # A title is saved with empty cells after it. One may be an index's, or follow the last comma.
    is_title = len(headings) < 2 or not all(map(str.strip, headings[1:-1]))
    if is_title or header.startswith(("{", "[")):
        raise NotInPlace("another format than Parquet, or CSV with its header in the first line")
    return Files(parts.root, parts.files, keys.pop(), delimiter, headings)


def _read_first_line(file: Path) -> str:
    try:
        with pyarrow.input_stream(str(file)) as stream:
            line: str = stream.read(1 << 16).splitlines()[0].decode("utf-8-sig")
    except (OSError, UnicodeError, IndexError) as error:
        raise NotInPlace("another format than Parquet, or CSV in UTF-8") from error
    return line


@dataclass(frozen=True, eq=False)
class OpenTable:
    engine: Engine
    view: str
    name: str
    headings: list[str]
    is_text: bool
    head: pyarrow.Table

    @classmethod
    def of(cls, engine: Engine, view: str, source: Source, name: str) -> OpenTable:
        headings = engine.open(view, source)
        head = engine.fetch_arrow(f"SELECT * FROM {view} LIMIT {HEAD_ROWS}")
        is_text = isinstance(source, Files) and source.delimiter is not None
        return cls(engine, view, name, headings, is_text, head)

    @property
    def columns(self) -> list[str]:
        return [f"c{number}" for number in range(len(self.headings))]

    def find(self, table: InputTable, ours: str) -> str:
        """Give the engine's name for a column that a reader has found in an excerpt."""
        headings = list(map(normalise_column_name, self.headings))
        if (theirs := table.heading(ours)) not in headings:
            raise NotInPlace(f"its {ours} in the paths of its videos")
        return self.columns[headings.index(theirs)]

    def type_of(self, column: str) -> pyarrow.DataType:
        return self.head.schema.field(column).type

    def excerpt(self, rows: pyarrow.Table, origin: InputFile, *, name: str = "") -> Excerpt:
        frame = as_frame(rows.select(self.columns)).set_axis(self.headings, axis=1)
        return Excerpt(frame, name or self.name, origin, self.is_text)


def describe_origin(role: str, source: object) -> InputFile:
    """Describe a whole table for the record, with the hash that a small one would have."""
    if is_spark_frame(source):  # Its bytes are not at hand. The cells stand in for them later.
        return InputFile(role=role, name="Spark DataFrame", sha256="")
    if isinstance(source, pd.DataFrame):
        return describe_input(role, source, fingerprint(source))
    assert isinstance(source, str | os.PathLike)
    if parts := find_parts(source):
        sha256 = hashlib.sha256(parts.list_hashes().encode()).hexdigest()
    else:
        sha256 = hash_file(Path(source))
    return InputFile(role=role, name=Path(source).name, sha256=sha256)
