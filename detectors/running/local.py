"""This machine: worker processes for its cores, or one for each GPU. It loads no torch."""

from __future__ import annotations

import math
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from detectors.errors import DetectorError, GpuFault
from detectors.recipe import Recipe
from detectors.running.jobs import Job, Outcomes, Readiness, Worker, WorkerSpec
from detectors.system.files import remove_abandoned_scratch
from detectors.system.gpus import choose_gpus
from detectors.system.processes import ProcessGroup, make_import_path_variables
from detectors.system.threads import usable_cores

IN_PROCESS = "EVENFACE_IN_PROCESS"
"""If this variable is set, detectors run in the calling process, where a debugger sees them."""
MOST_CPU_WORKERS = 4
"""Each has a torch of its own, which takes half a gigabyte."""
JOBS_WORTH_A_WORKER = 50


def worker_environment(cores: int) -> dict[str, str]:
    """Return the environment variables that tune a worker's memory allocator.

    Left to itself, glibc hands each layer's output back to the system and faults it in again, and
    gives each thread a heap that cannot use what the others have freed. But a heap has one lock.
    Huge pages save a tenth of the face search in a virtual machine.
    """
    return {
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        "MALLOC_ARENA_MAX": str(math.ceil(cores / 4)),
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    }


class ThisMachine:
    def __init__(self, device: str) -> None:
        self._gpus = choose_gpus(device)
        self.device = "cuda" if self._gpus else "cpu"

    def workers(self, recipes: tuple[Recipe, ...], jobs: int) -> list[Worker]:
        if os.environ.get(IN_PROCESS):
            from detectors.running.scorer import Scorer

            return [Scorer(WorkerSpec.sized(recipes, self.device, usable_cores(), jobs))]
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        names = [visible.split(",")[gpu] if visible else str(gpu) for gpu in self._gpus]
        gpus: Sequence[str | None] = names[:jobs] or [None] * _count_cpu_workers(recipes, jobs)
        spec = WorkerSpec.sized(recipes, self.device, max(usable_cores() // len(gpus), 1), jobs)
        return [Process(replace(spec, gpu=gpu)) for gpu in gpus]

    def more_workers(self) -> list[Worker]:
        return []


def _count_cpu_workers(recipes: Sequence[Recipe], jobs: int) -> int:
    """Count the processes among which the cores are divided.

    Threads share one copy of a large network. But a small network on small pictures spends much
    of its time in Python, where the threads of one process wait for each other.
    """
    if not all(recipe.is_small for recipe in recipes):
        return 1
    most = max(min(MOST_CPU_WORKERS, jobs // JOBS_WORTH_A_WORKER), 1)
    return max(count for count in range(1, most + 1) if usable_cores() % count == 0)


def python_path() -> str:
    """Return this process's import path, with any folder that has another `detectors` last."""

    def shadows(folder: Path) -> bool:
        return folder != Path(__file__).parents[2] and any(folder.glob("detectors*"))

    return os.pathsep.join(map(str, sorted((Path(p).absolute() for p in sys.path), key=shadows)))


class Process:
    """A worker that talks in pickles over its standard streams.

    `multiprocessing` would run the caller's script again in it.
    """

    def __init__(self, spec: WorkerSpec) -> None:
        self.spec = spec
        self._group: ProcessGroup | None = None

    def start(self) -> None:
        shown = {} if self.spec.gpu is None else {"CUDA_VISIBLE_DEVICES": self.spec.gpu}
        variables = worker_environment(self.spec.cores) | dict(os.environ)
        self._group = ProcessGroup(
            [sys.executable, "-P", "-m", "detectors.running.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables | make_import_path_variables(python_path()) | shown,
        )
        process = self._group.leader
        assert process.stdout is not None
        self._send(self.spec)
        try:
            readiness: Readiness = pickle.load(process.stdout)
        except EOFError:
            raise DetectorError(
                "The worker ended while it was loading the detectors. Check the free memory."
            ) from None
        readiness.announce()
        self._lock = threading.Lock()
        self._asked: dict[Job | None, Future[Outcomes]] = {}
        arguments = process.stdout, self._asked, self._lock
        threading.Thread(target=_collect, args=arguments, daemon=True).start()

    def submit(self, job: Job) -> Future[Outcomes]:
        with self._lock:
            future = self._asked.get(None) or self._asked.setdefault(job, Future())
        self._send(job)
        return future

    def stop(self) -> None:
        if self._group:
            self._group.kill()
            remove_abandoned_scratch()

    def _send(self, message: object) -> None:
        assert self._group is not None
        questions = self._group.leader.stdin
        assert questions is not None
        with suppress(OSError):  # If it has ended, its output ends too.
            questions.write(pickle.dumps(message))
            questions.flush()


def _collect(
    answers: IO[bytes], asked: dict[Job | None, Future[Outcomes]], lock: threading.Lock
) -> None:
    """Read a worker's answers into their futures.

    Once the worker is gone, the failed future under None answers every job.
    """
    with answers, suppress(EOFError, pickle.UnpicklingError):
        while True:
            job, answer = pickle.load(answers)
            if isinstance(answer, GpuFault):
                asked.pop(job).set_exception(answer)
            else:
                asked.pop(job).set_result(answer)
    with lock:
        asked[None] = Future()
        for future in asked.values():
            future.set_exception(ChildProcessError())
