"""A folder's list of the files that Evenface made in it."""

from __future__ import annotations

import json
from pathlib import Path, PureWindowsPath
from typing import Annotated, Final, Literal

from pydantic import AfterValidator, Field

from audit.model import Model
from evenface.errors import InputError
from evenface.workspace.sameness import has_hash
from evenface.workspace.versions import NewerFormat, refuse_newer

FORMAT: Final = 1


def within_the_folder(name: str) -> str:
    # Runs are sent between people, so a ledger must not be able to name a file elsewhere.
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts:
        raise ValueError(f"{name} lies outside the folder")
    return name


class Entry(Model):
    sha256: str
    """Empty for a file that is known by its content alone, and that somebody may have edited."""
    shows_faces: bool = False

    def describes(self, path: Path) -> bool:
        return path.is_file() and has_hash(path, self.sha256)


class Ledger(Model):
    format: Literal[1] = FORMAT
    files: dict[Annotated[str, AfterValidator(within_the_folder)], Entry] = Field(
        default_factory=dict
    )


def read_ledger(path: Path) -> Ledger:
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer(path, stored["format"], FORMAT)
        return Ledger.model_validate(stored)
    except NewerFormat:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged. Delete it, and Evenface will know its files by their content."
        ) from error
