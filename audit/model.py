"""The base of everything that is written to a record."""

import math

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # JSON has no infinity, so an unbounded value is written as the string "Infinity".
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")


def defined(value: float) -> float | None:
    """The statistics say NaN for undefined; records say null."""
    return None if math.isnan(value) else float(value)
