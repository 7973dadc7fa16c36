"""Corrections for making many comparisons at once."""

from __future__ import annotations

from typing import Literal

import numpy as np
from scipy import stats

from audit.stats.arrays import Floats


def adjust(p_values: Floats, method: Literal["bh", "holm"]) -> Floats:
    """Benjamini and Hochberg's false discovery rate, or Holm's family-wise error."""
    if len(p_values) == 0:
        return p_values
    if method == "bh":
        return np.asarray(stats.false_discovery_control(p_values), dtype=np.float64)
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
