"""What the worker for previews runs. It imports little, since the first poster waits for that."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from detectors.errors import UnreadableVideo
from detectors.system.files import scratch_folder

PLAYS_AS_IT_IS = b"original"


def give_way() -> None:
    """Lower this process's priority, so that loading torch holds up no page."""
    if hasattr(os, "nice"):
        os.nice(19)


def make_poster(path: Path) -> bytes | None:
    from evenface.publishing.review.previews import write_poster

    return capture(partial(write_poster, path), ".jpg")


def make_preview(path: Path) -> bytes | None:
    from evenface.publishing.review.previews import is_playable, write_preview

    return PLAYS_AS_IT_IS if is_playable(path) else capture(partial(write_preview, path), ".mp4")


def capture(write: Callable[[Path], None], suffix: str) -> bytes | None:
    with scratch_folder() as folder:
        target = folder / f"preview{suffix}"
        try:
            write(target)
        except (UnreadableVideo, StopIteration):  # The frames that were wanted are damaged.
            return None
        return target.read_bytes() if target.exists() else None
