"""Giving a parsed table's columns plain types, and guarding its text against spreadsheets."""

from __future__ import annotations

import numpy as np
import pandas as pd

from audit.inputs.data import as_names, holds_numbers
from evenface.readers.formats.header import normalise_column_name
from evenface.readers.formats.limits import check_size

# Text that starts with apostrophes already gets one more, so that taking one off restores it.
_NEEDS_GUARD = r"'*(?:[=@\t\r]|[+-](?![\d.]*$))"


def escape_formulas(text: pd.Series[str]) -> pd.Series[str]:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not text.str.startswith(tuple("'=@+-\t\r")).any():
        return text
    return text.str.replace(f"^(?={_NEEDS_GUARD})", "'", regex=True)


def unescape_formulas(text: pd.Series[str]) -> pd.Series[str]:
    """Take off the apostrophe that `escape_formulas` put on."""
    if not text.str.startswith("'").any():
        return text
    return text.str.replace(f"^'(?={_NEEDS_GUARD})", "", regex=True)


def tidy_table(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    check_size(name, *frame.shape)
    columns = {place: tidy_column(column) for place, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(columns, index=frame.index).set_axis(frame.columns, axis=1)


def tidy_column(column: pd.Series) -> pd.Series:
    """Keep numbers, in a type that allows the gaps of a join, and make anything else text."""
    if column.dtype == object and set(map(type, column.dropna())) & {list, np.ndarray}:
        column = column.map(_take_only_number).infer_objects()
    if column.dtype == object and set(map(type, column.dropna())) == {float}:
        column = column.where(column.notna(), np.nan).astype(np.float64)
    if holds_numbers(column) and column.dtype != np.float16 and column.notna().any():
        if column.dtype.kind != "f":
            return column.astype("UInt64" if column.dtype.kind == "u" else "Int64")
        is_single = column.dtype in (np.float32, pd.Float32Dtype())
        return column.astype(np.float32 if is_single else np.float64)
    if isinstance(column.dtype, pd.DatetimeTZDtype):  # DuckDB and Spark do not see its zone.
        column = column.dt.tz_convert("UTC")
    text = column.astype("str").str.strip()
    if not isinstance(column.dtype, pd.StringDtype) and text.str.endswith(".0").any():
        # A whole number is one name, whether it was stored as an integer or as a float.
        was_float = column.astype(object).map(lambda value: isinstance(value, float))
        text = text.mask(was_float, text.str.removesuffix(".0"))
    return text.mask(blank) if (blank := text == "").any() else text


def _take_only_number(cell: object) -> object:
    """Take the number out of an array of one, as a network gives it for a batch of one."""
    if isinstance(cell, np.ndarray) and cell.size == 1:
        return _take_only_number(cell.ravel()[0])
    return _take_only_number(cell[0]) if isinstance(cell, list) and len(cell) == 1 else cell


def unescape_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Take off the apostrophes that guard against formulas, as Evenface's own files have them."""
    columns = {
        place: column if holds_numbers(column) else unescape_formulas(column)
        for place, (_, column) in enumerate(frame.items())
    }
    header = unescape_formulas(pd.Series([str(name) for name in frame.columns], dtype="str"))
    return pd.DataFrame(columns, frame.index, copy=False).set_axis(header.tolist(), axis=1)


def list_declared_categories(frame: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """List the categories that somebody chose, unlike those that pandas found by itself."""
    declared = {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            categories = column.cat.categories
            is_found = categories.is_monotonic_increasing and column.nunique() == len(categories)
            if column.cat.ordered or not is_found:
                names = as_names(tidy_column(categories.to_series())).dropna()
                declared[normalise_column_name(str(name))] = tuple(names)
    return declared
