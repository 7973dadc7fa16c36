"""A table in several files: a folder of them, or a glob."""

from __future__ import annotations

import glob
import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from detectors.system.files import hash_file
from evenface.errors import InputError

PARQUET = (".parquet", ".parq", ".pq")
DELIMITED = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Parts:
    root: Path
    files: list[Path]

    @property
    def bytes(self) -> int:
        return sum(file.stat().st_size for file in self.files)

    @property
    def are_parquet(self) -> bool:
        with self.files[0].open("rb") as file:
            return file.read(4) == b"PAR1"

    def read_partition(self, file: Path) -> dict[str, str | None]:
        """Give the columns that a file's folders state, as `split=test` does."""
        folders = (each.partition("=") for each in file.relative_to(self.root).parent.parts)
        stated = {unquote(key): unquote(value) for key, is_key, value in folders if is_key}
        return {key: None if value == NO_PARTITION else value for key, value in stated.items()}

    def list_hashes(self) -> str:
        named = (f"{f.relative_to(self.root).as_posix()} {hash_file(f)}" for f in self.files)
        return " ".join(named)


def find_parts(source: str | os.PathLike[str]) -> Parts | None:
    """List the files of a folder or of a glob. None for anything else."""
    path = Path(source)
    if path.is_dir():
        return _list_folder(path, [path])
    if path.exists() or glob.escape(str(path)) == str(path):
        return None
    root = Path(*takewhile(lambda part: glob.escape(part) == part, path.parts))
    matches = sorted(root.glob(str(path.relative_to(root))))
    files = [each for each in matches if each.is_file() and not _is_a_writers(each, root)]
    if found := Parts(root, files) if files else _list_folder(root, matches):
        return found
    raise InputError(f"No Parquet or CSV file matches {source}. Check the pattern.")


def _list_folder(root: Path, folders: list[Path]) -> Parts | None:
    below = sorted({file for folder in folders for file in folder.rglob("*") if file.is_file()})
    # An audit's own files may lie among those that it read.
    runs = {file.parent for file in below if file.name == "record.json"}
    below = [f for f in below if not _is_a_writers(f, root) and runs.isdisjoint(f.parents)]
    for suffixes in (PARQUET, DELIMITED):
        if files := [file for file in below if file.name.lower().endswith(suffixes)]:
            return Parts(root, files)
    return None


def _is_a_writers(file: Path, root: Path) -> bool:
    """Tell the names that a writer keeps for itself, such as `_SUCCESS` and `_temporary`."""
    return any(part[0] in "._" for part in file.relative_to(root).parts)
