"""Tables in Parquet: one file, or a folder of parts."""

from __future__ import annotations

import io
from contextlib import AbstractContextManager
from decimal import Decimal

import pandas as pd
import pyarrow
import pyarrow.parquet

from evenface.errors import InputError, refuse_on
from evenface.readers.formats.limits import check_size
from evenface.readers.formats.parts import Parts


def read_parquet(raw: bytes, name: str) -> pd.DataFrame:
    with _explain_damage(name):
        stated = pyarrow.parquet.read_metadata(io.BytesIO(raw))
        check_size(name, stated.num_rows, stated.num_columns)
        return as_frame(pyarrow.parquet.read_table(io.BytesIO(raw)))


def require_same_columns(parts: Parts, name: str) -> bool:
    """Refuse files with different columns, and say whether the columns' types agree too."""
    with _explain_damage(name):
        schemas = [pyarrow.parquet.read_schema(file) for file in parts.files]
    if len({tuple(schema.names) for schema in schemas}) > 1:
        raise InputError(f"The files in {name} have different columns. Name one table.")
    return len({tuple(map(str, schema.types)) for schema in schemas}) == 1


def read_parquet_parts(parts: Parts, name: str) -> pd.DataFrame:
    """Read the parts as one table. A subfolder such as `split=test` gives a column."""
    require_same_columns(parts, name)
    with _explain_damage(name):
        stated = [pyarrow.parquet.read_metadata(file) for file in parts.files]
        check_size(name, sum(each.num_rows for each in stated), stated[0].num_columns)
        tables = []
        for file in parts.files:
            table = pyarrow.parquet.ParquetFile(file).read()
            for key, value in parts.read_partition(file).items():
                if key not in table.column_names:  # As text, since `person=007` is no number.
                    text = pyarrow.scalar(value, pyarrow.string())
                    table = table.append_column(key, pyarrow.repeat(text, len(table)))
            tables.append(table)
        return as_frame(pyarrow.concat_tables(tables, promote_options="permissive"))


def as_frame(table: pyarrow.Table) -> pd.DataFrame:
    # By default, whole numbers with an empty cell among them become floats, which keep 53 bits.
    frame: pd.DataFrame = table.to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pyarrow.types.is_integer(kind) else None
    )
    for place, (_, column) in enumerate(frame.items()):
        first = column.dropna().head(1).tolist() if column.dtype == object else []
        if first and isinstance(first[0], Decimal):
            frame.isetitem(place, column.map(_format_decimal, na_action="ignore").to_numpy())
    return frame


def _format_decimal(number: Decimal) -> str:
    """Spell `0E-10` as 0, and `1.5000000000` as 1.5."""
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _explain_damage(name: str) -> AbstractContextManager[None]:
    kinds = OSError, ValueError, LookupError, TypeError, pyarrow.ArrowException
    return refuse_on(*kinds, message=f"{name} is a damaged Parquet file. Export it again.")
