"""The one reader of tables: any format in, tidy columns out, with errors that name the cell."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from audit.inputs.data import as_names
from audit.nouns import Nouns
from audit.record.provenance import InputFile
from detectors.video.formats import SOUND_TYPES, is_video
from evenface.errors import InputError, elide_middle, join_some
from evenface.readers.formats.conventions import Conventions
from evenface.readers.formats.header import (
    ALIASES,
    LIKELY_NAMES,
    NAME_COLUMNS,
    Header,
    normalise_column_name,
)
from evenface.readers.formats.limits import MOST_BYTES
from evenface.readers.formats.parquet import read_parquet_parts
from evenface.readers.formats.parsers import Parsed, number_rows, parse_table
from evenface.readers.formats.parts import Parts, find_parts
from evenface.readers.formats.text import read_bytes
from evenface.readers.formats.tidying import list_declared_categories, tidy_table, unescape_table


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Some rows of a table that is too large to read as a whole."""

    rows: pd.DataFrame
    name: str
    origin: InputFile
    is_text: bool


TableSource = str | os.PathLike[str] | pd.DataFrame

DISPLACED = "displaced:"
"""The prefix of a column whose name `--column` has given to another."""

_PATH_PART = re.compile(r"(folder|name):([1-9]\d?)")
BARE_VALUES = {"scores": "score", "videos": "label"}


@dataclass(frozen=True, eq=False)
class InputTable:
    """A user's table, with our names for its columns and the notices about reading it."""

    name: str
    rows: pd.DataFrame
    """Indexed by row number. A column that came as numbers keeps them, unless it is one of
    `NAME_COLUMNS`. Any other is text without surrounding space, and missing where empty."""
    origin: InputFile
    notices: list[str] = field(default_factory=list)
    original_names: Mapping[str, str] = field(default_factory=dict)
    """What the file calls the columns that were renamed."""
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The categories of the columns that declare them, in their order."""
    headings: Sequence[str] = ()
    """All the columns that the file has, by its own names."""
    ignored: Sequence[str] = ()
    has_stated_header: bool = False
    label_values: dict[str, str] = field(default_factory=dict)
    """What each value of the label column was read as, once it has been read."""
    is_excerpt: bool = False
    """If so, its rows' numbers mean nothing to the user."""
    nouns: Nouns = field(default_factory=Nouns)
    """The words that its notices use."""

    def __contains__(self, column: str) -> bool:
        return column in self.rows

    def column(self, name: str) -> pd.Series[str]:
        """Return a column as text, empty throughout if the table lacks it."""
        if name in self.rows:
            return as_names(self.rows[name])
        return pd.Series(np.nan, index=self.rows.index, dtype="str")

    def heading(self, column: str) -> str:
        """Return what the file calls a column."""
        return self.original_names.get(column, column)

    def find_column(self, heading: str) -> str | None:
        """Find a column by the file's name for it, or else by ours."""
        name = normalise_column_name(heading)
        renamed = (ours for ours, theirs in self.original_names.items() if theirs == name)
        return next((each for each in (*renamed, name) if each in self), None)

    def as_text(self) -> InputTable:
        """Return the table with every column as text, for a layout that holds only names."""
        return replace(self, rows=self.rows.apply(as_names))

    def drop_repeats(self) -> InputTable:
        """Return the first row of each combination of labels: enough to say where one stands."""
        labels = self.rows.drop(columns=[*NAME_COLUMNS, "score"], errors="ignore")
        return replace(self, rows=labels.select_dtypes(exclude="number").drop_duplicates())

    def renamed(self, theirs: str, ours: str) -> InputTable:
        rows = _spell_names(self.rows.rename(columns={theirs: ours}))
        return replace(
            self, rows=rows, original_names={**self.original_names, ours: self.heading(theirs)}
        )

    def require(self, *columns: str, otherwise: str = "") -> None:
        for column in columns:
            if column not in self.rows:
                raise InputError(
                    f"{self.name} has no column {column!r}; it has "
                    f"{join_some(map(self.heading, self.rows.columns))}. "
                    f"Add it, or map one to it, as in --column {column}=NAME.{otherwise}"
                )

    def limit_distinct(self, values: pd.Series, column: str, most: int) -> None:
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
        shown = "an empty cell" if pd.isna(value) else repr(elide_middle(value, 80))
        others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        place = f"row {rows[0]}{others}"
        if self.is_excerpt:
            key = "video" if "video" in self else "person"
            name = self.column(key).loc[rows[0]]
            place = "one row" if pd.isna(name) else f"the row of {key} {elide_middle(name, 80)}"
        raise InputError(f"{self.name}, {place}, column {self.heading(column)}: {shown} {problem}")


