"""Subgroups, in which an average can hide harm: intersections, and a group on one attack."""

from __future__ import annotations

from collections.abc import Iterator

from audit.inference.categorical import GroupedPredictions, group_primary_predictions
from audit.inputs.data import Role
from audit.inputs.groups import intersection_name
from audit.inputs.study import Study


def view_attacks(study: Study, detector: str) -> Iterator[GroupedPredictions]:
    """View each attack's fakes in the primary split, by each category and in each role."""
    predictions = study.primary_predictions(detector)
    split = study.data.primary_split
    for attack in study.attacks:
        fakes = predictions[study.mark_attack(attack)[predictions.rows]]
        for grouping, role in study.single_groupings():
            yield GroupedPredictions(study, detector, split, fakes, grouping, role, attack)


def view_subgroup(
    study: Study, detector: str, attribute: str, role: Role, attack: str | None
) -> GroupedPredictions:
    """View the videos behind one subgroup's comparisons in the primary split."""
    if attack is None:
        crossed = [each for each in study.intersections if each.name == attribute]
        views = group_primary_predictions(study, detector, crossed)
        return next(view for view in views if view.role == role)
    predictions = study.primary_predictions(detector)
    fakes = predictions[study.mark_attack(attack)[predictions.rows]]
    by_name = {intersection_name(each.name, study.attack_column): each for each in study.groupings}
    split = study.data.primary_split
    return GroupedPredictions(study, detector, split, fakes, by_name[attribute], role, attack)
