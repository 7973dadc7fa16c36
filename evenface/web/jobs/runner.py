"""The process of one job. It does the work, and keeps the job's state up to date on the disk."""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from audit.model import replaced
from audit.text import reveal_controls
from detectors.system.progress import list_steps
from evenface.errors import InputError, elide_middle
from evenface.readers.doubts import UnclearInput
from evenface.web.jobs.state import Job, JobFiles, Work
from evenface.web.jobs.work import TASKS, Result

SECONDS_BETWEEN_STATES = 0.3
SECONDS_TO_STOP = 30
MOST_WARNINGS = 20


class Runner(logging.Handler):
    """Runs a job, and takes its log's messages into its state."""

    def __init__(self, files: JobFiles, job: Job) -> None:
        super().__init__()
        self._files = files
        self._job = job
        self._result: Result = {}
        self._latest = ""
        self._warnings: list[str] = []
        self._over = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        message = reveal_controls(elide_middle(record.getMessage()))
        print(message, file=sys.stderr, flush=True)
        if record.levelno >= logging.WARNING:
            self._warnings.append(message)
        elif record.module != "progress":  # The step says the same.
            self._latest = message

    def run(self) -> None:
        (watcher := threading.Thread(target=self._watch, daemon=True)).start()
        try:
            TASKS[self._job.work].do(self._files.workspace, self._result, **self._job.arguments)
            ending: dict[str, object] = {"status": "done"}
        except KeyboardInterrupt:
            ending = {"status": "stopped"}
        except Exception as error:
            doubts = list(error.doubts) if isinstance(error, UnclearInput) else []
            ending = {"status": "failed", "error": _explain(error), "doubts": doubts}
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._over.set()
        watcher.join()
        self._save(**ending)

    def _watch(self) -> None:
        asked = None
        while not self._over.wait(SECONDS_BETWEEN_STATES):
            with suppress(OSError):  # The work itself reports a full disk.
                self._save(step=next(reversed(list_steps()), None))
            if asked is None and self._files.request_to_stop.exists():
                asked = time.monotonic()
                os.kill(os.getpid(), signal.SIGINT)
            elif asked and time.monotonic() - asked > SECONDS_TO_STOP:
                os._exit(1)  # Every store outlasts a kill, and the workers end with this process.

    def _save(self, **changes: object) -> None:
        warnings = list(dict.fromkeys(self._warnings))[:MOST_WARNINGS]
        so_far = {"latest": self._latest, "warnings": warnings, "result": self._result.copy()}
        self._files.write(replaced(self._job, **so_far, **changes))


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return reveal_controls(str(error))
    if isinstance(error, OSError):
        return reveal_controls(f"{error}. Check the path, its permissions and the disk's space.")
    traceback.print_exception(error)
    return "Evenface failed unexpectedly, and has judged nothing. The log says where."


def main(folder: str, work: str) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may have had it ignored.
    files = JobFiles(Path(folder), TypeAdapter(Work).validate_python(work))
    with files.make_lock().acquire(timeout=10):
        if job := files.read():
            log = logging.getLogger("evenface")
            log.setLevel(logging.INFO)
            log.addHandler(runner := Runner(files, job))
            runner.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
