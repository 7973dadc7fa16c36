"""The conventional tests that take videos as independent, and corrections for many p-values."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from scipy import special

from audit.stats.arrays import Floats
from audit.stats.weights import Weights


def adjust_p_values(
    p_values: Floats, method: Literal["bh", "holm"], weights: Floats | None = None
) -> Floats:
    """Correct p-values for Benjamini and Hochberg's false discovery rate, or by Holm's method.

    Each test's share of alpha follows its weight (Genovese, Roeder and Wasserman 2006; Holm 1979).
    SciPy has the unweighted former, but importing `scipy.stats` would take longer than most audits.
    """
    if weights is None:
        weights = np.ones(len(p_values))
    order = np.argsort(p_values / weights)
    weighted = (p_values / weights)[order]
    adjusted = np.empty_like(p_values)
    if method == "bh":
        scaled = weighted * (weights.sum() / np.arange(1, len(p_values) + 1))
        adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    else:
        adjusted[order] = np.maximum.accumulate(weighted * np.cumsum(weights[order][::-1])[::-1])
    return np.minimum(adjusted, 1.0)


def fisher_p(events: int, videos: int, reference_events: int, reference_videos: int) -> float:
    """Run Fisher's exact test. SciPy's gives the same, but would take most of an audit's time."""
    total = events + reference_events
    # Further from the mean, a chance is smaller than the smallest float (Hoeffding).
    mean = total * videos // (videos + reference_videos)
    reach = math.ceil(20 * math.sqrt(min(total, videos, reference_videos))) + 1
    if abs(events - mean) > reach:
        return 0.0
    fewest, most = max(0, total - reference_videos), min(total, videos)
    possible = np.arange(max(fewest, mean - reach), min(most, mean + reach) + 1)
    rest = total - possible
    cells = possible, videos - possible, rest, reference_videos - rest
    log_chances = -np.sum([special.gammaln(cell + 1) for cell in cells], axis=0)
    chances = np.exp(log_chances - log_chances.max())
    as_unlikely = log_chances <= log_chances[events - possible[0]] + 1e-7
    return min(float(chances[as_unlikely].sum() / chances.sum()), 1.0)


def welch_p(*sides: tuple[Floats, Weights]) -> float:
    """Run Welch's t-test of two sides. NaN without two values a side, or without any spread."""
    sizes = [weights.videos for _, weights in sides]
    if min(sizes) < 2 or not any(np.ptp(values) for values, _ in sides):
        return math.nan
    a, b = (weights.variance_of_mean(values) for values, weights in sides)
    first, second = (weights.mean(values) for values, weights in sides)
    df = (a + b) ** 2 / (a**2 / (sizes[0] - 1) + b**2 / (sizes[1] - 1))
    return 2 * float(special.stdtr(df, -abs(first - second) / math.sqrt(a + b)))


def z_test_p(gap: float, variance: float) -> float:
    if not variance > 0:
        return math.nan
    return 2 * float(special.ndtr(-abs(gap) / math.sqrt(variance)))
