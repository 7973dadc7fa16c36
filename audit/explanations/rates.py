"""Each group by itself: its rates with their intervals, its scores and its ROC curve."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import GroupEstimate, estimate_overall, make_estimator
from audit.inputs.measures import FNR, Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import defined
from audit.record.explanations import (
    BINS,
    AttackRate,
    GroupRate,
    Histogram,
    ScoreDistribution,
    ThresholdSweep,
)
from audit.stats.arrays import Floats
from audit.stats.confusion import RATES, Confusion


def estimate_overall_rates(
    study: Study, detector: str, split: str, predictions: Predictions
) -> list[GroupRate]:
    """Estimate the rates for everyone in a split, the error rates even if not asked for."""
    errors = {str(each.rate): each for each in study.supported_measures if each.followed}
    return [
        _build_rate(study, estimate_overall(measure, predictions), split=split, rate=name)
        for name, measure in (errors | _list_shown_rates(study, detector)).items()
    ]


def estimate_misses_by_attack(study: Study, detector: str) -> Iterator[AttackRate]:
    """Estimate the miss rate for each way of making fakes, in the primary split."""
    if study.attacks is None:
        return
    predictions = study.primary_predictions(detector)
    codes = study.attacks.codes[predictions.rows]
    estimator = make_estimator(FNR, predictions, codes)
    for name, code in study.attacks.present.items():
        found = estimator.estimate_group(codes == code, "face")
        if len(found.rows):
            missed = found.interval(study.policy)
            yield AttackRate(
                attack=name, missed=missed, videos=len(found.rows), people=found.people
            )


def estimate_group_rates(view: GroupedPredictions) -> Iterator[GroupRate]:
    """Estimate each shown rate for each group."""
    names = {"split": view.split, "attribute": view.grouping.name, "role": view.role}
    for name, measure in _list_shown_rates(view.study, view.detector).items():
        estimator = view.estimator(measure)
        for group in view.grouping.groups:
            found = estimator.estimate_group(view.members(group), view.role)
            yield _build_rate(view.study, found, rate=name, group=group, **names)


def _list_shown_rates(study: Study, detector: str) -> dict[str, Measure]:
    measures = study.measures_for(detector)
    return {each.rate: each for each in measures if each.rate and each.rate_heading}


def _build_rate(study: Study, found: GroupEstimate, **names: str) -> GroupRate:
    figure = found.interval(study.policy)
    return GroupRate(figure=figure, videos=len(found.rows), people=found.people, **names)


MOST_DOTS = 80
"""Up to this many scores are kept one by one, for a swarm plot."""


def describe_distributions(view: GroupedPredictions) -> Iterator[ScoreDistribution]:
    predictions = view.predictions
    statuses = view.study.data.detector_column(view.detector, "status")
    for group in view.grouping.groups:
        members = view.members(group)
        real, fake = (
            predictions.score[members & predictions.answered & k]
            for k in (~predictions.fake, predictions.fake)
        )
        yield ScoreDistribution(
            attribute=view.grouping.name,
            role=view.role,
            group=group,
            real=_build_histogram(real),
            fake=_build_histogram(fake),
            roc=_trace_roc(np.sort(real), np.sort(fake)) if len(real) and len(fake) else [],
            unanswered=count_statuses(
                statuses.iloc[predictions.rows[members & ~predictions.answered]]
            ),
        )


def count_statuses(statuses: pd.Series) -> dict[str, int]:
    counts = statuses.value_counts().sort_index()
    return {str(status): int(count) for status, count in counts.items() if count}


def _build_histogram(scores: Floats) -> Histogram:
    few = np.sort(scores).round(4).tolist() if len(scores) <= MOST_DOTS else None
    return Histogram(counts=np.histogram(scores, BINS, (0, 1))[0].tolist(), scores=few)


def _trace_roc(real: Floats, fake: Floats) -> list[tuple[float, float]]:
    """Trace the ROC curve at thresholds that follow the scores, which often crowd near 0 and 1."""
    marks = [side[np.linspace(0, len(side) - 1, BINS).astype(int)] for side in (real, fake)]
    thresholds = np.unique(np.concatenate([*marks, [np.inf]]))
    fpr, tpr = ((1 - side.searchsorted(thresholds) / len(side)).round(4) for side in (real, fake))
    return list(zip(fpr.tolist(), tpr.tolist(), strict=True))


STEPS = 50


def sweep_thresholds(view: GroupedPredictions) -> ThresholdSweep:
    thresholds = np.union1d(np.arange(STEPS + 1) / STEPS, [view.predictions.threshold])
    rates = {}
    for group in view.grouping.groups:
        decided = view.predictions[view.members(group) & view.predictions.decided]
        counts = _count_confusions(decided, thresholds)
        rates[group] = {name: [defined(c.rate(name)) for c in counts] for name in RATES}
    return ThresholdSweep(
        attribute=view.grouping.name, role=view.role, thresholds=thresholds.tolist(), rates=rates
    )


def _count_confusions(predictions: Predictions, thresholds: Floats) -> list[Confusion]:
    # A video without an answer stays on its side of every threshold.
    scores = np.where(
        predictions.answered, predictions.score, np.where(predictions.flagged, np.inf, -np.inf)
    )
    fakes = np.sort(scores[predictions.fake])
    reals = np.sort(scores[~predictions.fake])
    below = np.searchsorted(fakes, thresholds).tolist(), np.searchsorted(reals, thresholds).tolist()
    return [
        Confusion(tp=len(fakes) - fn, fp=len(reals) - tn, tn=tn, fn=fn)
        for fn, tn in zip(*below, strict=True)
    ]
