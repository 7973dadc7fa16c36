"""Whether a file is still what Evenface wrote, apart from what no user did on purpose."""

from __future__ import annotations

import hashlib
import zipfile
from pathlib import Path

from detectors.system.cache import sha256_of

_TEXT = (".csv", ".html", ".json", ".md", ".svg", ".toml")
_OFFICE = (".docx", ".xlsx")
_WHEN_IT_WAS_SAVED = "docProps/core.xml"


def has_hash(path: Path, sha256: str) -> bool:
    """Git and mail programs change the line ends of text, and that is no edit."""
    if sha256_of(path) == sha256:
        return True
    return path.suffix in _TEXT and hashlib.sha256(_with_line_feeds(path)).hexdigest() == sha256


def is_same(old: Path, new: Path) -> bool:
    """Whether nothing is lost if the new file takes the place of the old one."""
    if old.suffix in _OFFICE:
        try:
            return _parts(old) == _parts(new)
        except zipfile.BadZipFile:
            return False
    return has_hash(old, sha256_of(new))


def _with_line_feeds(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")


def _parts(path: Path) -> set[tuple[str, int]]:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
    return {(part.filename, part.CRC) for part in parts if part.filename != _WHEN_IT_WAS_SAVED}
