"""Which measurements of the videos a gap goes with, and what editing the videos says of each.

Observation can mislead: a gap may go with light skin because beards do. An edit changes one thing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import make_interval
from audit.inputs.data import Label, MeasurementInfo
from audit.inputs.measures import Harm
from audit.inputs.predictions import Predictions
from audit.inputs.study import PairedPredictions, log_if_skewed, pair_predictions
from audit.record.causes import EditTest
from audit.record.fields import Interval
from audit.stats.adjustment import Adjustment, adjust_for
from audit.stats.arrays import Bools, Floats
from audit.stats.contrasts import PairedDifference, Term, estimate_paired_difference
from audit.stats.p_values import adjust_p_values

LEAST_MEASURED = 0.5
"""A measurement is tried only if this share of each side's videos has it."""
LEAST_SHARE = 0.1
"""A part of a gap that is smaller than this is not worth naming, however clear."""

LABELS_OF_HARM: dict[Harm | None, tuple[Label | None, ...]] = {
    Harm.ACCUSED: ("real",),
    Harm.UNPROTECTED: ("fake",),
    Harm.MISJUDGED: ("real", "fake"),
    Harm.UNANSWERED: (None,),
}


@dataclass(frozen=True, eq=False)
class GapSample:
    """The two sets of videos that a gap lies between, and the outcome in which it is measured."""

    view: GroupedPredictions
    worse: Bools
    better: Bools
    """Both masks take in real videos and fakes, whatever the `label`."""
    label: Label | None
    outcome: Literal["logit", "error", "no answer"]

    def outcome_of(self, predictions: Predictions) -> Floats:
        """Give each video's outcome, with higher as worse. NaN where it does not count."""
        if self.outcome == "no answer":
            return (~predictions.answered).astype(np.float64)
        if self.outcome == "logit":
            values = np.where(predictions.fake, -predictions.logit, predictions.logit)
        else:
            values = np.where(predictions.decided, predictions.flagged != predictions.fake, np.nan)
        return np.where(predictions.fake == (self.label == "fake"), values, np.nan)

    @cached_property
    def values(self) -> Floats:
        return np.where(self.worse | self.better, self.outcome_of(self.view.predictions), np.nan)

    @cached_property
    def gap(self) -> PairedDifference | None:
        """The difference in the outcome, or None if a side has too few people."""
        counted = ~np.isnan(self.values)
        worse, better = self.worse & counted, self.better & counted
        clusters = self.view.predictions.clusters
        if not self.view.study.policy.has_enough(clusters[worse].people, clusters[better].people):
            return None
        value = float(self.values[worse].mean() - self.values[better].mean())
        terms = [Term(self.values, worse, clusters), Term(-self.values, better, clusters)]
        return estimate_paired_difference(value, terms)

    def measured(self, measurement: MeasurementInfo) -> Floats:
        values = self.view.study.measured.impute_from_real_videos(measurement, self.view.role)
        return values[self.view.predictions.rows]


def select_gap_sample(
    view: GroupedPredictions,
    names: tuple[str, str] | None,
    worse_off: str | None,
    harm: Harm | None,
) -> GapSample | None:
    """Find the videos behind the gap between a group and its reference, given by their `names`.

    A trend has no names. Its `view` has the attribute's ranges, whose two ends are the sides.
    """
    if names is None:
        low, high = (view.members(view.grouping.known[end]) for end in (0, -1))
        pairs = [(low, high), (high, low)]
    else:
        own, others = view.members(names[0]), view.reference_members(*names)
        pairs = [(own, others) if worse_off == names[0] else (others, own)]
    candidates = [
        GapSample(view, worse, better, label, "error" if label else "no answer")
        for worse, better in pairs
        for label in LABELS_OF_HARM.get(harm, ())
    ]
    gaps = {each: each.gap.value for each in candidates if each.gap}
    if not gaps:
        return None
    in_errors = max(gaps, key=gaps.__getitem__)
    if in_errors.label is None or view.study.data.score_kind(view.detector) == "decision":
        return in_errors
    # Scores say more than errors do, unless the groups differ only in how widely they spread.
    in_scores = replace(in_errors, outcome="logit")
    gap = in_scores.gap
    return in_scores if gap and gap.limits(view.study.policy.alpha)[0] > 0 else in_errors


