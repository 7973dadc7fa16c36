"""Telling a file's format. Each gives a frame whose index is the row number that users see."""

from __future__ import annotations

import bz2
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from evenface.errors import InputError, elide_middle, refuse_on
from evenface.readers.formats import json_tables
from evenface.readers.formats.delimited import parse_delimited
from evenface.readers.formats.header import Header, Layout
from evenface.readers.formats.limits import MOST_BYTES, make_size_error
from evenface.readers.formats.parquet import read_parquet
from evenface.readers.formats.text import decode

_PARQUET, _WORKBOOK, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
BINARY_STARTS = (_PARQUET, _WORKBOOK, _OLD_EXCEL, *_PICKLES)
"""The first bytes of the formats that are not text."""
_OPENERS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# A title such as "[Confidential]" starts with a bracket too.
_JSON_START = re.compile(r'\s*"?(\[\s*([\[{\]"]|$)|\{\s*(\\?["}\']|$))')


class Parsed(NamedTuple):
    frame: pd.DataFrame
    has_stated_header: bool = False


class NoHeader(InputError):
    """A table has no header line, and none is stated for its `width`."""

    width: int


def decompress(raw: bytes, name: str) -> bytes:
    """Unpack gzip, bzip2 or xz. Anything else is returned as it is."""
    opener = next((each for start, each in _OPENERS.items() if raw.startswith(start)), None)
    if opener is None:
        return raw
    damaged = f"{name} is compressed, and is damaged or cut off. Copy or export it again."
    with refuse_on(OSError, EOFError, zlib.error, lzma.LZMAError, message=damaged):
        # Measured first, so that a file past the limit never takes that much memory.
        with opener(io.BytesIO(raw)) as file:
            if file.seek(MOST_BYTES + 1) > MOST_BYTES:
                raise InputError(
                    f"{name} unpacks to more than {MOST_BYTES >> 30} GB. Keep only the columns "
                    "that the audit needs."
                )
        with opener(io.BytesIO(raw)) as file:
            return bytes(file.read())


def parse_table(
    raw: bytes, name: str, header: Header, encoding: str | None, notices: list[str]
) -> Parsed:
    """Parse a table. The format is told from the content, since extensions are often wrong."""
    raw = decompress(raw, name)
    if raw.startswith(_PARQUET):
        return Parsed(number_rows(read_parquet(raw, name)))
    if raw.startswith(_PICKLES) or name.lower().endswith((".pkl", ".pickle")):
        raise InputError(
            f"{name} is a Python pickle, and loading one runs any code in it. Have its maker "
            "export the scores as CSV, with the columns video, label and score."
        )
    if raw.startswith(_WORKBOOK):
        from evenface.readers.formats.workbooks import parse_workbook  # openpyxl is slow to import.

        return _name_columns(*parse_workbook(raw, name, header, notices), name)
    if raw.startswith(_OLD_EXCEL):
        raise InputError(f"{name} is an old Excel file. Save it as .xlsx or CSV.")
    text, about_encoding = decode(raw, name, encoding)
    notices += about_encoding
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    if text.startswith(("//", "```")) and _JSON_START.match(text[:9999].partition("\n")[2]):
        raise InputError(f"{name} has a comment or a fence around its JSON. Take that out.")
    if not _JSON_START.match(text):
        return _name_columns(*parse_delimited(text, name, header), name)
    return Parsed(_parse_json(text, name, header, notices))


def _name_columns(frame: pd.DataFrame, layout: Layout, name: str) -> Parsed:
    if layout.names is None:
        first = " | ".join(elide_middle(str(cell), 40) for cell in frame.iloc[0, :12])
        error = NoHeader(
            f"{name} has no header line. Its first row is: {first}. Name its {frame.shape[1]} "
            "columns in their order, as in --header video,label,score, with _ for one to leave out."
        )
        error.width = frame.shape[1]
        raise error
    names = [*layout.names, *[""] * (frame.shape[1] - len(layout.names))]
    if len(names) > 1:
        # Files that were joined end to end repeat their header, with any byte-order mark.
        again = frame[frame.iloc[:, 1] == names[1]].replace("^\ufeff", "", regex=True)
        frame = frame.drop(again.index[(again == names).all(axis=1)])
    return Parsed(frame.set_axis(names, axis=1), layout.is_stated)


def _parse_json(text: str, name: str, header: Header, notices: list[str]) -> pd.DataFrame:
    try:
        content = json_tables.load_json(text)
        return number_rows(json_tables.find_table(content, name, header, notices))
    except json_tables.TooWide as wide:
        raise make_size_error(name, *wide.args) from None
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}. Mend the JSON.") from error
    except (InputError, UnicodeError):
        raise
    except ValueError as error:
        raise InputError(f"{name} has a number of thousands of digits. Mend the JSON.") from error
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None


def number_rows(frame: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    """Index the rows by the numbers that a user sees. A named index becomes a column."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return frame.set_axis(pd.RangeIndex(first, first + len(frame)))
