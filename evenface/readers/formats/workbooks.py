"""Tables in Excel workbooks."""

from __future__ import annotations

import io
import re
import zipfile
from bisect import bisect
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import column_index_from_string, get_column_letter

from evenface.errors import InputError, refuse_on
from evenface.readers.formats.header import ROWS_ABOVE_HEADER, Header, Layout
from evenface.readers.formats.limits import MOST_BYTES, MOST_COLUMNS

_UNCOMPUTED = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')


def parse_workbook(
    raw: bytes, name: str, wanted: Header, notices: list[str]
) -> tuple[pd.DataFrame, Layout]:
    """Parse a table into columns that are not yet named, indexed by the rows' numbers."""
    unreadable = f"{name} is not a workbook that can be read. Save it as CSV, or unpack a zip file."
    with refuse_on(Exception, message=unreadable):  # Zip, XML and openpyxl each have their own.
        parts = zipfile.ZipFile(io.BytesIO(raw))
        if sum(part.file_size for part in parts.infolist()) > MOST_BYTES:
            raise ValueError("it unpacks to too much")
        if any(_UNCOMPUTED.search(parts.read(n)) for n in parts.namelist() if "worksheets/" in n):
            notices.append(
                "The workbook has formulas that were never computed, and their cells are read as "
                "empty. Open it in a spreadsheet program and save it."
            )
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        sheets = {sheet.title: _read_sheet(sheet, name, parts) for sheet in book.worksheets}
    tops = {
        title: sheet.head(ROWS_ABOVE_HEADER).astype(str).to_numpy().tolist()
        for title, sheet in sheets.items()
    }
    found = wanted.find_named(tops)
    if not found:
        # The table is the longest sheet, and the others are notes on it.
        title = max(sheets, key=lambda each: len(sheets[each]))
        first_row = tops[title][0] if tops[title] else []
        found[title] = wanted.find_by_shape(tops[title]) or Layout(1, first_row)
    if len(found) > 1:
        raise InputError(f"{name} has such a table on sheets {', '.join(found)}. Keep one of them.")
    ((title, layout),) = found.items()
    below = sheets[title].iloc[layout.start :]
    return below.set_axis(below.index + 1), layout


def _read_sheet(sheet: Any, name: str, parts: zipfile.ZipFile) -> pd.DataFrame:
    """Read a sheet's cells. `read_excel` would fill out every row to reach a stray cell."""
    sheet.reset_dimensions()
    rows: dict[int, dict[int, Any]] = {}
    for number, row in enumerate(sheet.iter_rows(values_only=True)):
        if cells := {place: cell for place, cell in enumerate(row) if cell is not None}:
            rows[number] = cells
        if cells and max(cells) >= MOST_COLUMNS:
            raise InputError(
                f"{name} has a cell at {get_column_letter(max(cells) + 1)}{number + 1} of the "
                f"sheet {sheet.title}, past the limit of {MOST_COLUMNS:,} columns. Delete it, or "
                "save the table alone as CSV."
            )
    # A sheet that is read as a stream does not know its merged cells.
    _fill_merged_cells(rows, parts.read(sheet._worksheet_path))
    frame = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)
    return frame.sort_index(axis=1).fillna("")


def _fill_merged_cells(rows: dict[int, dict[int, Any]], xml: bytes) -> None:
    """Give every row of a merged cell its value, which the file keeps in the first alone."""
    numbers = list(rows)
    for merged in _MERGED.finditer(xml):
        place = column_index_from_string(merged[1].decode()) - 1
        first, last = int(merged[2]) - 1, int(merged[3]) - 1
        if place in rows.get(first, ()):
            for number in numbers[bisect(numbers, first) : bisect(numbers, last)]:
                rows[number].setdefault(place, rows[first][place])
