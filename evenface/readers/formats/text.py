"""Bytes to text, in the encodings that editors and spreadsheets save."""

from __future__ import annotations

import codecs
import logging
import re
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from audit.record.provenance import NoticeWithExample
from evenface.errors import InputError
from evenface.readers.formats.limits import MOST_BYTES

log = logging.getLogger("evenface")

_UNMARKED_UTF_16 = ("utf_16_le", "utf_16_be")
"""Without a byte-order mark, UTF-16 is often valid UTF-8 too, so the user has to name it."""


class Decoded(NamedTuple):
    text: str
    notices: list[str]


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"{path} is larger than {MOST_BYTES >> 30} GB. Keep only the columns that the "
                "audit needs."
            )
        if path.is_dir():
            raise InputError(
                f"{path} is a folder. Name one file, or a folder of Parquet or CSV files."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path) -> str:
    """Read a file that is no table, and so has no report to carry its notice."""
    text, notices = decode(read_bytes(path), str(path))
    for notice in notices:
        log.warning("%s", notice)
    return text


def decode(raw: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Turn a file's bytes into text with plain line ends. `encoding` is for what is not UTF-8."""
    other = normalise_encoding(encoding or "cp1252")
    allowed = [other] if other in _UNMARKED_UTF_16 else ["utf_8", "utf_16", other]
    # The library judges samples as prose, which ids and numbers are not. With an empty sample it
    # follows a byte-order mark, and otherwise takes UTF-8 whenever that is valid.
    found = charset_normalizer.from_bytes(
        raw, cp_isolation=allowed, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if found is None or "\0" in str(found):
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or {encoding or 'Windows-1252'}. Save it as "
            "CSV in UTF-8, or name a table's encoding with --encoding. UTF-16 without a "
            "byte-order mark is utf-16-le or utf-16-be."
        )
    text = str(found).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    notices = [] if found.encoding == "utf_8" else [_describe_encoding(name, found.encoding, text)]
    return Decoded(text, notices)


def _describe_encoding(name: str, encoding: str, text: str) -> str:
    """Say which encoding was taken, with a word from which the user can check it."""
    taken = encoding.replace("cp125", "Windows-125").replace("utf_16", "UTF-16")
    statement = f"is not in UTF-8, and was read as {taken.replace('_', '-')}."
    notice = f"{Path(name).name} {statement}"
    word = re.search(r"\w{0,20}[^\x00-\x7f][^\s,;|\"]{0,20}", text[: 1 << 20])
    if word and not encoding.startswith("utf_16"):
        notice += f" If {word[0]!r} is garbled, save it in UTF-8, or pass --encoding."
    return NoticeWithExample.in_two_forms(notice, f"A file {statement}")


def normalise_encoding(name: str) -> str:
    """Spell an encoding as `charset_normalizer` does."""
    try:
        return charset_normalizer.utils.iana_name(codecs.lookup(name).name.removesuffix("-sig"))
    except (LookupError, ValueError):
        raise InputError(
            f"{name!r} is not an encoding that Evenface knows. Use a name such as cp1251, "
            "latin-1, shift_jis or gb18030."
        ) from None
