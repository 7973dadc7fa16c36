"""Progress with time left, on standard error."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

T = TypeVar("T")

log = logging.getLogger("evenface")
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

SECONDS_BETWEEN_LINES = 10


def tracked(items: Iterable[T], total: int, doing: str) -> Iterator[T]:
    """Show progress as a bar on a terminal. Elsewhere, such as in a CI log, a line now and then."""
    if stderr.is_terminal:
        columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        with Progress(
            *columns, "left", console=stderr, transient=True, speed_estimate_period=600
        ) as bar:
            yield from bar.track(items, total, description=doing)
        return
    started = last_line = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if done == 1:  # The time until then is mostly start-up.
            started = last_line = time.monotonic()
        elif (now := time.monotonic()) - last_line >= SECONDS_BETWEEN_LINES:
            left = timedelta(seconds=round((now - started) * max(total - done, 0) / (done - 1)))
            log.info("%s: %d of %d, %s left", doing, done, total, left)
            last_line = now
