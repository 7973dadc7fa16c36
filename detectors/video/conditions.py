"""The ways in which a video can be degraded, to see whom that harms."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import to_json

VERSION = 1
"""Raise it when `degrade` gives other pixels."""

GENTLE_CRF = 17

_FIRST_KEYS = ("crf", "scale", "fps", "brightness")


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
        """Name it in the store, whatever the order in which the fields are declared."""
        stated = self.model_dump(exclude_none=True)
        names = [name for name in _FIRST_KEYS if name in stated]
        names += sorted(stated.keys() - set(_FIRST_KEYS))
        return f"{VERSION} {to_json({name: stated[name] for name in names}).decode()}"

    def __str__(self) -> str:
        parts = [
            self.scale and f"{self.scale:.0%} of the size",
            self.fps and f"at most {self.fps:g} frames a second",
            self.brightness and f"{self.brightness:.0%} of the brightness",
            f"H.264 at CRF {GENTLE_CRF if self.crf is None else self.crf}",
        ]
        return ", ".join(part for part in parts if part)
