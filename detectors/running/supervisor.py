"""Handing out jobs to workers, so that a hang or a crash costs one detector one video."""

from __future__ import annotations

import logging
import queue
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

from detectors.outcome import Outcome, Status
from detectors.running.jobs import Job, Outcomes, Unfit, Worker

log = logging.getLogger("evenface")

SECONDS_BETWEEN_LOOKS = 1.0
"""For more workers."""


@dataclass(frozen=True)
class _Attempt:
    job: Job
    suspect: bool = False
    """A worker was lost over it. It is tried once more, by itself, to see whether it was why."""


def supervised(
    workers: Sequence[Worker],
    jobs: Sequence[Job],
    timeout: float,
    more_workers: Callable[[], Sequence[Worker]] = list,
) -> Generator[tuple[Job, Outcomes]]:
    """Yield each detector's outcome on each video exactly once, as it comes.

    A job may come back in parts, one for each detector. Storing outcomes is the caller's part.
    """
    shared = _Shared(queue.SimpleQueue(), queue.SimpleQueue(), threading.Event(), timeout)
    for job in jobs:
        shared.waiting.put(_Attempt(job))
    hired: list[Worker] = []

    def hire(new: Sequence[Worker]) -> None:
        hired.extend(new)
        for worker in new:
            threading.Thread(target=_WorkerLoop(worker, shared).work, daemon=True).start()

    try:
        hire(workers)
        looked = time.monotonic()
        left = sum(len(job.detectors) for job in jobs)
        while left:
            if shared.results.empty() and time.monotonic() - looked > SECONDS_BETWEEN_LOOKS:
                hire(more_workers())
                looked = time.monotonic()
            try:
                result = shared.results.get(timeout=SECONDS_BETWEEN_LOOKS)
            except queue.Empty:
                continue
            if isinstance(result, BaseException):
                raise result
            left -= len(result[1])
            yield result
    finally:
        shared.over.set()
        for worker in hired:
            worker.stop()


@dataclass(frozen=True)
class _Shared:
    waiting: queue.SimpleQueue[_Attempt]
    results: queue.SimpleQueue[tuple[Job, Outcomes] | BaseException]
    over: threading.Event
    timeout: float


class _WorkerLoop:
    """Keeps one worker busy, and replaces it when it is lost."""

    def __init__(self, worker: Worker, shared: _Shared) -> None:
        self._worker = worker
        self._shared = shared
        self._running: dict[Future[Outcomes], tuple[_Attempt, float]] = {}
        self._next: _Attempt | None = None

    def work(self) -> None:
        try:
            while not self._shared.over.is_set():
                self._worker.start()
                if cause := self._run_until_lost():
                    self._worker.stop()
                    self._reassign(cause)
        except Unfit:
            for attempt in [*(each for each, _ in self._running.values()), self._next]:
                if attempt:
                    self._shared.waiting.put(attempt)
        except BaseException as error:
            self._shared.results.put(error)
        finally:
            self._worker.stop()

    def _run_until_lost(self) -> str | None:
        shared = self._shared
        while not shared.over.is_set():
            self._fill()
            if not self._running:
                shared.over.wait(0.1)  # Another worker may yet leave a job behind.
                continue
            done, _ = wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in done:
                if future.exception() is None:
                    shared.results.put((self._running.pop(future)[0].job, future.result()))
            if shared.over.is_set():
                break
            for future in done:
                if isinstance(error := future.exception(), Unfit):
                    raise error
            if any(future.exception() for future in done):
                return "the process that was scoring it crashed, was killed or ran out of memory"
            if any(time.monotonic() > deadline for _, deadline in self._running.values()):
                return f"no result in {shared.timeout:g} s; if it needs longer, raise timeout"
        return None

    def _fill(self) -> None:
        while len(self._running) < self._worker.spec.lanes:
            try:
                attempt = self._next = self._next or self._shared.waiting.get_nowait()
            except queue.Empty:
                return
            company = [other for other, _ in self._running.values()]
            if company and any(each.suspect for each in (attempt, *company)):
                return
            deadline = time.monotonic() + self._shared.timeout
            self._running[self._worker.submit(attempt.job)] = attempt, deadline
            self._next = None

    def _reassign(self, cause: str) -> None:
        log.warning("A worker was lost, and its videos are scored again. No score is affected.")
        for attempt, _ in self._running.values():
            job = attempt.job
            if attempt.suspect:
                failed = Outcome(Status.ERROR, detail=cause)
                self._shared.results.put((job, dict.fromkeys(job.detectors, failed)))
                continue
            for key in job.detectors:
                self._shared.waiting.put(_Attempt(replace(job, detectors=(key,)), suspect=True))
        if self._next:
            self._shared.waiting.put(self._next)
        self._running = {}
        self._next = None
