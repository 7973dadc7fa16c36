"""Subgroups, in which an average can hide harm: intersections, and a group on one attack."""

from __future__ import annotations

from collections.abc import Iterator

from audit.inference.categorical import GroupedPredictions, group_primary_predictions
from audit.inputs.data import Role
from audit.inputs.measures import FNR
from audit.inputs.study import Study


def view_attack(study: Study, detector: str, attack: str) -> Iterator[GroupedPredictions]:
    """View one attack's fakes in the primary split, by each category and in each role."""
    assert study.attacks is not None
    predictions = study.primary_predictions(detector, FNR)
    fakes = predictions[study.attacks.mark(attack)[predictions.rows]]
    split = study.data.primary_split
    for grouping, role in study.single_groupings():
        yield GroupedPredictions(study, detector, split, fakes, grouping, role, attack)


def view_subgroup(
    study: Study, detector: str, attribute: str, role: Role, attack: str | None
) -> GroupedPredictions:
    """View the videos behind one subgroup's comparisons in the primary split."""
    if attack is None:
        views = group_primary_predictions(study, detector, study.intersections)
    else:
        views = list(view_attack(study, detector, attack))
    return next(view for view in views if (view.attribute, view.role) == (attribute, role))
