"""Cleaning and converting the cells of a column."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from audit.inputs.data import NO_VALUE, UNKNOWN, as_floats, holds_numbers
from audit.stats.arrays import Ints
from evenface.readers.formats.table import InputTable

NO_LABEL_WORDS = frozenset(
    {"?", "??", "???", ".", "--", "undefined", "unk", "missing", "not known", "not stated"}
    | {"not given", "unspecified", "undetermined", "unlabelled", "unlabeled", "unsure"}
    | {"cannot tell", "prefer not to say", "<na>", "(blank)", "#value!", "#ref!", "nil"}
)
"""What people and programs write in place of a label or an id."""

_THOUSANDS_OR_DECIMAL = r"[+-]?[1-9]\d{0,2},\d{3}"
_ITEM = r"\s*(?:'([^']*)'|([^\s\[\](),]+))\s*"
_ARRAY_OF_ONE = (
    rf"^(?:\[+{_ITEM}\]+|\({_ITEM},\)"
    rf"|(?:tensor|array|(?:np|numpy)\.\w+|tf\.Tensor)\(\[*{_ITEM}\]*(?:,\s*\w+=.*)?\))$"
)


def unwrap_arrays(column: pd.Series) -> pd.Series:
    """Take each value out of a printed array of one, such as `tensor([0.89])` or `('a.mp4',)`."""
    if holds_numbers(column) or not column.str.endswith(("]", ")")).any():
        return column
    return column.str.replace(_ARRAY_OF_ONE, r"\1\2\3\4\5\6", regex=True)


def parse_numbers(column: pd.Series) -> pd.Series[float]:
    """Read a column, with decimal commas and percentages. What is no finite number is NaN."""
    if holds_numbers(column) or not column.str.contains("[,%\u2212]").any():
        return as_floats(column)
    digits = column.str.removesuffix("%").str.strip()
    digits = digits.str.replace(",", ".").str.replace("\u2212", "-")
    return as_floats(digits) / np.where(mark_percentages(column), 100, 1)


def mark_percentages(column: pd.Series) -> pd.Series[bool]:
    if holds_numbers(column):
        return pd.Series(False, column.index)
    return column.str.endswith("%", na=False)


def mark_unknown(column: pd.Series) -> pd.Series[bool]:
    """Mark the cells of a numeric column that say, in some way, that there is no value."""
    if holds_numbers(column):
        return column.isna()
    return column.isna() | column.str.lower().isin([UNKNOWN, *NO_VALUE])


def mark_ambiguous_commas(text: pd.Series[str]) -> pd.Series[bool]:
    """Mark cells such as `1,200`, unless another cell shows that the comma is a decimal one."""
    either = text.str.fullmatch(_THOUSANDS_OR_DECIMAL, na=False)
    decimal = text.str.contains(",", na=False) & ~either
    return either & (not decimal.any())


def map_distinct(text: pd.Series[str], convert: Callable[[str], str | None]) -> pd.Series[str]:
    """Convert each distinct cell once. `map` would make a Python object of every cell."""
    codes, distinct = pd.factorize(text)
    converted = pd.array([convert(value) for value in distinct], dtype="str")
    return pd.Series(converted.take(codes, allow_fill=True), text.index)


def find_positions(names: pd.Series[str], among: pd.Series[str]) -> Ints:
    """Find where each name first stands `among` the others, or -1."""
    found = pyarrow.compute.index_in(
        *(pyarrow.array(each, pyarrow.large_string()) for each in (names, among))
    )
    return np.asarray(found.fill_null(-1), dtype=np.int64)


def blank_missing(column: pd.Series) -> pd.Series:
    """Empty the cells that programs write for a missing value, such as `NA`."""
    if holds_numbers(column):
        return column
    empty = column.str.lower().isin(NO_VALUE)
    return column.mask(empty) if empty.any() else column


def read_numbers(
    table: InputTable, column: str, advice: str = "Leave the cell empty if there is none."
) -> pd.Series[float]:
    """Read a column of numbers, with NaN where it has none, and refuse any other cell."""
    stated = blank_missing(unwrap_arrays(table.rows[column]))
    parsed = parse_numbers(stated)
    wrong = stated.notna() & parsed.isna()
    table.reject(wrong, column, f"is not a number. {advice}")
    return parsed


def normalise_paths(text: pd.Series[str]) -> pd.Series[str]:
    """Write paths with forward slashes, and without a leading `./`."""
    text = unwrap_arrays(text) if text.str.endswith(("']", "',)")).any() else text
    if not (text.str.contains("\\", regex=False) | text.str.startswith("./")).any():
        return text  # Without a copy.
    return text.str.replace("\\", "/").str.removeprefix("./")


def normalise_text(value: str) -> str:
    """Normalise text for comparison: its case, spacing, Unicode form and final full stop."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")


def normalise_code(value: str) -> str:
    """Spell a value for comparison. A spreadsheet may write the code 1 as `1.0` or `1,0`."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", normalise_text(value))


def repair_encoding(value: str) -> str:
    """Mend UTF-8 that was read as Windows-1252, as in a file that joins two exports."""
    try:
        # Five bytes have no character in Windows-1252, and are read as in Latin-1.
        raw = b"".join(each.encode("latin-1" if each < "\xa0" else "cp1252") for each in value)
        return raw.decode()
    except UnicodeError:
        return value


def unify_spellings(column: pd.Series) -> pd.Series:
    """Choose one spelling for each value: `white` and `White` are the commoner of the two."""
    if holds_numbers(column):
        return column
    counts = column.value_counts().to_dict()
    ranked = sorted(map(str, counts), key=lambda value: (-counts[value], len(value), value))
    usual: dict[str, str] = {UNKNOWN: UNKNOWN}
    ranked.sort(key=lambda value: normalise_code(value) != normalise_text(value))
    spellings = {
        value: usual.setdefault(normalise_code(value), " ".join(value.split())) for value in ranked
    }
    return map_distinct(column, spellings.get)
