"""Reading numbers as people and spreadsheets write them."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from audit.inputs.data import NO_VALUE, UNKNOWN

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_THOUSANDS_OR_DECIMAL = r"[+-]?[1-9]\d{0,2},\d{3}"


def parse_numbers(text: pd.Series[str]) -> pd.Series[float]:
    """Read a column, with decimal commas and percentages. What is no finite number is NaN."""
    with suppress(pyarrow.ArrowInvalid):  # Most columns hold plain numbers and nothing else.
        plain = pyarrow.array(text, pyarrow.large_string()).cast(pyarrow.float64())
        if pyarrow.compute.all(pyarrow.compute.is_finite(plain)).as_py():
            return pd.Series(np.asarray(plain, dtype=np.float64), text.index, dtype=float)
    is_percentage = text.str.endswith("%", na=False)
    digits = text.str.removesuffix("%").str.strip().str.replace(",", ".").str.replace("\u2212", "-")
    numbers = digits.where(digits.str.fullmatch(_NUMBER, na=False)).astype(np.float64)
    return numbers.where(np.isfinite(numbers)) / np.where(is_percentage, 100, 1)


def means_unknown(text: pd.Series[str]) -> pd.Series[bool]:
    """Mark the cells of a numeric attribute that say, in some way, that there is no value."""
    return text.isna() | text.str.lower().isin([UNKNOWN, *NO_VALUE])


def ambiguous_commas(text: pd.Series[str]) -> pd.Series[bool]:
    """Mark cells such as `1,200`, unless another cell shows that the comma is a decimal one."""
    either = text.str.fullmatch(_THOUSANDS_OR_DECIMAL, na=False)
    decimal = text.str.contains(",", na=False) & ~either
    return either & (not decimal.any())
