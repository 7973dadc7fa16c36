"""The top of a table as its maker sees it, with its own headings."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.parquet

from evenface.errors import refuse_on
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import Header
from evenface.readers.formats.parquet import as_frame
from evenface.readers.formats.parsers import parse_table
from evenface.readers.formats.parts import DELIMITED, Parts, find_parts
from evenface.readers.formats.table import BARE_VALUES
from evenface.readers.formats.text import read_bytes
from evenface.readers.formats.tidying import tidy_table

MOST_BYTES_SHOWN = 8 << 20
MOST_ROWS_SHOWN = 100_000


def read_first_rows(
    path: Path, role: str, keys: tuple[str, ...], conventions: Conventions
) -> pd.DataFrame:
    """Read a table, or only the start of a large one."""
    parts = find_parts(path) or Parts(path.parent, [path])
    file = parts.files[0]
    with refuse_on(pyarrow.ArrowException, message=f"{file} is damaged. Export it again."):
        if file.is_file() and parts.are_parquet:
            parquet = pyarrow.parquet.ParquetFile(file)
            batches = [next(parquet.iter_batches(MOST_ROWS_SHOWN))] * bool(
                parquet.metadata.num_rows
            )
            frame = as_frame(pyarrow.Table.from_batches(batches, parquet.schema_arrow))
            return tidy_table(frame.assign(**parts.read_partition(file)), str(file))
        raw = _read_start(file)
    header = Header(keys, conventions.columns, BARE_VALUES.get(role, "value"), conventions.header)
    return tidy_table(
        parse_table(raw, str(file), header, conventions.encoding, []).frame, str(file)
    )


def _read_start(file: Path) -> bytes:
    is_large = file.is_file() and file.stat().st_size > MOST_BYTES_SHOWN
    if not (is_large and file.name.lower().endswith(DELIMITED)):
        return read_bytes(file)
    with pyarrow.input_stream(str(file)) as stream:
        start: bytes = stream.read(MOST_BYTES_SHOWN)
    # In UTF-16 a line ends with two bytes.
    end = b"\n\x00" if start.startswith(b"\xff\xfe") else b"\n"
    return start.rpartition(end)[0] + end
