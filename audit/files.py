"""Stored files: a reader never sees half of one, and never misreads a newer format."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from audit.errors import AuditError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the writing ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
        for left in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            left.unlink(missing_ok=True)  # By a process that was killed.
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    booleans = {
        name: table[name].map({True: "true", False: "false"})
        for name in table.select_dtypes("bool").columns
    }
    with replacing(path) as partial:
        table.assign(**booleans).to_csv(partial, index=False, lineterminator="\n")


def refuse_newer(path: Path, found: object, readable: int) -> None:
    """Every stored format carries a version, and a later one is never guessed at."""
    if isinstance(found, int) and found > readable:
        raise AuditError(
            f"{path} has format {found}, and this Evenface reads up to {readable}. Upgrade it."
        )
