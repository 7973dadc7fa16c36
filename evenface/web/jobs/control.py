"""Starting, watching and stopping jobs, from the server."""

from __future__ import annotations

import subprocess
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

from filelock import Timeout

from audit.model import replaced
from detectors.system.files import hash_file
from evenface.errors import InputError
from evenface.web.jobs.state import Job, JobFiles, Work
from evenface.web.jobs.work import TASKS
from evenface.workspace import layout


class Jobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._started: dict[Work, subprocess.Popen[bytes]] = {}
        # Trying a lane's lock takes it for a moment, which another thread must not see.
        self._turn = threading.RLock()

    def read(self, work: Work) -> Job | None:
        """Give the latest job of this kind, as it stands."""
        files = JobFiles(self._folder, work)
        with self._turn:
            if (job := files.read()) is None or not job.is_active:
                return job
            is_alive, is_to_stop = self._is_alive(files), files.request_to_stop.exists()
            job = files.read() or job  # It may have ended meanwhile.
        if not job.is_active:
            return job
        if is_alive:
            return replaced(job, status="stopping") if is_to_stop else job
        return replaced(job, status="stopped" if is_to_stop else "interrupted")

    def list_active(self) -> list[Job]:
        return [job for job in map(self.read, TASKS) if job and job.is_active]

    def has_present_settings(self, job: Job) -> bool:
        return job.settings == self._hash_settings()

    def start(self, work: Work, **arguments: str | int | bool) -> None:
        files = JobFiles(self._folder, work)
        with self._turn:
            for job in filter(None, map(self.read, files.lane)):
                if job.is_active:
                    raise InputError(
                        f"{TASKS[job.work].title} is under way. Wait for it, or stop it."
                    )
                if job.status in ("stopped", "interrupted"):  # Or it would seem to hold the lock.
                    JobFiles(self._folder, job.work).write(job)
            files.prepare()
            now, settings = datetime.now(UTC), self._hash_settings()
            files.write(Job(work=work, arguments=arguments, settings=settings, started=now))
            # With -P, no module is imported from the current folder, which may be a stranger's.
            command = sys.executable, "-P", "-m", "evenface.web.jobs.runner", self._folder, work
            with files.log.open("wb") as log:
                self._started[work] = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )

    def stop(self, work: Work) -> None:
        """Ask a job to stop. No signal is sent, since a stored process id may be another's."""
        if (job := self.read(work)) and job.is_active:
            JobFiles(self._folder, work).request_to_stop.touch()

    def stop_own(self) -> None:
        """Stop the jobs that this server started, so that no upload goes on unwatched."""
        running = {work: each for work, each in self._started.items() if each.poll() is None}
        for work in running:
            self.stop(work)
        for process in running.values():
            process.wait()

    def read_log(self, work: Work) -> str:
        return JobFiles(self._folder, work).read_end_of_log()

    def _is_alive(self, files: JobFiles) -> bool:
        if (process := self._started.get(files.work)) and process.poll() is None:
            return True  # It may not have taken its lock yet.
        try:
            with files.make_lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def _hash_settings(self) -> str:
        return hash_file(self._folder / layout.CONFIG) if layout.is_workspace(self._folder) else ""
