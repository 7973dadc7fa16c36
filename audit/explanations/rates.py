"""Each group's own rates with their intervals, the reference's included."""

from __future__ import annotations

import numpy as np

from audit.category_gaps import CategoryView
from audit.data import Role
from audit.explanations.figure import Figure
from audit.measures import Kind, Measure
from audit.meters import Meter, meter_for
from audit.model import Model
from audit.sample import Sample
from audit.stats.arrays import Bools
from audit.study import Study

_SHOWN = ("fpr_ratio", "fnr_ratio", "accuracy_ratio", "no_answer_ratio", "auc_diff")


class GroupRate(Model):
    """Without an attribute, the rate of the whole split."""

    split: str
    attribute: str | None = None
    role: Role = "face"
    group: str | None = None
    rate: str
    figure: Figure
    videos: int
    people: int

    @property
    def crossed(self) -> bool:
        return " & " in (self.attribute or "")


def overall_rates(study: Study, detector: str, split: str, sample: Sample) -> list[GroupRate]:
    one_group = np.zeros(len(sample), dtype=np.int64)
    meters = (meter_for(m, sample, one_group) for m in _shown(study, detector))
    return [_rate(study, split, meter, sample.everything, "face") for meter in meters]


def group_rates(view: CategoryView) -> list[GroupRate]:
    meters = (view.meter(measure) for measure in _shown(view.study, view.detector))
    return [
        _rate(view.study, view.split, meter, view.members(group), view.role).model_copy(
            update={"attribute": view.grouping.name, "group": group}
        )
        for meter in meters
        for group in view.grouping.groups
    ]


def _shown(study: Study, detector: str) -> list[Measure]:
    return [measure for measure in study.measures_for(detector) if measure.name in _SHOWN]


def _rate(study: Study, split: str, meter: Meter, members: Bools, role: Role) -> GroupRate:
    side, policy = meter.side(members, role), study.policy
    return GroupRate(
        split=split,
        role=role,
        rate=meter.measure.name.removesuffix(
            "_diff" if meter.measure.kind is Kind.AUC else "_ratio"
        ),
        figure=Figure.of(side.estimate, policy.alpha, testable=side.support >= policy.min_people),
        videos=len(side.rows),
        people=side.people,
    )
