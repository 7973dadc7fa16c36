"""The one reader of tables: any format in, tidy text out, with errors that point at the cell."""

from __future__ import annotations

import hashlib
import os
import re
import unicodedata
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from audit.record.provenance import InputFile
from evenface.errors import InputError, shortened
from evenface.readers.formulas import unguarded
from evenface.readers.table_formats import check_size, numbered, parse
from evenface.readers.text import read_bytes

TableSource = str | os.PathLike[str] | pd.DataFrame

ALIASES = {
    "video": ("filename", "file", "path", "video_id", "video_name"),
    "person": ("person_id", "subject_id", "subject"),
    "source_video": ("original",),
}
"""Other names that a column is known by, used only where its own is absent."""


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    rows: pd.DataFrame
    """Text without surrounding space, missing where empty, indexed by row number."""
    origin: InputFile
    notices: list[str] = field(default_factory=list)

    def __contains__(self, column: str) -> bool:
        return column in self.rows

    def column(self, name: str) -> pd.Series[str]:
        """Return a column, empty throughout if the table lacks it."""
        if name in self.rows:
            return self.rows[name]
        return pd.Series(np.nan, index=self.rows.index, dtype="str")

    def require(self, *columns: str, otherwise: str = "") -> None:
        for column in columns:
            if column not in self.rows:
                raise InputError(
                    f"{self.name} has no column {column!r}; it has {', '.join(self.rows.columns)}. "
                    f"Add it, or map one to it, as in --column {column}=NAME.{otherwise}"
                )

    def limit(self, values: pd.Series, column: str, most: int) -> None:
        if (count := values.nunique()) > most:
            raise InputError(
                f"{self.name} has {count:,} values of {column}, and the limit is {most}. Check "
                "that it is the right column."
            )

    def reject(self, wrong: pd.Series[bool], column: str, problem: str) -> None:
        """Raise for the first row marked `wrong`. `problem` follows the value and gives the fix."""
        rows = wrong.index[wrong.to_numpy(dtype=bool)]
        if len(rows) == 0:
            return
        value = self.column(column).loc[rows[0]]
        shown = "an empty cell" if pd.isna(value) else repr(shortened(value, 80))
        others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        raise InputError(f"{self.name}, row {rows[0]}{others}, column {column}: {shown} {problem}")


class ColumnMap:
    """Our names for columns to the user's. It remembers which of them some table had."""

    def __init__(self, columns: Mapping[str, str] | None = None) -> None:
        self.names = {column_name(k): column_name(v) for k, v in (columns or {}).items()}
        self._unseen = dict(self.names)

    def renames(self, headers: Container[str], role: str) -> dict[str, str]:
        """Map their names to ours. Only the score table has a score, whatever others are headed."""
        found = {
            theirs: ours
            for ours, theirs in self.names.items()
            if theirs in headers and (ours != "score" or role == "scores")
        }
        self._unseen = {k: v for k, v in self._unseen.items() if v not in found}
        return found

    def require_all_seen(self) -> None:
        """Refuse a mapping that no table has used.

        A misspelt name would leave another column standing in for the one that was meant.
        """
        if self._unseen:
            ours, theirs = next(iter(self._unseen.items()))
            raise InputError(f"No table has the column {theirs!r}, given for {ours}. Correct it.")


def column_name(text: str) -> str:
    """Spell a header, flag or setting as it is inside: ` Face ID` is `face_id`."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", text).strip().lower())


def read_table(
    source: TableSource, role: str, keys: Sequence[str], columns: ColumnMap | None = None
) -> Table:
    """Read a table as text. The header is the first row that names one of `keys`."""
    columns = columns or ColumnMap()
    names = {n for key in keys for n in (key, columns.names.get(key, key), *ALIASES.get(key, ()))}
    if isinstance(source, pd.DataFrame):
        name = f"the {role} table"
        frame = _as_text(numbered(source), name)
        raw = frame.to_csv(index=False).encode()
    else:
        name = str(source)
        raw = read_bytes(Path(source))
        frame = _as_text(
            parse(raw, name, lambda cells: not names.isdisjoint(map(column_name, cells))), name
        )
        frame = _without_guards(frame)
    table = Table(
        name, _named(frame, name, columns, role).dropna(how="all"), origin_of(role, source, raw)
    )
    if not any(key in table for key in keys):
        table.require(keys[0])
    if table.rows.empty:
        raise InputError(f"{name} has a header but no rows.")
    return table


def origin_of(role: str, source: TableSource, raw: bytes) -> InputFile:
    name = "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name
    return InputFile(role=role, name=name, sha256=hashlib.sha256(raw).hexdigest())


def _as_text(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    check_size(name, *frame.shape)

    def as_text(column: pd.Series) -> pd.Series[str]:
        text = column.astype("str").str.strip()
        # A column of whole numbers with a gap in it is stored as floats.
        if pd.api.types.is_float_dtype(column):
            text = text.str.removesuffix(".0")
        elif not isinstance(column.dtype, pd.StringDtype) and text.str.endswith(".0").any():
            was_float = column.astype(object).map(lambda value: isinstance(value, float))
            text = text.mask(was_float, text.str.removesuffix(".0"))
        return text.mask(blank) if (blank := text == "").any() else text

    texts = {position: as_text(column) for position, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(texts, index=frame.index).set_axis(frame.columns, axis=1)


def _without_guards(frame: pd.DataFrame) -> pd.DataFrame:
    """Take off the apostrophes that guard against formulas, as Evenface's own files have them."""
    columns = {place: unguarded(column) for place, (_, column) in enumerate(frame.items())}
    header = unguarded(pd.Series([str(name) for name in frame.columns], dtype="str"))
    return pd.DataFrame(columns, frame.index, copy=False).set_axis(header.tolist(), axis=1)


def _named(frame: pd.DataFrame, name: str, columns: ColumnMap, role: str) -> pd.DataFrame:
    frame = frame.set_axis([column_name(str(column)) for column in frame.columns], axis=1)
    # A column without a name is a saved index, or the edge of a spreadsheet.
    frame = frame.loc[:, [not re.fullmatch(r"(unnamed:_\d+)?", column) for column in frame.columns]]
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"{name} has two columns called {twice[0]!r}. Rename or remove one.")
    renames = columns.renames(frame.columns, role)
    displaced = [ours for ours in renames.values() if ours in frame and ours not in renames]
    frame = frame.drop(columns=displaced).rename(columns=renames)
    for ours, aliases in ALIASES.items():
        if ours not in frame and (found := [alias for alias in aliases if alias in frame]):
            frame = frame.rename(columns={found[0]: ours})
    return frame