def read_table(
    source: TableSource | Excerpt,
    role: str,
    keys: Sequence[str],
    conventions: Conventions | None = None,
    *,
    needs_key: bool = True,
) -> InputTable:
    """Read a table. The header is the first row that names one of `keys`."""
    conventions = conventions or Conventions()
    value = BARE_VALUES.get(role, "value")
    header = Header(keys, conventions.columns, value, conventions.header)
    notices: list[str] = []
    name = f"the {role} table" if isinstance(source, pd.DataFrame) else str(source)
    has_stated_header = False
    with _refuse_surrogates(name):
        if isinstance(source, Excerpt):
            name, typed, raw = source.name, number_rows(source.rows), b""
            frame = tidy_table(typed, name)
            frame = unescape_table(frame) if source.is_text else frame
        elif isinstance(source, pd.DataFrame):
            typed, has_stated_header = _name_numbered_columns(number_rows(source), header)
            frame = tidy_table(typed, name)
            raw = fingerprint(frame)
        elif parts := find_parts(source):
            typed, has_stated_header = _read_parts(parts, name, header, conventions, notices)
            frame = tidy_table(typed, name)
            frame = frame if parts.are_parquet else unescape_table(frame)
            raw = parts.list_hashes().encode()
        else:
            raw = read_bytes(Path(source))
            typed, has_stated_header = parse_table(raw, name, header, conventions.encoding, notices)
            frame = unescape_table(tidy_table(typed, name))
    declared = list_declared_categories(typed)
    del typed  # It may be large.
    frame = _normalise_headings(frame, name)
    headings = tuple(frame.columns)
    frame, original_names = _rename_columns(frame, conventions, role)
    rows = _spell_names(frame.dropna(how="all"))
    origin = describe_input(role, source, raw)
    table = InputTable(
        name,
        rows,
        origin,
        notices,
        original_names,
        declared,
        headings,
        conventions.ignore,
        has_stated_header,
        is_excerpt=isinstance(source, Excerpt),
        nouns=conventions.nouns,
    )
    if "video" in keys and keys[0] not in table:
        table = _adopt_name_column(table)
    if needs_key and not any(key in table for key in keys):
        table.require(keys[0])
    if table.rows.empty:
        raise InputError(f"{name} has a header but no rows.")
    return _add_path_parts(table, conventions) if role in BARE_VALUES else table


def _read_parts(
    parts: Parts, name: str, header: Header, conventions: Conventions, notices: list[str]
) -> Parsed:
    """Read several files as one table, whose rows are numbered through all of them."""
    if parts.bytes > MOST_BYTES:
        raise InputError(f"{name} is larger than {MOST_BYTES >> 30} GB. Audit a part of it.")
    if parts.are_parquet:
        return Parsed(number_rows(read_parquet_parts(parts, name)))
    parsed = [
        parse_table(read_bytes(file), str(file), header, conventions.encoding, notices)
        for file in parts.files
    ]
    if len({frozenset(each.frame.columns) for each in parsed}) > 1:
        raise InputError(f"The files in {name} have different columns. Name one table.")
    frames = [
        each.frame.assign(
            **{k: v for k, v in parts.read_partition(f).items() if k not in each.frame}
        )
        for f, each in zip(parts.files, parsed, strict=True)
    ]
    return Parsed(number_rows(pd.concat(frames), first=2), parsed[0].has_stated_header)


def _name_numbered_columns(frame: pd.DataFrame, header: Header) -> Parsed:
    """Name the columns of a DataFrame that was read without a header."""
    stated = header.find_stated(frame.shape[1])
    if stated is None or frame.columns.dtype.kind != "i":
        return Parsed(frame)
    return Parsed(frame.set_axis(list(stated), axis=1), has_stated_header=True)


