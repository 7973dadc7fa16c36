"""The forms in which the public functions take their arguments."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable

PathLike = str | os.PathLike[str]


def as_list(names: str | Iterable[str]) -> list[str]:
    """Return one name or several as a list."""
    return [names] if isinstance(names, str) else list(names)


def format_command(*arguments: PathLike) -> str:
    """Write out an `evenface` command, as a user can paste it into a shell."""
    return shlex.join(["evenface", *(os.fspath(each) for each in arguments)])
