"""What a worker is asked to do, and what it must offer."""

from __future__ import annotations

import logging
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from detectors.errors import DetectorError, GpuFault
from detectors.outcome import Outcome
from detectors.recipe import Recipe
from detectors.video.conditions import Condition

MOST_LANES = 16

Outcomes = dict[str, Outcome]
"""By the key of the recipe."""


@dataclass(frozen=True)
class Job:
    path: Path
    detectors: tuple[str, ...]
    """Keys of the recipes that have yet to see this video."""
    condition: Condition | None = None


@dataclass(frozen=True)
class WorkerSpec:
    """What one worker is to load, and its share of a machine."""

    recipes: tuple[Recipe, ...]
    device: str
    cores: int
    lanes: int
    """How many videos it scores at once."""
    gpu: str | None = None
    """The only one that it is shown, so that whatever it runs uses that."""
    node: str | None = None
    """Its address, in a cluster."""

    @property
    def gpu_name(self) -> str:
        if self.node:
            return f"A GPU of {self.node}"
        return "The GPU" if self.gpu is None else f"GPU {self.gpu}"

    @classmethod
    def sized(cls, recipes: tuple[Recipe, ...], device: str, cores: int, jobs: int) -> WorkerSpec:
        return cls(recipes, device, cores, lanes=max(min(cores, jobs, MOST_LANES), 1))


class Unfit(Exception):
    """A worker cannot do the work where it is, though another may. No job is to blame."""


class Worker(Protocol):
    spec: WorkerSpec

    def start(self) -> None:
        """Return once the detectors are loaded. It may be started again after `stop`."""

    def submit(self, job: Job) -> Future[Outcomes]:
        """Start a job. Its future fails only for a lost worker, `Unfit` or a `GpuFault`."""

    def stop(self) -> None:
        """Stop at once, whatever it is doing."""


class Machines(Protocol):
    """This machine or a cluster, as far as it is to be used."""

    device: str

    def workers(self, recipes: tuple[Recipe, ...], jobs: int) -> list[Worker]: ...

    def more_workers(self) -> list[Worker]:
        """Give those for whom there is now a place. It raises if the work cannot go on."""


@dataclass(frozen=True)
class Readiness:
    """What a worker in another process reports once it has tried to load its detectors."""

    problem: str | None = None
    warnings: tuple[str, ...] = ()
    is_of_the_gpu: bool = False

    def announce(self) -> None:
        """Pass it on in the caller's process."""
        for warning in self.warnings:
            logging.getLogger("evenface").warning("%s", warning)
        if self.problem:
            raise (GpuFault if self.is_of_the_gpu else DetectorError)(self.problem)
