"""The periods of a log, and a detector's answers in each."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.errors import AuditError
from audit.inputs.data import DATE, Period
from audit.inputs.measures import Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.stats.arrays import Ints

MOST_PERIODS = 1100
MOST_DAYS: dict[Period, int] = {"day": 62, "week": 2 * 366}
"""By default a log is cut into the first of these that it is not too long for, or into months."""
A_MONDAY = np.datetime64("1970-01-05")

Days = NDArray[np.datetime64]


def as_days(dates: pd.Series) -> Days:
    return dates.to_numpy().astype("datetime64[D]")


def choose_period(days: Days, stated: Period | None) -> Period:
    span = int((np.nanmax(days) - np.nanmin(days)).astype(int)) + 1
    return stated or next((name for name, most in MOST_DAYS.items() if span <= most), "month")


def start_periods(days: Days, every: Period) -> Days:
    """Give the first day of each day's period. Weeks start on Monday."""
    if every == "month":
        starts = days.astype("datetime64[M]").astype("datetime64[D]")
    elif every == "week":
        starts = days - ((days - A_MONDAY).astype(np.int64) % 7).astype("timedelta64[D]")
    else:
        starts = days
    if (count := len(np.unique(starts))) > MOST_PERIODS:
        raise AuditError(
            f"The log has {count:,} {every}s, and the limit is {MOST_PERIODS:,}. Choose longer "
            "periods with --every, or audit a part of the log."
        )
    return starts


@dataclass(frozen=True, eq=False)
class Periods:
    """A detector's dated answers in the split that findings come from."""

    study: Study
    detector: str
    every: Period
    starts: list[date]
    numbers: Ints
    """The period of each row of the whole set, or -1."""

    @classmethod
    def of(cls, study: Study, detector: str) -> Periods | None:
        data = study.data
        if DATE not in data.videos:
            return None
        days = as_days(data.videos[DATE])
        rows = data.select(detector, data.primary_split, "periods")
        rows = rows[~np.isnat(days[rows])]
        if not len(rows):
            return None
        every = data.period or choose_period(days[rows], study.policy.every)
        starts, places = np.unique(start_periods(days[rows], every), return_inverse=True)
        numbers = np.full(len(days), -1)
        numbers[rows] = places
        return cls(study, detector, every, starts.tolist(), numbers)

    def predictions(self, measure: Measure) -> Predictions:
        split = self.study.data.primary_split
        found = self.study.predictions(self.detector, split, measure, "periods")
        return found[self.numbers[found.rows] >= 0]

    def cut(self, predictions: Predictions) -> list[Ints]:
        """Give the places of each period's videos among some predictions."""
        numbers = self.numbers[predictions.rows]
        ends = np.bincount(numbers, minlength=len(self.starts)).cumsum()
        return np.split(np.argsort(numbers, kind="stable"), ends[:-1])
