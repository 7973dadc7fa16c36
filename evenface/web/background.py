"""Reading that can take longer than a page may, done in a thread and kept until files change."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

SECONDS_TO_WAIT = 0.3


class Pending(Exception):
    """What a page needs is still being read. The message says what that is."""


class Latest(Generic[T]):
    """The result for the latest key. Work for a key that is outdated before its turn is dropped."""

    def __init__(self, activity: str, seconds_to_wait: float = SECONDS_TO_WAIT) -> None:
        self._activity = activity
        self._seconds_to_wait = seconds_to_wait
        self._key: Hashable = None
        self._result: Future[T] | None = None
        self._choosing = threading.Lock()
        self._working = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], *, patiently: bool = False) -> T:
        """Give the result, or raise `Pending` if it takes long and the caller cannot wait."""
        with self._choosing:
            if self._result is None or key != self._key:
                if self._result:
                    self._result.cancel()
                self._key, self._result = key, Future()
                # A daemon, unlike an executor's thread, does not hold up Ctrl-C.
                threading.Thread(target=self._fill, args=(self._result, make), daemon=True).start()
            result = self._result
        wait([result], None if patiently else self._seconds_to_wait)
        if not result.done() or result.cancelled():
            raise Pending(self._activity)
        if result.exception():
            self.forget()  # The user may mend a cause that the key knows nothing of.
        return result.result()

    def forget(self) -> None:
        with self._choosing:
            self._result = None

    def _fill(self, result: Future[T], make: Callable[[], T]) -> None:
        with self._working:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(make())
                except Exception as error:
                    result.set_exception(error)


def stamp_files(*paths: Path) -> Hashable:
    """Make a key that changes when one of these files does."""
    stats = (path.stat() if path.exists() else None for path in paths)
    return paths, tuple(stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats)
