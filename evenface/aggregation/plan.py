"""How finely a log's cells can be kept, so that their number does not grow with its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.inputs.data import Layer
from evenface.errors import InputError

MOST_BUCKETS = 1024
WANTED_CELLS: dict[Layer, int] = {"decisions": 200_000, "scores": 200_000, "periods": 400_000}
MOST_CELLS = 3_000_000
"""In one layer. Those of the other two are fewer."""

_BUCKETS: dict[Layer, Sequence[int]] = {
    "decisions": (MOST_BUCKETS, 512, 256, 128, 64, 32),
    "periods": (256, 128, 64, 32, 16),
}
_FOR_SCORES = (
    (256, "fine"),
    (128, "fine"),
    (64, "fine"),
    (32, "fine"),
    (32, "coarse"),
    (16, "coarse"),
)
_BINS = {"fine": 200, "coarse": 50}


@dataclass(frozen=True)
class Plan:
    buckets: dict[Layer, int]
    detail: str
    """Of the bins of scores."""


def plan_cells(sizes: pd.DataFrame, profiles: int, periods: int) -> Plan:
    """Choose the most buckets that fit.

    `sizes` has the `videos` and `people` of each kind of cell, and whether it `is_swap`.
    """
    videos, people = (sizes[name].to_numpy(np.float64) for name in ("videos", "people"))

    def count(buckets: int, ways: int, partners: int = profiles) -> float:
        clusters = np.minimum(people, buckets) * np.where(sizes["is_swap"], buckets * partners, 1)
        return float(np.minimum(videos, clusters * ways).sum())

    def choose(layer: Layer, counts: Sequence[float]) -> int:
        if counts[-1] > MOST_CELLS:
            raise InputError(
                f"This log would take about {counts[-1]:,.0f} cells for its {layer}, and the limit "
                f"is {MOST_CELLS:,}. Audit fewer attributes or strata at once, or longer periods."
            )
        fitting = (place for place, cells in enumerate(counts) if cells <= WANTED_CELLS[layer])
        return next(fitting, len(counts) - 1)

    decisions = choose("decisions", [count(each, 2) for each in _BUCKETS["decisions"]])
    scores, detail = _FOR_SCORES[choose("scores", [count(n, _BINS[d]) for n, d in _FOR_SCORES])]
    buckets: dict[Layer, int] = {"decisions": _BUCKETS["decisions"][decisions], "scores": scores}
    if periods:
        counts = [count(each, 2 * periods, partners=1) for each in _BUCKETS["periods"]]
        buckets["periods"] = _BUCKETS["periods"][choose("periods", counts)]
    return Plan(buckets, detail)
