"""What each labelled video weighs, where only a sample of the videos was labelled."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from audit.inputs.data import WEIGHT, AuditData, as_names
from evenface.errors import InputError, elide_middle
from evenface.readers.formats import cells
from evenface.readers.formats.conventions import Conventions

RATE = "sampling_rate"
WEIGHT_COLUMNS = (RATE, "weight")
LEAST_HERTZ = 4000
"""The sampling rate of sound is at least this, and says nothing of labels."""
SAME_WEIGHT = 1e-9


@dataclass(frozen=True)
class WeightColumn:
    name: str
    heading: str

    @property
    def is_rate(self) -> bool:
        return self.name == RATE


def find_weight_column(videos: pd.DataFrame, conventions: Conventions) -> WeightColumn | None:
    """Find the column. A bare `weight` may be a body's, so it counts only where it is mapped."""
    for name in ("weight", RATE):
        if name in conventions.columns and name in videos:
            return WeightColumn(name, conventions.columns[name])
    if RATE not in videos or cells.parse_numbers(videos[RATE]).min() >= LEAST_HERTZ:
        return None
    return WeightColumn(RATE, RATE)


def add_weights(data: AuditData, column: WeightColumn | None) -> AuditData:
    """Give the videos their weights. Where all are alike, they need none."""
    if column is None or not data.labelled.any():
        return data
    stated = cells.parse_numbers(data.videos[column.name])
    is_valid = (stated > 0) & (stated <= (1 if column.is_rate else np.inf))
    if (wrong := data.labelled & ~is_valid).any():
        raise _describe_wrong_weights(data.videos[wrong], column)
    weights = (1 / stated if column.is_rate else stated).where(data.labelled)
    if weights.max() <= weights.min() * (1 + SAME_WEIGHT):
        return data
    # No video stands for less than itself, whatever the weights were scaled to.
    weights = (weights / min(weights.min(), 1)).fillna(1.0)
    return replace(data, videos=data.videos.assign(**{WEIGHT: weights}))


def _describe_wrong_weights(wrong: pd.DataFrame, column: WeightColumn) -> InputError:
    value = as_names(wrong[column.name]).iloc[0]
    shown = "empty" if pd.isna(value) else repr(elide_middle(value, 40))
    others = f" (and {len(wrong) - 1:,} more)" if len(wrong) > 1 else ""
    needed = "1 over its chance of being labelled, which is a number above 0"
    if column.is_rate:
        needed = "its chance of being labelled, which is above 0 and at most 1"
    return InputError(
        f"The video {wrong['video'].iloc[0]}{others} has a label, and its {column.heading} is "
        f"{shown}. Give each labelled video {needed}. If the column is about something else, pass "
        f"--ignore {column.heading}."
    )
