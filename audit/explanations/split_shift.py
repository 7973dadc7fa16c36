"""Train against test: how much accuracy drops, for whom, and whether a gap widens."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from audit.inference.estimators import GroupEstimate, make_estimator, make_interval
from audit.inputs.data import ALL, Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import ACCURACY, Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import defined
from audit.record.explanations import AccuracyDrop, DropCause, GapChange, SplitShift
from audit.record.fields import Interval
from audit.stats.arrays import Ints
from audit.stats.estimates import WeightedSum

_SPLITS = "train", "test"
_NOT_DEGRADED = ("", "none", "[]")


def compare_splits(study: Study, detector: str) -> SplitShift | None:
    if not set(_SPLITS) <= study.data.splits.keys():
        return None
    shift = _SplitEstimator(study, study.predictions(detector, ALL, ACCURACY))
    one_group = np.zeros(len(shift.predictions), dtype=np.int64)
    (everyone,) = shift.estimate_on_splits(ACCURACY, one_group, 1, "face")
    overall = shift.estimate_drop(everyone)
    groupings = list(study.single_groupings())
    return SplitShift(
        overall=overall,
        reading=_diagnose_drop(study, detector, overall.drop, shift.estimate_standardized_drop()),
        by_group=[row for pair in groupings for row in shift.list_group_drops(*pair)],
        gaps=[row for pair in groupings for row in shift.list_gap_changes(*pair)],
    )


def _diagnose_drop(study: Study, detector: str, drop: Interval, at_same_mix: Interval) -> DropCause:
    """Name the cause of a drop in accuracy.

    Overfitting is named only when the other explanations are known not to apply.
    """
    if drop.low is None or drop.low <= 0:
        return "no clear drop"
    if at_same_mix.low is not None and at_same_mix.low <= 0:
        return "different mix"
    if "augmentation" not in study.data.videos:
        return "cause unknown"
    degraded = ~study.data.videos["augmentation"].fillna("").str.lower().isin(_NOT_DEGRADED)
    train, test = (
        study.data.weights[rows].unweighted().mean(degraded.to_numpy()[rows])
        for rows in map(study.data.splits.__getitem__, _SPLITS)
    )
    if test > train:
        return "harder test clips"
    return "overfitting" if detector in study.policy.trained_on_train else "cause unknown"


class _SplitEstimator:
    def __init__(self, study: Study, predictions: Predictions) -> None:
        self.study = study
        self.predictions = predictions
        split = study.data.videos["split"].iloc[predictions.rows]
        self.in_split = [(split == name).to_numpy(dtype=bool) for name in _SPLITS]

    def estimate_on_splits(
        self, measure: Measure, codes: Ints, groups: int, role: Role
    ) -> list[list[GroupEstimate]]:
        """Estimate a measure for each group, on train and on test."""
        cells = 3 * codes + self.in_split[0] + 2 * self.in_split[1]
        estimator = make_estimator(measure, self.predictions, cells)
        return [
            [estimator.estimate_group((codes == code) & split, role) for split in self.in_split]
            for code in range(groups)
        ]

    def combine(self, sides: list[GroupEstimate], weights: tuple[float, ...]) -> Interval:
        estimates = [side.estimate for side in sides if side.estimate]
        if len(estimates) < len(sides):
            return Interval()
        people = [side.support for side in sides]
        return make_interval(WeightedSum.of(estimates, weights), self.study.policy, *people)

    def estimate_drop(self, sides: list[GroupEstimate], **names: str) -> AccuracyDrop:
        train, test = (defined(side.value) for side in sides)
        return AccuracyDrop(train=train, test=test, drop=self.combine(sides, (1, -1)), **names)

    def estimate_standardized_drop(self) -> Interval:
        """Estimate the drop in accuracy if both splits had the test split's share of fakes."""
        on_reals, on_fakes = self.estimate_on_splits(
            ACCURACY, self.predictions.fake.astype(np.int64), 2, "face"
        )
        share = (
            self.predictions.share(self.predictions.fake, self.in_split[1])
            if self.in_split[1].any()
            else 0.0
        )
        return self.combine([*on_reals, *on_fakes], (1 - share, share - 1, share, -share))

    def _estimate_by_group(
        self, measure: Measure, grouping: Grouping, role: Role
    ) -> dict[str, list[GroupEstimate]]:
        codes = grouping.codes[role][self.predictions.rows]
        sides = self.estimate_on_splits(measure, codes, len(grouping.known), role)
        return dict(zip(grouping.known, sides, strict=True))

    def list_group_drops(self, grouping: Grouping, role: Role) -> Iterator[AccuracyDrop]:
        for group, sides in self._estimate_by_group(ACCURACY, grouping, role).items():
            yield self.estimate_drop(sides, attribute=grouping.name, role=role, group=group)

    def list_gap_changes(self, grouping: Grouping, role: Role) -> Iterator[GapChange]:
        for measure in self.study.error_rates:
            sides = self._estimate_by_group(measure, grouping, role)
            reference = sides[grouping.reference]
            for group in grouping.compared:
                train, test = (
                    a.value - b.value for a, b in zip(sides[group], reference, strict=True)
                )
                change = self.combine([*sides[group], *reference], (-1, 1, 1, -1))
                yield GapChange(
                    attribute=grouping.name,
                    role=role,
                    group=group,
                    measure=measure.name,
                    train=defined(train),
                    test=defined(test),
                    change=change,
                    widens=change.excludes(0) and abs(test) > abs(train),
                )
