"""Peak memory, on Linux."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def peak_gigabytes(process: int | str = "self") -> float:
    """`getrusage` would include the peak of the parent that the process was forked from."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0.0


def processor_seconds() -> float:
    """Give the processor time of this process and of the children that it has waited for."""
    return sum(os.times()[:4])


def measured(command: Sequence[str | Path]) -> tuple[float, float]:
    """A command's seconds, and the sum of its own peak and its children's in gigabytes."""
    started = time.perf_counter()
    peaks = dict[str, float]()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            with suppress(OSError):
                lists = Path(f"/proc/{process.pid}/task").glob("*/children")
                for each in (str(process.pid), *" ".join(p.read_text() for p in lists).split()):
                    peaks[each] = max(peaks.get(each, 0), peak_gigabytes(each))
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, sum(peaks.values())
