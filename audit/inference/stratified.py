"""Stratified estimates of a gap, by Mantel and Haenszel's weights."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import Estimator, GroupEstimate, Pair, make_estimator
from audit.inference.gap import Gap, StratifiedEstimate
from audit.inputs.measures import FPR, SCORE_SHIFT_OF, TPR, Kind, Measure
from audit.inputs.strata import Stratification, cross_strata
from audit.record.notes import Note, NoteCode
from audit.rule import LEAST_OVERLAP
from audit.stats.contrasts import Contrast, Difference, Ratio
from audit.stats.estimates import WeightedSum


def mantel_haenszel(pairs: Sequence[Pair]) -> tuple[WeightedSum, WeightedSum]:
    """Average the group's and the reference's estimates over strata, with the same weights."""
    weights = np.array([1 / (1 / a.weights.total + 1 / b.weights.total) for a, b in pairs])
    shares = (weights / weights.sum()).tolist()
    group, reference = (
        WeightedSum.of([side.estimate for side in sides], shares)
        for sides in zip(*pairs, strict=True)
    )
    return group, reference


def count_people(view: GroupedPredictions, strata: Sequence[GroupEstimate]) -> int:
    """Count the people behind a group's estimates in several strata."""
    return view.predictions.clusters[np.concatenate([each.rows for each in strata])].people


def effect_size(measure: Measure, estimate: float) -> float:
    """Put a gap on a scale on which 0 is none, and ratios count alike in both directions."""
    if not measure.is_ratio:
        return estimate
    return math.log(estimate) if estimate > 0 else -math.inf


