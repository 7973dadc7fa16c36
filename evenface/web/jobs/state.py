"""A job's state, which its process writes and any server on the same folder can read."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock
from pydantic import Field, ValidationError

from audit.model import Model
from detectors.system.progress import Step
from evenface.errors import InputError
from evenface.readers.doubts import Doubt
from evenface.workspace import layout
from evenface.workspace.privacy import keep_private
from labeling.files import write_atomically

Work = Literal["run", "timing", "match", "push", "pull", "report", "serve"]
Status = Literal["running", "stopping", "done", "failed", "stopped", "interrupted"]

LANES: tuple[tuple[Work, ...], ...] = (
    ("run", "timing", "match", "push"),
    ("pull",),
    ("report",),
    ("serve",),
)
"""The kinds of work in one lane take turns."""

MOST_LOG_BYTES = 20_000


class Job(Model):
    work: Work
    arguments: dict[str, str | int | bool] = Field(default_factory=dict)
    settings: str = ""
    """The hash of `audit.toml` when it began."""
    started: datetime
    status: Status = "running"
    step: Step | None = None
    latest: str = ""
    """The last thing that it logged."""
    warnings: list[str] = Field(default_factory=list)
    error: str = ""
    doubts: list[Doubt] = Field(default_factory=list)
    result: dict[str, str | int] = Field(default_factory=dict)

    @property
    def is_active(self) -> bool:
        return self.status in ("running", "stopping")


@dataclass(frozen=True)
class JobFiles:
    workspace: Path
    work: Work

    @property
    def lane(self) -> tuple[Work, ...]:
        return next(lane for lane in LANES if self.work in lane)

    @property
    def log(self) -> Path:
        return self._find(f"{self.work}.log")

    @property
    def request_to_stop(self) -> Path:
        return self._find(f"{self.work}.stop")

    def make_lock(self) -> BaseFileLock:
        """Make the lock that the lane's process holds for as long as it lives."""
        return FileLock(self._find(f"{self.lane[0]}.lock"))

    def prepare(self) -> None:
        """Make the folder. It is private, since a log names clips and quotes vendors."""
        self.log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        keep_private(self.workspace, [layout.JOBS])
        self.request_to_stop.unlink(missing_ok=True)

    def read(self) -> Job | None:
        try:
            return Job.model_validate_json(self._find(f"{self.work}.json").read_bytes())
        except (FileNotFoundError, ValidationError):  # It only tells of work, and holds none.
            return None

    def write(self, job: Job) -> None:
        with write_atomically(self._find(f"{self.work}.json")) as partial:
            partial.write_text(job.model_dump_json(), encoding="utf-8")

    def read_end_of_log(self) -> str:
        if not self.log.is_file():
            return ""
        with self.log.open("rb") as file:
            file.seek(max(self.log.stat().st_size - MOST_LOG_BYTES, 0))
            return file.read().decode(errors="replace").strip()

    def _find(self, name: str) -> Path:
        path = self.workspace / layout.JOBS / name
        if link := next(filter(Path.is_symlink, (path, *path.parents[:2])), None):
            raise InputError(f"{link} is a link, which Evenface did not make. Delete it.")
        return path
