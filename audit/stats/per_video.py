"""The conventional two-sided tests, which take every video as independent evidence."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from audit.stats.arrays import Floats


def fisher_p(events: int, videos: int, reference_events: int, reference_videos: int) -> float:
    """Run Fisher's exact test. SciPy's gives the same, but would take most of an audit's time."""
    total = events + reference_events
    possible = np.arange(max(0, total - reference_videos), min(total, videos) + 1)
    rest = total - possible
    cells = possible, videos - possible, rest, reference_videos - rest
    log_chances = -np.sum([special.gammaln(cell + 1) for cell in cells], axis=0)
    chances = np.exp(log_chances - log_chances.max())
    as_unlikely = log_chances <= log_chances[events - possible[0]] + 1e-7
    return min(float(chances[as_unlikely].sum() / chances.sum()), 1.0)


def welch_p(first: Floats, second: Floats) -> float:
    """Run Welch's t-test. NaN without two values a side, or without any spread."""
    if min(len(first), len(second)) < 2 or np.ptp(first) + np.ptp(second) == 0:
        return math.nan
    a, b = (float(side.var(ddof=1)) / len(side) for side in (first, second))
    df = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return 2 * float(special.stdtr(df, -abs(first.mean() - second.mean()) / math.sqrt(a + b)))


def z_test_p(gap: float, variance: float) -> float:
    if not variance > 0:
        return math.nan
    return 2 * float(special.ndtr(-abs(gap) / math.sqrt(variance)))