class StratifiedEstimator:
    """Estimates the gaps of one view within strata."""

    def __init__(self, view: GroupedPredictions) -> None:
        self.view = view
        self.stratifications = view.stratifications
        self._estimators: dict[tuple[str, str], Estimator] = {}
        self._estimates: dict[tuple[str, str, str], list[GroupEstimate]] = {}

    def adjust(self, gap: Gap) -> Gap:
        """Give a gap the stratified estimate to be judged by, if the policy has `adjust_for`."""
        named = [
            strata
            for strata in self.stratifications
            if strata.name in self.view.study.policy.adjust_for
            if strata.can_confound(gap.attribute)
            if gap.contrast and gap.band and self.divides(gap, strata)
        ]
        if not named or gap.contrast is None:
            return gap
        strata = cross_strata(named)
        adjusted = self.estimate(gap, strata)
        if adjusted is None:
            note = Note.of(NoteCode.NO_OVERLAP, strata=strata.name)
            return replace(gap, contrast=None, notes=(*gap.notes, note))
        before = effect_size(gap.measure, gap.contrast.value)
        after = effect_size(gap.measure, adjusted.contrast.value)
        worse_off = gap.worse_off
        if worse_off and before * after < 0:
            group, reference = gap.names
            worse_off = reference if worse_off == group else group
        notes = *gap.notes, Note.of(NoteCode.STRATIFIED, strata=strata.name)
        return replace(gap, adjusted=adjusted, worse_off=worse_off, negligible=False, notes=notes)

    def divides(self, gap: Gap, strata: Stratification) -> bool:
        """Tell whether a column says more of a gap's videos than their labels do.

        Among real videos, a column of attacks has one value, and comparing within it is no check.
        """
        predictions = self.view.predictions
        codes = strata.codes[self.view.role][predictions.rows]
        counted = np.logical_or(*self.view.videos_of(gap))
        real, fake = (codes[counted & label] for label in (~predictions.fake, predictions.fake))
        if any(len(each) and each.min() < each.max() for each in (real, fake)):
            return True
        # A plain rate over both labels does change when the labels are set apart.
        is_mixed = len(self._split_by_label(gap.measure)) == 1 and len(real) and len(fake)
        return bool(is_mixed and real[0] != fake[0])

    def is_defined_within(self, gap: Gap, strata: Stratification) -> bool:
        """Tell whether a measure exists in any stratum. An AUC needs both labels in one."""
        if gap.measure.kind is not Kind.AUC:
            return True
        predictions = self.view.predictions
        codes = strata.codes[self.view.role][predictions.rows]
        return bool(np.isin(codes[~predictions.fake], codes[predictions.fake]).any())

    def estimate(self, gap: Gap, strata: Stratification) -> StratifiedEstimate | None:
        """Estimate a gap within strata. None if the groups have too little in common."""
        measure = gap.measure
        parts = self._split_by_label(measure)
        adjusted = []
        crude = 0.0
        for part in parts:
            group, reference = (self._by_stratum(part, strata, gap, name) for name in gap.names)
            shared = [
                (a, b) for a, b in zip(group, reference, strict=True) if a.estimate and b.estimate
            ]
            if not self._overlap(shared, group, reference):
                return None
            adjusted.append(mantel_haenszel(shared))
            crude += _pooled_value(group) - _pooled_value(reference)
        weights = list(parts.values())
        sides = [WeightedSum.of(side, weights) for side in zip(*adjusted, strict=True)]
        if not gap.tests_scores:
            contrast = (Ratio if measure.is_ratio else Difference).between(*sides)
            return None if math.isnan(contrast.value) else StratifiedEstimate(strata, contrast)
        # The model weighs videos otherwise, so only what adjusting takes away is carried over.
        shifted = _Shifted(Difference.between(*sides), (gap.estimate or 0.0) - crude)
        return StratifiedEstimate(strata, shifted)

    def _split_by_label(self, measure: Measure) -> dict[Measure, float]:
        """Give a measure as a weighted sum of parts that each have one label.

        No stratum of a column such as `method` has both real videos and fakes.
        """
        if measure.kind is Kind.SCORE_SHIFT:
            return {SCORE_SHIFT_OF[label]: 1.0 for label in measure.needs}
        if measure.kind is Kind.STANDARDIZED_RATE:
            predictions = self.view.predictions
            share_fake = predictions.share(predictions.fake, measure.counts(predictions))
            return {TPR: share_fake, FPR: 1 - share_fake}
        return {measure: 1.0}

    def _overlap(
        self, shared: list[Pair], group: list[GroupEstimate], reference: list[GroupEstimate]
    ) -> bool:
        own, other = (sum(side.weights.total for side in sides) for sides in (group, reference))
        common = sum(min(a.weights.total / own, b.weights.total / other) for a, b in shared)
        if common < LEAST_OVERLAP:
            return False
        people = (count_people(self.view, sides) for sides in zip(*shared, strict=True))
        return self.view.study.policy.has_enough(*people)

    def _by_stratum(
        self, measure: Measure, strata: Stratification, gap: Gap, side: str
    ) -> list[GroupEstimate]:
        """Estimate a measure in each stratum, for the side of a gap that has this name."""
        view = self.view
        group = gap.group.name
        # "Everyone else" is other people for each group.
        key = measure.name, strata.name, side if side in view.grouping.groups else f"not {group}"
        if key not in self._estimates:
            codes = strata.codes[view.role][view.predictions.rows]
            if key[:2] not in self._estimators:
                cells = view.codes * len(strata.names) + codes
                self._estimators[key[:2]] = make_estimator(measure, view.predictions, cells)
            members = view.reference_members(group, side)
            self._estimates[key] = [
                self._estimators[key[:2]].estimate_group(members & (codes == code), view.role)
                for code in range(len(strata.names))
            ]
        return self._estimates[key]


@dataclass(frozen=True)
class _Shifted(Contrast):
    """A difference, moved by a fixed amount."""

    contrast: Contrast
    by: float

    @property
    def value(self) -> float:
        return self.contrast.value + self.by

    def limits(self, alpha: float) -> tuple[float, float]:
        low, high = self.contrast.limits(alpha)
        return low + self.by, high + self.by


def _pooled_value(strata: Sequence[GroupEstimate]) -> float:
    known = [each for each in strata if each.estimate]
    return float(np.average([s.value for s in known], weights=[s.weights.total for s in known]))
