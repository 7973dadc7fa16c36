"""What the text in a cell means."""

from __future__ import annotations

import unicodedata

import numpy as np
import pandas as pd

from audit.data import NO_VALUE, UNKNOWN
from evenface.readers.table import Table

LABELS = {
    **dict.fromkeys(("real", "0", "0.0", "0,0", "false"), "real"),
    **dict.fromkeys(("fake", "1", "1.0", "1,0", "true"), "fake"),
}

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


def labels(table: Table) -> pd.Series[str]:
    text = table.column("label")
    parsed = text.str.lower().map(LABELS).astype("str")
    table.reject(parsed.isna(), "label", "is not a label. Use real or fake, or 0 and 1 (1 = fake).")
    return parsed


def optional(text: pd.Series[str]) -> pd.Series[str]:
    return text.mask(text.str.lower().isin(NO_VALUE))


def numbers(table: Table, column: str) -> pd.Series[float]:
    """Decimal commas and percentages are understood. NaN where there is no value."""
    text = optional(table.column(column))
    percent = text.str.endswith("%", na=False)
    digits = text.str.removesuffix("%").str.strip().str.replace(",", ".").str.replace("\u2212", "-")
    wrong = text.notna() & ~digits.str.fullmatch(_NUMBER, na=False)
    table.reject(wrong, column, "is not a number. Leave the cell empty if there is none.")
    return digits.astype(np.float64) / np.where(percent, 100, 1)


def file_names(text: pd.Series[str]) -> pd.Series[str]:
    return text.str.replace("\\", "/").str.removeprefix("./")


def plain(value: str) -> str:
    """Without the differences that nobody means: case, spacing, Unicode forms, a final stop."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")


def categories(text: pd.Series[str]) -> pd.Series[str]:
    """One spelling for each value: `white` and `White` are the commoner of the two."""
    counts = text.value_counts().to_dict()
    ranked = sorted(map(str, counts), key=lambda value: (-counts[value], len(value), value))
    usual: dict[str, str] = {UNKNOWN: UNKNOWN}
    spellings = {value: usual.setdefault(plain(value), " ".join(value.split())) for value in ranked}
    return text.map(spellings).astype("str")
