"""The calibration of sampled labels and of changes over time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from audit.inference.categorical import group_primary_predictions
from audit.inputs.data import DATE, WEIGHT, AuditData
from audit.inputs.measures import BY_RATE, Measure
from audit.inputs.policy import Attribute, Policy
from audit.inputs.study import Study
from audit.over_time.changes import find_changes
from audit.over_time.periods import Periods
from audit.record.timeline import RateChange
from audit.verdicts.comparisons import compare_primary
from benchmarks.calibration.logs import FIRST_DAY, Platform, by_country, unless_flagged

DETECTOR = "detector"
POLICY = Policy(
    attributes={"country": Attribute(reference="US"), "gender": Attribute(reference="male")}
)
MIDWAY = 26


@dataclass(frozen=True)
class LogWorld:
    name: str
    platform: Platform
    event: Callable[[Study], float]
    """Gives 0 or 1, or for intervals the share of them that cover."""
    at_least: float = 0.0
    at_most: float = 1.0
    together: int = 1
    needs_real_scores: bool = False
    has_dates: bool = False

    def count(self, trials: Iterable[int]) -> float:
        logs = map(self.platform.draw, trials)
        return sum(self.event(Study(as_labelled_data(log, self.has_dates), POLICY)) for log in logs)


def as_labelled_data(log: pd.DataFrame, has_dates: bool) -> AuditData:
    """Keep the labelled rows, which are all that an error rate uses."""
    log = log[log["label"].notna()].reset_index(drop=True)
    person = log["person"].astype("str")
    videos = log[["label", "country", "gender"]].astype("str")
    videos = videos.assign(video=log["video"].astype("str"), face_id=person, body_id=person)
    videos[["split", "source_video"]] = pd.DataFrame(index=log.index, columns=[0, 1], dtype="str")
    if log["sampling_rate"].nunique() > 1:
        videos[WEIGHT] = 1 / log["sampling_rate"]
    if has_dates:
        videos[DATE] = log["date"]
    scores = log[["score"]].assign(detector=DETECTOR, status="ok", kind="probability")
    return AuditData(videos, scores.astype({"detector": "category", "status": "category"}))


def _fails(study: Study) -> float:
    return any(row.verdict == "fail" for row in compare_primary(study, DETECTOR, advise=False))


def _cover(rate: str, truth: float, *, of_ratio: bool = False) -> Callable[[Study], float]:
    """Hold the interval of NG, which is sampled least, or of its ratio to US, to the truth."""
    measure: Measure = BY_RATE[rate]

    def covers(study: Study) -> float:
        view = group_primary_predictions(study, DETECTOR, study.groupings[:1])[0]
        estimator = view.estimator(measure)
        sides = view.estimate_pair(estimator, "NG", "US")
        found = estimator.contrast(*sides) if of_ratio else sides[0].estimate
        low, high = found.limits(study.policy.alpha) if found else (0, np.inf)
        return low <= truth <= high

    return covers


def _list_changes(study: Study) -> list[RateChange]:
    periods = Periods.of(study, DETECTOR)
    return [change.record for change in find_changes(periods)] if periods else []


def _any_change(study: Study) -> float:
    return bool(_list_changes(study))


def _is_dated(study: Study) -> float:
    true_day = (FIRST_DAY + pd.Timedelta(weeks=MIDWAY)).date()
    return any(
        (each.group, each.rate) == ("NG", "fpr") and abs((each.period - true_day).days) <= 7
        for each in _list_changes(study)
    )


def _names_another(study: Study) -> float:
    return any((each.group, each.rate) != ("NG", "fpr") for each in _list_changes(study))


_SPARSE = Platform(sampling_rate=unless_flagged(by_country(US=0.05, BR=0.02, NG=0.005)))
_SAMPLES = {
    "all flagged, and 5%, 2% or 0.5% of the rest": _SPARSE,
    "all flagged, and 0.5% of the rest": replace(
        _SPARSE, sampling_rate=unless_flagged(lambda _: 0.005)
    ),
    "a chance that rises with the score from 0.5%": replace(
        _SPARSE,
        sampling_rate=lambda rows: np.clip(
            rows["score"] ** 2 * by_country(US=2, BR=2, NG=1)(rows), 0.005, 1
        ),
    ),
    "the first, with NG 1% of the people": replace(
        _SPARSE, countries={"US": 60, "BR": 39, "NG": 1}
    ),
    "the first, with 300 people": replace(_SPARSE, people=300, person_share=0.2),
    "the first, with 20% fakes": replace(_SPARSE, share_fake=0.2),
}
_TRUE_AUC = float(special.ndtr((special.ndtri(0.9) - special.ndtri(0.02)) / np.sqrt(2)))
_FIGURES = {
    "FPR": _cover("fpr", 0.02),
    "FPR ratio": _cover("fpr", 1, of_ratio=True),
    "FNR": _cover("fnr", 0.1),
    "FNR ratio": _cover("fnr", 1, of_ratio=True),
    "AUC": _cover("auc", _TRUE_AUC),
}

_YEAR = Platform(
    videos=520_000, people=60_000, weeks=52, sampling_rate=unless_flagged(lambda _: 0.05)
)
_UNEVEN = by_country(US=0.01, BR=0.02, NG=0.06)
_DOUBLING = replace(
    _YEAR,
    fpr=lambda rows: np.where((rows["country"] == "NG") & (rows["week"] >= MIDWAY), 0.04, 0.02),
)
_STEADY = {
    "nothing changes": _YEAR,
    "every video is labelled": replace(_YEAR, videos=150_000, sampling_rate=lambda _: 1.0),
    "the sampling rate falls from 10% to 0.5%": replace(
        _YEAR,
        sampling_rate=unless_flagged(lambda rows: np.where(rows["week"] < MIDWAY, 0.1, 0.005)),
    ),
    "the country with most errors grows tenfold": replace(
        _YEAR,
        fpr=_UNEVEN,
        presence=lambda rows: np.where((rows["country"] == "NG") & (rows["week"] < MIDWAY), 0.1, 1),
    ),
}

LOGS = {
    "A fair detector fails, with sampled labels": [
        LogWorld(name, platform, _fails, at_most=0.05) for name, platform in _SAMPLES.items()
    ],
    **{
        f"The interval of the {figure} covers": [
            LogWorld(name, platform, covers, at_least=0.93) for name, platform in _SAMPLES.items()
        ]
        for figure, covers in _FIGURES.items()
    },
    "A steady detector is said to change": [
        LogWorld(name, platform, _any_change, at_most=0.05, has_dates=True)
        for name, platform in _STEADY.items()
    ],
    "NG's FPR doubles midway": [
        LogWorld("it is dated to within a week", _DOUBLING, _is_dated, 0.8, has_dates=True),
        LogWorld("another change is named", _DOUBLING, _names_another, 0, 0.05, has_dates=True),
    ],
}
