"""The base of every setting and of everything that is written to a record."""

import math
from typing import TypeVar

from pydantic import BaseModel, ConfigDict

ModelT = TypeVar("ModelT", bound=BaseModel)


class Model(BaseModel):
    # JSON has no infinity, so an unbounded value is written as the string "Infinity".
    # Validators are built on first use, since most commands use few of the models.
    model_config = ConfigDict(
        frozen=True, extra="forbid", ser_json_inf_nan="strings", defer_build=True
    )


def replaced(model: ModelT, /, **changes: object) -> ModelT:
    """Copy a model with some fields changed. Unlike `model_copy`, it checks names and values."""
    stated = {name: getattr(model, name) for name in model.model_fields_set}
    return type(model).model_validate(stated | changes)


def defined(value: float) -> float | None:
    """Turn the statistics' NaN for an undefined value into the record's None."""
    return None if math.isnan(value) else float(value)
