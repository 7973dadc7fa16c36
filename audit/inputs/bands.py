"""Cutting a number into bands, which are then groups or strata like any others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from audit.inputs.data import UNKNOWN
from audit.stats.arrays import Floats


def banded(values: Floats, among: Floats, quantiles: Sequence[float]) -> pd.Series[str]:
    """Name each value's band, as in "18 to 29". The bands cut `among` at these quantiles."""
    among = np.sort(among[~np.isnan(among)])
    if len(among) == 0:
        return pd.Series(UNKNOWN, range(len(values)), dtype="str")
    tops = np.unique([*np.quantile(among, quantiles, method="lower"), among[-1]])
    bottoms = [among[0], *among[among.searchsorted(tops[:-1], "right")]]
    digits = next(n for n in range(3, 18) if len({f"{top:.{n}g}" for top in tops}) == len(tops))
    names = [_range(low, high, digits) for low, high in zip(bottoms, tops, strict=True)]
    codes = np.where(
        np.isnan(values), len(tops), np.minimum(tops.searchsorted(values), len(tops) - 1)
    )
    return pd.Series([*names, UNKNOWN], dtype="str").take(codes).reset_index(drop=True)


def _range(low: float, high: float, digits: int) -> str:
    ends = (
        np.format_float_positional(end, max(digits, len(f"{end:.0f}")), fractional=False, trim="-")
        for end in (low, high)
    )
    return " to ".join(dict.fromkeys(ends))
