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


def _processor_seconds(process: str) -> float:
    """With those of the children that it has waited for."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def measured(command: Sequence[str | Path]) -> tuple[float, float]:
    """A command's seconds, and the sum of its own peak and its children's in gigabytes."""
    return measure_with_processor(command)[:2]


def measure_with_processor(command: Sequence[str | Path]) -> tuple[float, float, float]:
    """Give the same, and then the processor seconds, which include those of Spark's Java."""
    started = time.perf_counter()
    peaks, spent = dict[str, float](), dict[str, float]()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            with suppress(OSError):
                lists = Path(f"/proc/{process.pid}/task").glob("*/children")
                family = [str(process.pid), *" ".join(p.read_text() for p in lists).split()]
                for each in family:
                    # The last reading counts: until its exec, a child shows its parent's memory.
                    peaks[each] = peak_gigabytes(each) or peaks.get(each, 0)
                spent = {each: _processor_seconds(each) for each in family}
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, sum(peaks.values()), sum(spent.values())
