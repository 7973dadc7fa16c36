"""The files of a task, and writing them so that the server never sees half of one."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STRIP = "strip.jpg"
CLIP = "clip.mp4"
FPS = 25
"""The frame rate of a task's clip, and of a preview."""


def media_type(path: Path) -> str:
    return "image/jpeg" if path.suffix == ".jpg" else "video/mp4"


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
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
