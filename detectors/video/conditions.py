"""The ways in which a video can be degraded, to see whom that harms."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

VERSION = 1
"""Raise it when `degrade` gives other pixels."""

GENTLE_CRF = 17


class Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    crf: Annotated[int, Field(ge=0, le=51)] | None = None
    scale: Annotated[float, Field(gt=0, le=1)] | None = None
    fps: Annotated[float, Field(ge=0.1)] | None = None
    brightness: Annotated[float, Field(gt=0, le=1)] | None = None

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.model_dump(exclude_none=True):
            raise ValueError("give at least one of crf, scale, fps and brightness")
        return self

    @property
    def key(self) -> str:
        return f"{VERSION} {self.model_dump_json(exclude_none=True)}"

    def __str__(self) -> str:
        parts = [
            self.scale and f"{self.scale:.0%} of the size",
            self.fps and f"at most {self.fps:g} frames a second",
            self.brightness and f"{self.brightness:.0%} of the brightness",
            f"H.264 at CRF {GENTLE_CRF if self.crf is None else self.crf}",
        ]
        return ", ".join(part for part in parts if part)
