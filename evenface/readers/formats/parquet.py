"""Tables in Parquet: one file, or a folder of parts."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.dataset
import pyarrow.parquet

from evenface.errors import InputError, refuse_on
from evenface.readers.formats.limits import MOST_BYTES, check_size


def read_parquet(raw: bytes, name: str) -> pd.DataFrame:
    with _explain_damage(name):
        stated = pyarrow.parquet.read_metadata(io.BytesIO(raw))
        check_size(name, stated.num_rows, stated.num_columns)
        return _as_frame(pyarrow.parquet.read_table(io.BytesIO(raw)))


def list_parts(folder: Path) -> list[Path]:
    """List a folder's Parquet files. Names that start with `_` or `.` are a writer's own."""
    files = sorted(folder.rglob("*.parquet")) if folder.is_dir() else []
    names = {file: file.relative_to(folder).parts for file in files if file.is_file()}
    return [file for file, parts in names.items() if not any(part[0] in "._" for part in parts)]


def read_parquet_folder(folder: Path, parts: Sequence[Path]) -> pd.DataFrame:
    """Read the parts as one table. A subfolder such as `split=test` gives a column."""
    name = str(folder)
    if sum(part.stat().st_size for part in parts) > MOST_BYTES:
        raise InputError(f"{name} is larger than {MOST_BYTES >> 30} GB. Audit a part of it.")
    with _explain_damage(name):
        if len({tuple(pyarrow.parquet.read_schema(part).names) for part in parts}) > 1:
            raise InputError(f"The files in {name} have different columns. Name one table.")
        keys = [each.partition("=") for each in parts[0].relative_to(folder).parent.parts]
        # As text, since `person=007` is no number.
        schema = pyarrow.schema([(key, pyarrow.string()) for key, is_key, _ in keys if is_key])
        whole = pyarrow.dataset.dataset(
            list(map(str, parts)),
            partitioning=pyarrow.dataset.partitioning(schema, flavor="hive"),
            partition_base_dir=name,
        )
        check_size(name, whole.count_rows(), len(whole.schema))
        return _as_frame(whole.to_table())


def _as_frame(table: pyarrow.Table) -> pd.DataFrame:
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
