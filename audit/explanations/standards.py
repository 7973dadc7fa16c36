"""The measures that standards ask for, at the audited threshold. See docs/methods/standards.md."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from audit.inference.estimators import make_estimator, make_interval
from audit.inference.group_limits import (
    GroupRates,
    HeldGroup,
    judge_group_limits,
    list_group_rates,
    settle,
)
from audit.inputs.measures import ERROR_RATE_OF, FNR, FPR, NO_ANSWER
from audit.inputs.policy import RateLimit
from audit.inputs.study import Study
from audit.model import replaced
from audit.record.group_limits import GroupLimit
from audit.record.standards import MOST_TIMES_EVERYONE, Differential, NonResponse, StandardMeasures
from audit.stats.against_everyone import OverEveryone
from audit.stats.differentials import GiniOfRates, Largest, MaxOverGeometricMean, Rates

_RULES = {
    each: RateLimit(str(each.rate), "times_everyone", MOST_TIMES_EVERYONE) for each in (FPR, FNR)
}


def measure_by_standards(study: Study, detector: str) -> StandardMeasures:
    found = [
        _measure_differential(rates)
        for grouping in [*study.groupings, *study.ranges]
        for measure in _RULES
        if measure in study.supported_measures
        for rates in list_group_rates(study, detector, grouping, measure)
        if rates.videos
    ]
    stated = {_name_test(row): row for row in _judge_stated_rule(study, detector)}
    settled = settle([each for _, held in found for each in held], study.policy)
    rows = (stated.get(_name_test(row), row) for row in settled)
    return StandardMeasures(
        differentials=[
            replaced(each, groups=list(islice(rows, len(held)))) for each, held in found
        ],
        non_response=list(_estimate_non_response(study, detector)),
    )


def _measure_differential(rates: GroupRates) -> tuple[Differential, list[HeldGroup]]:
    """Measure one attribute. Its groups get their standings once all attributes are known."""
    policy = rates.view.study.policy
    held = {group: rates.hold(group, _RULES[rates.measure]) for group in rates.groups}
    counted = {
        group: each.estimate
        for group, each in rates.groups.items()
        if each.estimate and policy.has_enough(each.support)
    }
    gini = geometric = worst = worst_group = None
    if len(counted) > 1:
        together = Rates.of(list(counted.values()))
        gini, geometric = GiniOfRates(together), MaxOverGeometricMean(together)
    ratios = {
        group: each.figure
        for group, each in held.items()
        if isinstance(each.figure, OverEveryone) and each.row.standing != "not testable"
    }
    if len(ratios) > 1:
        # Of groups that make up everyone, some group is at least as badly off as everyone.
        are_everyone = sum(rates.groups[group].videos for group in ratios) == rates.videos
        worst = Largest(list(ratios.values()), least=float(are_everyone))
        worst_group = max(ratios, key=lambda group: ratios[group].value)
    differential = Differential(
        attribute=rates.view.grouping.name,
        role=rates.view.role,
        rate=rates.measure.rate,
        groups=[],
        left_out=[group for group in rates.groups if group not in counted],
        worst_group=worst_group,
        worst_over_everyone=make_interval(worst, policy, policy.min_people),
        gini_of_rates=make_interval(gini, policy, policy.min_people),
        max_over_geometric_mean=make_interval(geometric, policy, policy.min_people),
    )
    return differential, list(held.values())


def _judge_stated_rule(study: Study, detector: str) -> list[GroupLimit]:
    """Give the policy's own standings if it states the rule, so that no group has two."""
    policy = study.policy
    stated = {limit for name in policy.attributes for limit in policy.group_limits(name)}
    return [] if stated.isdisjoint(_RULES.values()) else judge_group_limits(study, detector)


def _name_test(row: GroupLimit) -> tuple[object, ...]:
    return row.attribute, row.role, row.group, row.rate, row.kind, row.limit


def _estimate_non_response(study: Study, detector: str) -> Iterator[NonResponse]:
    labelled = study.primary_predictions(detector, FPR)
    if (
        labelled.answered.all()
        and not study.primary_predictions(detector, NO_ANSWER).answered.all()
    ):
        return  # No video without an answer has a label, so neither rate is known.
    estimator = make_estimator(NO_ANSWER, labelled, labelled.fake.astype(int))
    for label in ERROR_RATE_OF:
        found = estimator.estimate_group(labelled.fake == (label == "fake"), "face")
        if found.videos:
            figure = found.interval(study.policy)
            yield NonResponse(label=label, figure=figure, videos=found.videos, people=found.people)
