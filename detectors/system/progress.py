"""Progress on standard error: a bar on a terminal, and elsewhere a line now and then."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    Task,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

T = TypeVar("T")

log = logging.getLogger("evenface")
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

SECONDS_BETWEEN_LINES = 10.0
LINES_SKIPPED = 3
"""While a task stands still, only one line in so many is written, to show that it is running."""


@dataclass(frozen=True)
class Step:
    """A task that is under way."""

    description: str
    share: float | None
    """How much of it is done, if that can be told."""
    detail: str


_under_way: list[Callable[[], Step]] = []


def list_steps() -> list[Step]:
    """List the tasks under way, for a watcher in another thread. The innermost comes last."""
    return [describe() for describe in _under_way.copy()]


@contextmanager
def _list_as_step(describe: Callable[[], Step]) -> Iterator[None]:
    _under_way.append(describe)
    try:
        yield
    finally:
        _under_way.remove(describe)


def track(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield the items, and show how many are done. `total` is 0 if it is not known."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(separator=" of "),
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
        speed_estimate_period=math.inf,  # One video can take longer than Rich's 30 seconds.
    )
    task = bar.add_task(description, total=total or None)
    with bar if stderr.is_terminal else _log_progress(bar.tasks[0]):
        for item in items:
            yield item
            bar.advance(task)


@contextmanager
def heartbeat(description: str) -> Iterator[None]:
    """Log now and then that a task which cannot be counted is running. It may call `track`."""
    clock = Progress(console=stderr, disable=True)
    clock.add_task(description, total=None)
    with _log_progress(clock.tasks[0]):
        yield


@contextmanager
def watch(description: str, measure: Callable[[], float | None]) -> Iterator[None]:
    """Show the progress of work that runs elsewhere. `measure` gives the share that is done."""
    over, started = threading.Event(), time.monotonic()

    def measure_step() -> Step:
        share = None
        with suppress(Exception):  # The work may be ending, and reports its own errors.
            share = measure()
        spent = timedelta(seconds=round(time.monotonic() - started))
        return Step(description, share, f"{f'{share:.0%}, ' if share else ''}{spent} so far")

    def describe() -> str:
        return f"{description}: {measure_step().detail}"

    def show() -> None:
        if not stderr.is_terminal:
            while not over.wait(SECONDS_BETWEEN_LINES):
                log.info("%s", describe())
            return
        with stderr.status(Text(description)) as status:
            while not over.wait(0.5):
                status.update(Text(describe()))

    (shower := threading.Thread(target=show, daemon=True)).start()
    try:
        with _list_as_step(measure_step):
            yield
    finally:
        over.set()
        shower.join()


@contextmanager
def _log_progress(task: Task) -> Iterator[None]:
    over = threading.Event()

    def write() -> None:
        written, skipped = 0.0, 0
        while not over.wait(SECONDS_BETWEEN_LINES):
            skipped += 1
            if task.completed > written or skipped >= LINES_SKIPPED:
                log.info("%s: %s", task.description, _describe(task))
                written, skipped = task.completed, 0

    def measure_step() -> Step:
        share = task.completed / task.total if task.total else None
        return Step(task.description, share, _describe(task))

    threading.Thread(target=write, daemon=True).start()
    try:
        with _list_as_step(measure_step):
            yield
    finally:
        over.set()


def _describe(task: Task) -> str:
    count = f"{task.completed:,} of {task.total:,}, " if task.total else ""
    if (left := task.time_remaining) is not None:
        return f"{count}{timedelta(seconds=left)} left"
    return f"{count}{timedelta(seconds=round(task.elapsed or 0))} so far"
