"""Each group's own rates with their intervals, the reference's included."""

from __future__ import annotations

import numpy as np

from audit.inference.categorical import CategoryView
from audit.inference.estimators import Estimator, estimator_for
from audit.inputs.data import Role
from audit.inputs.measures import Kind, Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import Model
from audit.record.interval import Interval
from audit.stats.arrays import Bools

_SHOWN = ("fpr_ratio", "fnr_ratio", "accuracy_ratio", "no_answer_ratio", "auc_diff")


class GroupRate(Model):
    """Without an attribute, the rate of the whole split."""

    split: str
    attribute: str | None = None
    role: Role = "face"
    group: str | None = None
    rate: str
    figure: Interval
    videos: int
    people: int

    @property
    def crossed(self) -> bool:
        return " & " in (self.attribute or "")


def overall_rates(
    study: Study, detector: str, split: str, predictions: Predictions
) -> list[GroupRate]:
    one_group = np.zeros(len(predictions), dtype=np.int64)
    estimators = (estimator_for(m, predictions, one_group) for m in _shown(study, detector))
    return [
        _rate(study, split, estimator, predictions.everything, "face") for estimator in estimators
    ]


def group_rates(view: CategoryView) -> list[GroupRate]:
    estimators = (view.estimator(measure) for measure in _shown(view.study, view.detector))
    return [
        _rate(view.study, view.split, estimator, view.members(group), view.role).model_copy(
            update={"attribute": view.grouping.name, "group": group}
        )
        for estimator in estimators
        for group in view.grouping.groups
    ]


def _shown(study: Study, detector: str) -> list[Measure]:
    return [measure for measure in study.measures_for(detector) if measure.name in _SHOWN]


def _rate(study: Study, split: str, estimator: Estimator, members: Bools, role: Role) -> GroupRate:
    side, policy = estimator.estimate_group(members, role), study.policy
    return GroupRate(
        split=split,
        role=role,
        rate=estimator.measure.name.removesuffix(
            "_diff" if estimator.measure.kind is Kind.AUC else "_ratio"
        ),
        figure=Interval.of(side.estimate, policy.alpha, testable=side.support >= policy.min_people),
        videos=len(side.rows),
        people=side.people,
    )
