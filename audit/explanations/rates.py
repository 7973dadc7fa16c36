"""Each group's own rates with their intervals, the reference's included."""

from __future__ import annotations

from collections.abc import Iterator

from audit.inference.categorical import CategoryView
from audit.inference.estimators import (
    GroupEstimate,
    estimate_overall,
    interval_of,
)
from audit.inputs.measures import (
    Measure,
)
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.explanations import GroupRate


def overall_rates(
    study: Study, detector: str, split: str, predictions: Predictions
) -> list[GroupRate]:
    """Estimate each shown rate for everyone in a split."""
    return [
        _rate(study, split, name, estimate_overall(measure, predictions))
        for name, measure in _shown(study, detector).items()
    ]


def group_rates(view: CategoryView) -> Iterator[GroupRate]:
    """Estimate each shown rate for each group."""
    for name, measure in _shown(view.study, view.detector).items():
        estimator = view.estimator(measure)
        for group in view.grouping.groups:
            found = estimator.estimate_group(view.members(group), view.role)
            rate = _rate(view.study, view.split, name, found)
            yield replaced(rate, attribute=view.grouping.name, role=view.role, group=group)


def _shown(study: Study, detector: str) -> dict[str, Measure]:
    measures = study.measures_for(detector)
    return {each.rate: each for each in measures if each.rate and each.rate_heading}


def _rate(study: Study, split: str, name: str, found: GroupEstimate) -> GroupRate:
    return GroupRate(
        split=split,
        rate=name,
        figure=interval_of(found.estimate, study.policy, found.support),
        videos=len(found.rows),
        people=found.people,
    )