def fit_adjustments(sample: GapSample) -> dict[MeasurementInfo, Adjustment]:
    """Adjust the gap for each measurement that varies, and that most of its videos have."""
    view = sample.view
    counted = ~np.isnan(sample.values)
    found = {}
    for measurement in view.study.data.measurements:
        values = log_if_skewed(measurement, sample.measured(measurement))
        kept = counted & ~np.isnan(values)
        parts = [(side & kept, side & counted) for side in (sample.worse, sample.better)]
        if measurement.column == view.grouping.name or not all(
            part.sum() >= LEAST_MEASURED * whole.sum()
            and view.study.policy.has_enough(view.predictions.clusters[part].people)
            for part, whole in parts
        ):
            continue
        if np.ptp(values[kept]) > 1e-9:
            clusters = view.predictions.clusters[kept]
            outcome = sample.values[kept]
            found[measurement] = adjust_for(outcome, values[kept], sample.worse[kept], clusters)
    return found


def find_imbalanced(
    found: Mapping[MeasurementInfo, Adjustment], alpha: float
) -> list[MeasurementInfo]:
    """List the measurements in which the two sides clearly differ."""
    return [each for each, fit in found.items() if fit.imbalance.p_value() < alpha]


def find_explanatory(
    found: Mapping[MeasurementInfo, Adjustment], alpha: float
) -> list[MeasurementInfo]:
    """List the measurements that a part of the gap goes with, the best fit first.

    The sides must differ in a measurement, and the outcome must follow it within them. Those two
    tests are independent, so the second is corrected only for those that pass the first.
    """
    candidates = find_imbalanced(found, alpha)
    slopes = np.array([found[each].slope.p_value() for each in candidates])
    clear = [
        each
        for each, p_value in zip(candidates, adjust_p_values(slopes, "holm"), strict=True)
        if p_value < alpha and found[each].crude.value > 0
        if found[each].remaining < 1 - LEAST_SHARE
    ]
    return sorted(clear, key=lambda each: -abs(found[each].correlation))


LEAST_STEP = 0.1
"""An edit tells nothing unless it moves a measurement by this share of the sides' difference."""
MATERIAL = 0.25
"""The share of a gap from which an edit supports a cause."""


def run_edit_test(
    sample: GapSample,
    measurement: MeasurementInfo,
    fit: Adjustment,
    edits: Sequence[PairedPredictions],
) -> EditTest | None:
    """Work out how much of a gap the sides' difference in a measurement would make.

    The outcome's rate of change is fitted over all edits of it, so that what a darker and a lighter
    face have in common, such as the mask's edge, cancels.
    """
    view = sample.view
    products, squares = np.zeros((2, len(view.predictions)))
    conditions = []
    for paired in (each for each in edits if measurement in each.values):
        change = sample.outcome_of(paired.after) - sample.outcome_of(paired.before)
        tried = paired.tried & (sample.worse | sample.better) & ~np.isnan(change)
        moved = paired.moved(measurement)[tried]
        moved = moved[~np.isnan(moved)]
        if len(moved) and abs(step := moved.mean()) >= LEAST_STEP * abs(fit.imbalance.value):
            products[tried] += step * change[tried]
            squares[tried] += step**2
            conditions.append(paired.condition)
    if not conditions or fit.crude.value <= 0:
        return None
    tried = squares > 0
    rates = np.divide(products, squares, out=np.zeros_like(products), where=tried)
    shares = rates * fit.imbalance.value / fit.crude.value
    mean = float(shares[tried].mean())
    found = estimate_paired_difference(mean, [Term(shares, tried, view.predictions.clusters)])
    share = make_interval(found, view.study.policy, found.people)
    return EditTest(conditions=tuple(conditions), share=share, result=_classify_result(share))


def _classify_result(share: Interval) -> Literal["supports", "too weak", "opposite", "unclear"]:
    if share.value is None or share.low is None or share.high is None:
        return "unclear"
    if share.low > 0 and share.value >= MATERIAL:
        return "supports"
    if share.high < 0 and share.value <= -MATERIAL:
        return "opposite"
    return "too weak" if share.high < MATERIAL else "unclear"


def find_confounding_measurement(sample: GapSample) -> MeasurementInfo | None:
    """Name the measurement that may be said to explain a gap, if any.

    Only the best fit can, and never one that an edit has refuted, or one of the skin, which is a
    mediator. So what merely varies with the skin, as the size of a file does, cannot stand in.
    """
    view = sample.view
    fits = fit_adjustments(sample)
    best = next(iter(find_explanatory(fits, view.study.policy.alpha)), None)
    if best is None or best.of_skin:
        return None
    edits = list(pair_predictions(view.study, view.detector))
    trial = run_edit_test(sample, best, fits[best], edits)
    return None if trial and trial.refutes else best
