"""The default ranges of a number, and their names."""

from __future__ import annotations

import numpy as np
import pandas as pd

from audit.inputs.data import UNKNOWN
from audit.stats.arrays import Floats


def find_quartile_tops(numbers: Floats) -> Floats:
    """Find the highest value in the lowest quarter, the middle half and the highest quarter.

    However many share the median, the values below it and above it keep bands of their own.
    """
    low, median, high, most = np.nanquantile(numbers, [0.25, 0.5, 0.75, 1], method="lower")
    below = numbers[numbers < median]
    tops = [min(low, below.max())] if len(below) else []
    if high == most and most > median:
        high = numbers[numbers < most].max()
    return np.unique(np.array([*tops, high, most], dtype=np.float64))


def name_ranges(values: Floats, among: Floats, tops: Floats) -> pd.Series[str]:
    """Name each value's band, as in "18 to 29". `tops` are the bands' highest values in `among`."""
    among = np.sort(among[~np.isnan(among)])
    bottoms = [among[0], *among[among.searchsorted(tops[:-1], "right")]]
    digits = next(n for n in range(3, 18) if len({f"{top:.{n}g}" for top in tops}) == len(tops))
    names = [_format_range(low, high, digits) for low, high in zip(bottoms, tops, strict=True)]
    codes = np.where(
        np.isnan(values), len(tops), np.minimum(tops.searchsorted(values), len(tops) - 1)
    )
    return pd.Series([*names, UNKNOWN], dtype="str").take(codes).reset_index(drop=True)


def _format_range(low: float, high: float, digits: int) -> str:
    ends = (
        np.format_float_positional(end, max(digits, len(f"{end:.0f}")), fractional=False, trim="-")
        for end in (low, high)
    )
    return " to ".join(dict.fromkeys(ends))
