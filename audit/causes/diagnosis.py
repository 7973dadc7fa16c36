"""Why each finding is there: how the scores differ, what the gap goes with, and what edits show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from audit.causes.associations import (
    GapSample,
    find_explanatory,
    find_imbalanced,
    fit_adjustments,
    run_edit_test,
    select_gap_sample,
)
from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import GroupEstimate, make_interval
from audit.inputs.measures import BY_RATE, SCORE_SHIFT_OF, Measure
from audit.inputs.study import PairedPredictions
from audit.model import defined
from audit.record.causes import Association, Cause, Pattern
from audit.record.comparison import Comparison
from audit.record.fields import Interval
from audit.rule import LEAST_OVERLAP
from audit.stats.arrays import Floats

LEAST_AUC_GAP = 0.02
"""Near an AUC of 1, a gap can be clear and still too small to be why errors differ."""


def diagnose(
    view: GroupedPredictions, findings: Sequence[Comparison], edits: Sequence[PairedPredictions]
) -> Iterator[Cause]:
    """Explain each harm that is a finding in this view."""
    failed = [row for row in findings if (row.attribute, row.role) == (view.attribute, view.role)]
    for row in {(row.group, row.worse_off, row.harm): row for row in failed}.values():
        names = (row.group, row.reference) if row.group and row.reference else None
        sample = select_gap_sample(view, names, row.worse_off, row.harm)
        if sample is None or sample.gap is None or row.worse_off is None or row.harm is None:
            continue
        aucs, auc_gap = _compare_sides(sample, BY_RATE["auc"])
        pattern = _classify_pattern(sample, auc_gap)
        yield Cause(
            attribute=row.attribute,
            role=row.role,
            group=row.group,
            worse_off=row.worse_off,
            harm=row.harm,
            label=sample.label,
            outcome=sample.outcome,
            gap=make_interval(sample.gap, view.study.policy, sample.gap.people),
            pattern=pattern,
            worse_auc=defined(aucs[0].value) if pattern else None,
            better_auc=defined(aucs[1].value) if pattern else None,
            associations=_list_associations(sample, edits),
        )


def _compare_sides(sample: GapSample, measure: Measure) -> tuple[list[GroupEstimate], Interval]:
    view = sample.view
    estimator = view.estimator(measure)
    both = [estimator.estimate_group(side, view.role) for side in (sample.worse, sample.better)]
    support = (each.support for each in both)
    return both, make_interval(estimator.contrast(*both), view.study.policy, *support)


def _classify_pattern(sample: GapSample, auc_gap: Interval) -> Pattern | None:
    """Tell scores that lie higher or lower on both labels from scores that overlap more.

    A group's own AUC does not change when all its scores move together.
    """
    view = sample.view
    has_scores = view.study.data.score_kind(view.detector) != "decision"
    if not has_scores or sample.label is None or auc_gap.value is None:
        return None
    own, other = (
        _compare_sides(sample, SCORE_SHIFT_OF[label])[1]
        for label in (sample.label, "fake" if sample.label == "real" else "real")
    )
    overlaps_more = auc_gap.excludes(0) and auc_gap.value < -LEAST_AUC_GAP
    if sample.outcome != "logit" and not (own.low is not None and own.low > 0):
        # Its scores may only be spread more widely.
        return "separation" if overlaps_more else "cannot tell"
    # What harms a group on one label helps it on the other, if its scores are shifted.
    if other.high is not None and other.high < 0:
        return "both" if overlaps_more else "shift"
    if overlaps_more:
        return "separation"
    return "narrower" if other.low is not None and other.low > 0 else "cannot tell"


def _list_associations(sample: GapSample, edits: Sequence[PairedPredictions]) -> list[Association]:
    policy = sample.view.study.policy
    fits = fit_adjustments(sample)
    different = find_imbalanced(fits, policy.alpha)
    found = []
    clear = find_explanatory(fits, policy.alpha)
    for measurement in dict.fromkeys([*clear, *fits]):
        fit = fits[measurement]
        values = sample.measured(measurement)
        counted = ~np.isnan(values + sample.values)
        worse, better = values[sample.worse & counted], values[sample.better & counted]
        low, high = map(defined, fit.remaining_share_limits(policy.alpha))
        differs = measurement in different
        trial = run_edit_test(sample, measurement, fit, edits) if differs else None
        observed = 1 - fit.remaining if measurement in clear else 0.0
        tested = trial.share.value if trial and trial.result == "supports" else None
        its_part = max(observed, tested or 0) * fit.crude.value
        found.append(
            Association(
                measurement=measurement.column,
                worse_median=float(np.median(worse)),
                better_median=float(np.median(better)),
                differs=differs,
                is_lower=fit.imbalance.value < 0,
                overlaps=_measure_overlap(worse, better) >= LEAST_OVERLAP,
                correlation=fit.correlation,
                gap=make_interval(fit.adjusted, policy, policy.min_people),
                remaining=Interval(value=defined(fit.remaining), low=low, high=high),
                accounts=measurement in clear,
                trial=trial,
                errors_left=_estimate_errors_left(sample, its_part),
            )
        )
    return found


def _estimate_errors_left(sample: GapSample, part: float) -> float | None:
    """Move the worse side's scores back by so many logits, and count the errors again.

    Errors in a long tail can have a cause of their own, which a gap in mean scores does not show.
    """
    if sample.outcome != "logit" or part <= 0:
        return None
    in_errors = replace(sample, outcome="error")
    plain = sample.view.predictions
    mended = replace(plain, score=expit(plain.logit + np.where(plain.fake, part, -part)))
    before, after = (np.nanmean(in_errors.outcome_of(p)[sample.worse]) for p in (plain, mended))
    others = np.nanmean(in_errors.values[sample.better])
    return float((after - others) / (before - others)) if before > others else None


def _measure_overlap(first: Floats, second: Floats) -> float:
    """Give the share of their values that two sides have in common, going by tenths."""
    both = np.concatenate([first, second])
    tops = np.unique(np.quantile(both, np.arange(1, 11) / 10, method="lower"))
    if first.max() < second.min() or second.max() < first.min():
        return 0.0
    shares = [
        np.bincount(tops.searchsorted(s), minlength=len(tops)) / len(s) for s in (first, second)
    ]
    return float(np.minimum(*shares).sum())