@contextmanager
def _refuse_surrogates(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        around = ascii(error.object[max(error.start - 30, 0) : error.end + 10])
        raise InputError(
            f"{name} has half of a character, as where an emoji was cut off, in {around}. Take it "
            "out, or export the table again."
        ) from error


def adopt_likely_column(table: InputTable, ours: str) -> InputTable:
    """Take a column by a name that research code gives it, if the table lacks ours."""
    return adopt_column(table, ours, [name for name in LIKELY_NAMES[ours] if name in table][:1])


def adopt_column(table: InputTable, ours: str, candidates: Sequence[str]) -> InputTable:
    """Take the only candidate for a column that the table lacks. Between two, nothing is chosen."""
    if ours in table or len(candidates) != 1:
        return table
    if table.origin.role != "scores":  # A table of scores always has its whole reading shown.
        # The medium may be known only from these very names, so it is not named.
        meaning = "names of the files" if ours == "video" else ours
        table.notices.append(f"The column {candidates[0]} is read as the {meaning}.")
    return table.renamed(candidates[0], ours)


def _adopt_name_column(table: InputTable) -> InputTable:
    if [name for name in LIKELY_NAMES["video"] if name in table] == ["utterance"]:
        table = _adopt_file_names(table)  # Beside a file's name, it is what was said.
    return _adopt_file_names(adopt_likely_column(table, "video"))


def _adopt_file_names(table: InputTable) -> InputTable:
    """Take the column that names files of video, pictures or sound, whatever its heading."""
    if "video" in table or table.rows.empty:
        return table
    others = [name for name in table.rows.columns if name not in NAME_COLUMNS]
    tops = {name: table.column(name).head(100).fillna("") for name in others}
    return adopt_column(table, "video", [n for n, top in tops.items() if all(map(_is_media, top))])


def _is_media(name: str) -> bool:
    return is_video(Path(name)) or name.lower().endswith(tuple(SOUND_TYPES))


def split_path(paths: pd.Series[str], part: Literal["folder", "name"]) -> pd.DataFrame:
    """Split paths into their folders, or their file names into words. Columns count from 1."""
    paths = paths.str.replace("\\", "/").str.removeprefix("./").str.lstrip("/")
    if part == "folder":
        parts = paths.str.replace(r"/?[^/]*$", "", regex=True).str.split("/", expand=True)
    else:
        stems = paths.str.replace(r"^.*/|\.[A-Za-z]\w{1,3}$", "", regex=True)
        parts = stems.str.split(r"[_\-. ]+", expand=True, regex=True)
    return parts.mask(parts == "").rename(columns=lambda place: place + 1)


def _add_path_parts(table: InputTable, conventions: Conventions) -> InputTable:
    """Add the columns that are mapped to a part of the video's path, as in `person=folder:1`."""
    for ours, theirs in conventions.columns.items():
        if (asked := _PATH_PART.fullmatch(theirs)) and "video" in table:
            parts = split_path(table.column("video"), "folder" if asked[1] == "folder" else "name")
            if int(asked[2]) in parts and parts[int(asked[2])].notna().any():
                rows = table.rows.assign(**{theirs: parts[int(asked[2])].astype("str")})
                table = replace(table, rows=rows.drop(columns=ours, errors="ignore"))
                table = table.renamed(theirs, ours)
    return table


def describe_input(role: str, source: TableSource | Excerpt, raw: bytes) -> InputFile:
    """Describe an input for the record: its role, its name and the hash of its bytes."""
    if isinstance(source, Excerpt):
        return source.origin
    name = "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name
    return InputFile(role=role, name=name, sha256=hashlib.sha256(raw).hexdigest())


def fingerprint(frame: pd.DataFrame) -> bytes:
    """Stand in for a file's bytes in the hash of a DataFrame."""
    header = "\n".join(map(str, frame.columns)).encode()
    if frame.empty:
        return header
    rows = pd.util.hash_pandas_object(frame, index=False, categorize=False)
    return header + rows.to_numpy("<u8").tobytes()


def _spell_names(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**{n: as_names(frame[n]) for n in frame.columns if n in NAME_COLUMNS})


def _normalise_headings(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    frame = frame.set_axis([normalise_column_name(str(column)) for column in frame.columns], axis=1)
    # A column without a name is a saved index, the edge of a spreadsheet, or one to leave out.
    frame = frame.loc[:, [not re.fullmatch(r"(unnamed:_\d+|_)?", each) for each in frame.columns]]
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"{name} has two columns called {twice[0]!r}. Rename or remove one.")
    return frame


def _rename_columns(
    frame: pd.DataFrame, conventions: Conventions, role: str
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Give the columns our names, and say what the file called those that were renamed."""
    frame = frame.drop(columns=list(conventions.ignore), errors="ignore")
    renames = conventions.find_renames(frame.columns, role)
    # They may still say something, as a `label` does that is the detector's answer.
    displaced = [ours for ours in renames.values() if ours in frame and ours not in renames]
    renames |= {ours: DISPLACED + ours for ours in displaced}
    frame = frame.rename(columns=renames)
    for ours, aliases in ALIASES.items():
        if ours not in frame and (found := [alias for alias in aliases if alias in frame]):
            frame = frame.rename(columns={found[0]: ours})
            # Mapping a column to an alias is how a second table gets a heading of its own.
            theirs = next((name for name in renames if renames[name] == found[0]), found[0])
            renames[theirs] = ours
    if role != "scores":
        frame = frame.drop(columns=[DISPLACED + ours for ours in displaced])
    return frame, {ours: theirs for theirs, ours in renames.items()}
