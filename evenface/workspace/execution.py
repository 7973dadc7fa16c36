"""Where scoring runs, and how."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import Field

from audit.model import Model
from detectors.recipe import Precision
from detectors.running.jobs import Machines
from detectors.running.local import ThisMachine


class Execution(Model):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "float16"] = "auto"
    ray: str | None = None
    timeout: Annotated[float, Field(gt=0)] = 3600
    """In seconds, for one video."""

    @contextmanager
    def machines(self) -> Iterator[Machines]:
        if self.ray is None:
            yield ThisMachine(self.device)
            return
        from detectors.running.cluster import on_ray

        with on_ray(self.ray, self.device) as cluster:
            yield cluster

    def precision_on(self, device: str) -> Precision:
        if self.precision == "auto":
            return "float16" if device == "cuda" else "float32"
        return self.precision
