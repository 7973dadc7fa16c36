"""Corrections for making many comparisons at once."""

from __future__ import annotations

from typing import Literal

import numpy as np

from audit.stats.arrays import Floats


def adjust(p_values: Floats, method: Literal["bh", "holm"]) -> Floats:
    """Correct p-values for Benjamini and Hochberg's false discovery rate, or by Holm's method.

    SciPy has the former, but importing `scipy.stats` would take longer than most audits.
    """
    order = np.argsort(p_values)
    ranks = np.arange(1, len(p_values) + 1)
    adjusted = np.empty_like(p_values)
    if method == "bh":
        scaled = p_values[order] * (len(ranks) / ranks)
        adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    else:
        adjusted[order] = np.maximum.accumulate(p_values[order] * ranks[::-1])
    return np.minimum(adjusted, 1.0)
