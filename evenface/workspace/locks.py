"""Keeping two processes from doing one thing in one folder. A lock ends with its process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from evenface.errors import InputError
from evenface.workspace.layout import lock_file

Activity = Literal["working", "writing", "serving", "pushing"]

SECONDS_TO_WAIT_FOR_A_WRITER = 600
"""Writing is soon over, and what is waiting to be written may have taken hours."""


@contextmanager
def alone(folder: Path, doing: Activity) -> Iterator[None]:
    """Hold the folder's lock for this activity. A thread that holds it may take it again."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file(folder.resolve(), doing), is_singleton=True)
    try:
        lock.acquire(timeout=SECONDS_TO_WAIT_FOR_A_WRITER if doing == "writing" else 0)
    except Timeout as error:
        raise InputError(f"Another Evenface is {doing} in {folder}. Wait for it to end.") from error
    try:
        yield
    finally:
        lock.release()
