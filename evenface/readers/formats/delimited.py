"""Tables in text, with commas, semicolons, tabs, bars or spaces between their cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from evenface.errors import InputError
from evenface.readers.formats.header import (
    FILE_NAME,
    ROWS_ABOVE_HEADER,
    Header,
    Layout,
    Rows,
    find_usual_width,
)
from evenface.readers.formats.limits import check_size

DELIMITERS = ",;\t|"
SPACE = " "

_RULE = re.compile(r"^[|+: ]*-{3}[-|+: ]*$", re.MULTILINE)


def parse_delimited(text: str, name: str, wanted: Header) -> tuple[pd.DataFrame, Layout]:
    """Parse a table into columns that are not yet named, indexed by the lines' numbers."""
    text = _blank_ruling(text)
    top = text[: 1 << 20].split("\n")[:ROWS_ABOVE_HEADER]
    try:
        split_by = {each: [_split(line, each) for line in top] for each in DELIMITERS + SPACE}
    except csv.Error as error:
        raise InputError(f"{name} cannot be read as a table ({error}). Save it as CSV.") from error
    if (chosen := _choose_layout(split_by, wanted)) is None:
        # The first line stands for a header, so that an error can say what the file has.
        first = max((split_by[each][0] for each in DELIMITERS), key=len)
        return pd.DataFrame(columns=range(len(first))), Layout(1, first)
    delimiter, layout = chosen
    below = [row for row in split_by[delimiter][layout.start :] if row]
    if layout.names is None:
        return pd.DataFrame(below[:1]), layout
    body = text[sum(len(line) + 1 for line in top[: layout.start]) :]
    quotes_text = not layout.is_stated and top[layout.start - 1].startswith('"')
    names = layout.names
    # Under a bare comma, one more cell in every row is as likely the decimals of a number.
    if delimiter != "," or quotes_text:
        # Between spaces, a row with an empty cell looks shorter.
        whole = [row for row in below if delimiter != SPACE or len(row) == find_usual_width(below)]
        names = _add_heading_of_row_names(names, whole, wanted)
    if quotes_text:
        body = _empty_bare_na(body, delimiter)
    check_size(name, body.count("\n"), len(names))
    lines = filter(str.strip, top[layout.start :])
    is_padded = delimiter == SPACE and any(_is_padded(line, len(names)) for line in lines)
    frame = _read_cells(body, name, delimiter, len(names), layout.start + 1, is_padded=is_padded)
    return frame, replace(layout, names=names)


def _blank_ruling(text: str) -> str:
    """Blank the rule under a header and the count of rows, as a database's shell prints them."""
    if not (rule := _RULE.search(text[:9999])):
        return text
    return re.sub(r"\n\(\d+ rows?\)\s*$", "", text[: rule.start()] + text[rule.end() :])


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACE:
        return next(csv.reader([line.strip()], delimiter=SPACE, skipinitialspace=True), [])
    return next(csv.reader([line], delimiter=delimiter), [])


def _is_padded(line: str, width: int) -> bool:
    """Tell spaces that align columns from single ones, between which a cell can be empty."""
    return len(next(csv.reader([line], delimiter=SPACE))) != width


def _choose_layout(split_by: Mapping[str, Rows], wanted: Header) -> tuple[str, Layout] | None:
    """Choose the delimiter. Spaces come last, since they stand inside titles and values too."""
    named = wanted.find_named({delimiter: split_by[delimiter] for delimiter in DELIMITERS})
    widest = max(named.items(), key=lambda pair: len(pair[1].names or ()), default=None)
    if widest and len(widest[1].names or ()) > 1:
        return widest
    if layout := _find_spaced_header(split_by[SPACE], wanted):
        return SPACE, layout
    if widest:
        return widest
    shapes = [(each, wanted.find_by_shape(rows)) for each, rows in split_by.items()]
    return max(
        ((delimiter, layout) for delimiter, layout in shapes if layout),
        key=lambda pair: (pair[1].is_stated, pair[0] != SPACE, find_usual_width(split_by[pair[0]])),
        default=None,
    )


def _find_spaced_header(rows: Rows, wanted: Header) -> Layout | None:
    """Find a header that is as wide as the rows below it, which a title is only by chance."""
    found = [
        Layout(number + 1, row)
        for number, row in enumerate(rows)
        if len(row) > 1
        and wanted.find_named({SPACE: [row]})
        and find_usual_width(rows[number + 1 :]) in (len(row), len(row) + 1)
    ]
    return max(found, key=lambda layout: wanted.count_known(layout.names or ()), default=None)


def _add_heading_of_row_names(names: Sequence[str], below: Rows, wanted: Header) -> Sequence[str]:
    """Name a first column that has no cell in the header, as in R's `write.table` and CelebA."""
    firsts = [row[0] for row in below]
    is_wider = all(len(row) == len(names) + 1 for row in below) and any(row[-1] for row in below)
    if not is_wider or len(set(firsts)) < len(firsts):
        return names
    if wanted.names_rows(names):
        return ["", *names] if all(map(str.isdecimal, firsts)) else names
    are_files = all(re.fullmatch(FILE_NAME, first) for first in firsts)
    return ["video" if are_files else wanted.key, *names]


def _empty_bare_na(body: str, delimiter: str) -> str:
    """Empty the cells in which R, which puts all text in quotes, writes a missing value."""
    if "NA" not in body:
        return body
    inside = rf"[^{re.escape(delimiter)}\n]"
    return re.sub(rf'("[^"]*")|(?<!{inside})NA(?!{inside})', lambda m: m[1] or '""', body)


def _read_cells(
    body: str, name: str, delimiter: str, width: int, first_line: int, *, is_padded: bool
) -> pd.DataFrame:
    quoting = f"Put quotes around values that hold {delimiter!r}."
    # An added first line fixes the width, and leaves room to notice a row with a cell too many.
    widest = delimiter.join("x" * (width + 1))
    try:
        # In parts, since pandas makes a Python object of each cell before it packs them.
        with pd.read_csv(
            io.BytesIO(f"{widest}\n{body}".encode()),
            sep=r"\s+" if is_padded else delimiter,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=delimiter != SPACE,
            chunksize=100_000,
        ) as parts:
            frame = pd.concat(parts).iloc[1:]
    except pd.errors.ParserError as error:
        raise InputError(
            f"{name} has a row with too many cells or an unclosed quote, counting from the header: "
            f"{str(error).rpartition(': ')[2].strip()}. {quoting}"
        ) from error
    frame = frame.set_axis(pd.RangeIndex(first_line, first_line + len(frame)))

    def mark_filled(place: int) -> pd.Series[bool]:
        return frame[place].fillna("").str.strip() != ""

    if len(spilled := frame.index[mark_filled(width)]):
        raise InputError(
            f"{name}, row {spilled[0]}: it has more cells than the header's {width}. {quoting}"
        )
    if delimiter == SPACE:
        lines = body.split("\n")
        for row in frame.index[mark_filled(0) & ~mark_filled(width - 1)]:
            line = lines[row - first_line]
            if len(_split(line, SPACE)) < width and (is_padded or _is_padded(line, width)):
                raise InputError(
                    f"{name}, row {row}: it has fewer cells than the header's {width}, and "
                    "spaces do not show which is missing. Write NA in its place."
                )
    return frame.iloc[:, :-1]
