"""Bytes to text, in the encodings that editors and spreadsheets save."""

from __future__ import annotations

import math
from pathlib import Path

import charset_normalizer

from evenface.errors import InputError
from evenface.readers.limits import MOST_BYTES

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"{path} is larger than {MOST_BYTES >> 30} GB. Keep only the columns that the "
                "audit needs."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def decode(raw: bytes, name: str) -> str:
    """Turn a file's bytes into text with plain line ends."""
    # It judges by the header alone, and gives up on nothing that decodes. Cells of ids, numbers
    # and names are no prose, and would have it take some UTF-8 for Windows-1252.
    found = charset_normalizer.from_bytes(
        raw,
        cp_isolation=ENCODINGS,
        steps=1,
        chunk_size=16,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if found is None or "\0" in str(found):
        raise InputError(f"{name} is not a text file. Save it as CSV in UTF-8.")
    return str(found).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
