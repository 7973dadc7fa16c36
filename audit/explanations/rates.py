"""Each group by itself: its rates with their intervals, its scores and its ROC curve."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import GroupEstimate, estimate_overall, make_estimator
from audit.inputs.measures import AIR, FNR, NO_ANSWER, Measure
from audit.inputs.policy import Policy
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
from audit.stats.histogram import Histogram as ScoreHistogram


def estimate_overall_rates(study: Study, detector: str, split: str) -> Iterator[GroupRate]:
    """Estimate the rates for everyone in a split, the error rates even if not asked for."""
    errors = {str(each.rate): each for each in study.supported_measures if each.followed}
    for name, measure in (errors | _list_shown_rates(study, detector)).items():
        found = estimate_overall(measure, study.predictions(detector, split, measure))
        yield build_rate(study.policy, found, split=split, rate=name)


def estimate_misses_by_attack(study: Study, detector: str) -> Iterator[AttackRate]:
    """Estimate the miss rate for each way of making fakes, in the primary split."""
    if study.attacks is None:
        return
    predictions = study.primary_predictions(detector, FNR)
    codes = study.attacks.codes[predictions.rows]
    estimator = make_estimator(FNR, predictions, codes)
    for name, code in study.attacks.present.items():
        found = estimator.estimate_group(codes == code, "face")
        if len(found.rows):
            missed = found.interval(study.policy)
            yield AttackRate(attack=name, missed=missed, videos=found.videos, people=found.people)


def estimate_group_rates(view: GroupedPredictions) -> Iterator[GroupRate]:
    """Estimate each shown rate for each group."""
    names = {"split": view.split, "attribute": view.grouping.name, "role": view.role}
    for name, measure in _list_shown_rates(view.study, view.detector).items():
        counted = view.for_measure(measure)
        estimator = counted.estimator(measure)
        for group in view.grouping.groups:
            found = estimator.estimate_group(counted.members(group), view.role)
            yield build_rate(view.study.policy, found, rate=name, group=group, **names)


def _list_shown_rates(study: Study, detector: str) -> dict[str, Measure]:
    measures = study.measures_for(detector)
    shown = {each.rate: each for each in measures if each.rate and each.rate_heading}
    # In a log, this is the one rate of a detector's decisions that every row counts in.
    return shown if study.data.labelled.all() else shown | {str(AIR.rate): AIR}


def build_rate(policy: Policy, found: GroupEstimate, **names: str) -> GroupRate:
    return GroupRate(
        figure=found.interval(policy),
        videos=found.videos,
        people=found.people,
        stands_for=found.weights.stands_for,
        **names,
    )


MOST_DOTS = 80
"""Up to this many scores are kept one by one, for a swarm plot."""


def describe_distributions(view: GroupedPredictions) -> Iterator[ScoreDistribution]:
    predictions = view.predictions
    whole = view.for_measure(NO_ANSWER)
    for group in view.grouping.groups:
        members = view.members(group)
        real, fake = (
            predictions.histogram(members & k) for k in (~predictions.fake, predictions.fake)
        )
        unanswered = whole.predictions[whole.members(group) & ~whole.predictions.answered]
        statuses = count_statuses(view.study, view.detector, unanswered, weighted=True)
        videos = round(whole.predictions.weights.sum(whole.members(group)))
        adds_up = videos == real.total + fake.total + sum(statuses.values())
        has_dots = not (predictions.weights.is_sampled or view.study.data.is_reduced)
        yield ScoreDistribution(
            attribute=view.grouping.name,
            role=view.role,
            group=group,
            real=_build_histogram(real, has_dots=has_dots),
            fake=_build_histogram(fake, has_dots=has_dots),
            roc=_trace_roc(real, fake) if real.total and fake.total else [],
            unanswered=statuses,
            videos=None if adds_up else videos,
        )


def count_statuses(
    study: Study, detector: str, predictions: Predictions, *, weighted: bool = False
) -> dict[str, int]:
    statuses = study.data.detector_column(detector, "status").iloc[predictions.rows]
    codes, names = statuses.factorize(sort=True)
    counts = (predictions.weights if weighted else predictions.weights.unweighted()).sum_by(codes)
    return {str(status): round(count) for status, count in zip(names, counts, strict=True)}


def _build_histogram(scores: ScoreHistogram, *, has_dots: bool) -> Histogram:
    counts = np.histogram(scores.values, BINS, (0, 1), weights=scores.weights)[0]
    dots = None
    if has_dots and scores.total <= MOST_DOTS:
        dots = scores.values.repeat(scores.weights.astype(int)).round(4).tolist()
    return Histogram(counts=counts.round().astype(int).tolist(), scores=dots)


def _trace_roc(*sides: ScoreHistogram) -> list[tuple[float, float]]:
    """Trace the ROC curve at thresholds that follow the scores, which often crowd near 0 and 1."""
    marks = [side.at_rank(np.linspace(0, side.total - 1, BINS)) for side in sides]
    thresholds = np.unique(np.concatenate([*marks, [np.inf]]))
    fpr, tpr = ((1 - side.below(thresholds) / side.total).round(4) for side in sides)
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
    fakes, reals = (
        ScoreHistogram.of(scores[side], predictions.weights[side])
        for side in (predictions.fake, ~predictions.fake)
    )
    below = fakes.below(thresholds).tolist(), reals.below(thresholds).tolist()
    return [
        Confusion(tp=fakes.total - fn, fp=reals.total - tn, tn=tn, fn=fn)
        for fn, tn in zip(*below, strict=True)
    ]
