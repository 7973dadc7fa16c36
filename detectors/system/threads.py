"""Counting this process's cores, and making its pools of threads.

Many threads that each use one core do better than one thread that uses them all: torch, FFmpeg,
OpenCV and Pillow all let go of Python's lock, and none of them scales well on one small image.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_cores: int | None = None


def usable_cores() -> int:
    """Count the cores that this process may use. A container may have fewer than its machine."""
    if _cores:
        return _cores
    # Slow to import, and an audit of a table does not need it.
    import joblib

    return int(joblib.cpu_count())


def set_cores(cores: int) -> None:
    """Set this process's share of the machine."""
    global _cores
    _cores = cores


def make_thread_pool(threads: int, *, cores_each: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=_limit_torch, initargs=(cores_each,))


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map a function over items, on every core."""
    pool = make_thread_pool(usable_cores(), cores_each=1)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def get_network_threads(device_type: str) -> ThreadPoolExecutor:
    """Return the threads that run networks.

    Shared by all detectors. A GPU is fed by one thread: cuDNN plans each shape anew in every
    thread, and networks side by side would add up in its memory.
    """
    return make_thread_pool(usable_cores() if device_type == "cpu" else 1, cores_each=1)


def _limit_torch(cores: int) -> None:
    import torch

    torch.get_num_threads()  # A thread's first call would otherwise undo the next line.
    torch.set_num_threads(cores)
