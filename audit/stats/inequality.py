"""How unequally a benefit, such as a true positive rate, is spread over groups.

Each group counts once, whatever its size. Every index is 0 for equal benefits, and undefined (NaN)
when there are none or all are 0.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from audit.stats.arrays import Floats


def generalized_entropy(benefits: Floats, alpha: float) -> float:
    if not benefits.any():
        return math.nan
    relative = benefits / benefits.mean()
    if math.isclose(alpha, 1):
        return float(special.xlogy(relative, relative).mean())
    # A group with no benefit at all makes the index infinite for alpha <= 0.
    with np.errstate(divide="ignore"):
        if math.isclose(alpha, 0, abs_tol=1e-12):
            return float(-np.log(relative).mean())
        return float((relative**alpha - 1).mean()) / (alpha * (alpha - 1))


def theil_t(benefits: Floats) -> float:
    return generalized_entropy(np.abs(benefits), 1)


def theil_l(benefits: Floats) -> float:
    return generalized_entropy(np.abs(benefits), 0)


def atkinson(benefits: Floats, aversion: float) -> float:
    if math.isclose(aversion, 1):
        return 1 - math.exp(-generalized_entropy(benefits, 0))
    if not benefits.any():
        return math.nan
    with np.errstate(divide="ignore"):
        powers = (benefits / benefits.mean()) ** (1 - aversion)
    return 1 - float(powers.mean() ** (1 / (1 - aversion)))


def coefficient_of_variation(benefits: Floats) -> float:
    return float(benefits.std() / benefits.mean()) if benefits.any() else math.nan
