"""Holding each group to a limit on its own rate. docs/tasks/policy.md describes the rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from audit.inference.categorical import GroupedPredictions, group_primary_predictions
from audit.inference.estimators import GroupEstimate, make_interval
from audit.inference.gap import ROUNDING
from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import BY_RATE, Measure
from audit.inputs.policy import Policy, RateLimit
from audit.inputs.study import Study
from audit.model import defined, replaced
from audit.record.comparison import Reason
from audit.record.group_limits import GroupLimit, Standing
from audit.stats.against_everyone import OverEveryone
from audit.stats.arrays import Bools, Ints
from audit.stats.contrasts import Contrast
from audit.stats.estimates import Estimate


@dataclass(frozen=True)
class _Evidence:
    """What a limit is on, and the videos behind it."""

    figure: Estimate | OverEveryone | None
    at_worst: Estimate | OverEveryone | None
    """The same, if the missing answers had all been against the group."""
    support: int
    provisional: bool


@dataclass(frozen=True)
class _AgainstLimit(Contrast):
    figure: Estimate | OverEveryone
    limit: float

    @property
    def null(self) -> float:
        return self.limit

    @property
    def value(self) -> float:
        return self.figure.value

    def limits(self, alpha: float) -> tuple[float, float]:
        return self.figure.limits(alpha)


@dataclass(frozen=True)
class HeldGroup:
    """A group against a limit, before any allowance for the others."""

    row: GroupLimit
    figure: Estimate | OverEveryone | None
    p_value: float | None
    """Set if the whole interval is past the limit."""


class GroupRates:
    """One rate of each group of an attribute, in one role, on the primary split."""

    def __init__(self, view: GroupedPredictions, measure: Measure) -> None:
        self.view = view.for_measure(measure)
        self.measure = measure
        self._policy = view.study.policy
        self._estimator = self.view.estimator(measure)
        self.groups = {
            group: self._estimator.estimate_group(self.view.members(group), view.role)
            for group in view.grouping.known
        }
        predictions, counted = self.view.predictions, self._estimator.counted
        self._everyone = None
        if counted.any():
            self._everyone = predictions.share(self._estimator.values, counted)
        self._missing = ~predictions.decided & ~counted
        if len(measure.needs) == 1:
            self._missing &= predictions.fake == (measure.needs == ("fake",))

    @property
    def videos(self) -> int:
        return self.view.predictions.count(self._estimator.counted)

    def hold(self, group: str, limit: RateLimit) -> HeldGroup:
        own, policy = self.groups[group], self._policy
        is_relative = limit.kind == "times_everyone"
        evidence = self._weigh_ratio(group) if is_relative else self._weigh_rate(group, limit)
        figure = make_interval(evidence.figure, policy, evidence.support)
        standing: Standing = "not settled"
        reason: Reason | None = Reason.FEW_LABELS if _is_sparse(own) else Reason.FEW_PEOPLE
        p_value = None
        if evidence.figure is None or figure.low is None or figure.high is None:
            standing = "not testable"
            has_enough = policy.has_enough(own.support)
            reason = Reason.UNDEFINED if has_enough or not own.videos else Reason.FEW_PEOPLE
        elif not _allows(limit, figure.low) and not _allows(limit, figure.high):
            reason = Reason.CORRECTION
            p_value = _AgainstLimit(evidence.figure, limit.limit).p_value()
        elif _allows(limit, figure.low, figure.high):
            standing, reason = "met", None
            if evidence.at_worst and not _allows(limit, *evidence.at_worst.limits(policy.alpha)):
                standing, reason = "not settled", Reason.MISSING_ANSWERS
        row = GroupLimit(
            attribute=self.view.grouping.name,
            role=self.view.role,
            group=group,
            **vars(limit),
            figure=figure,
            group_rate=defined(own.value),
            everyone_rate=self._everyone,
            videos=own.videos,
            people=own.people,
            standing=standing,
            reason=reason,
            provisional=evidence.provisional,
        )
        return HeldGroup(row, evidence.figure, p_value)

    def _weigh_rate(self, group: str, limit: RateLimit) -> _Evidence:
        own = self.groups[group]
        if own.estimate is None:
            return _Evidence(None, None, 0, provisional=False)
        rate = own.estimate.detached()
        missing = self._share_missing(self.view.members(group))
        at_worst = rate.with_missing(missing, float(limit.kind == "at_most")) if missing else None
        return _Evidence(rate, at_worst, own.support, self._lacks_ids(own.rows))

    def _weigh_ratio(self, group: str) -> _Evidence:
        members = self.view.members(group)
        own, others = self.groups[group], self._estimate_others(group)
        if own.estimate is None or others.estimate is None:
            return _Evidence(None, None, 0, provisional=False)
        ratio = OverEveryone.of(own.estimate, others.estimate, (own.weights, others.weights))
        missing = self._share_missing(members), self._share_missing(~members)
        return _Evidence(
            ratio,
            ratio.at_worst(*missing) if any(missing) else None,
            min(own.support, others.support),
            self._lacks_ids(own.rows) or self._lacks_ids(others.rows),
        )

    def _estimate_others(self, group: str) -> GroupEstimate:
        """Estimate the rate of all who are not in a group, those without a label among them."""
        if len(self.groups) == len(self.view.grouping.groups) == 2:
            return next(each for name, each in self.groups.items() if name != group)
        return self._estimator.estimate_group(~self.view.members(group), self.view.role)

    def _share_missing(self, members: Bools) -> float:
        """Give the share of these videos that would count in the rate if they had an answer."""
        missing = self._missing & members
        if not missing.any():
            return 0.0
        return self.view.predictions.share(missing, missing | (members & self._estimator.counted))

    def _lacks_ids(self, rows: Ints) -> bool:
        return self.view.study.data.lacks_ids(self.view.predictions.rows[rows])


def list_distinct_roles(study: Study, grouping: Grouping, measure: Measure) -> tuple[Role, ...]:
    """List the roles in which a rate is taken. Body is one only if a swap crosses these groups."""
    rows = study.data.primary_rows
    crosses = not np.array_equal(grouping.codes["face"][rows], grouping.codes["body"][rows])
    return study.roles_for(measure) if crosses else ("face",)


def list_group_rates(
    study: Study, detector: str, grouping: Grouping, measure: Measure
) -> Iterator[GroupRates]:
    roles = list_distinct_roles(study, grouping, measure)
    views = group_primary_predictions(study, detector, [grouping])
    return (GroupRates(view, measure) for view in views if view.role in roles)


def judge_group_limits(study: Study, detector: str) -> list[GroupLimit]:
    """Hold every group, and every band of a number, to the limits that the policy sets for it."""
    held = []
    for grouping in [*study.groupings, *study.ranges]:
        stated = study.policy.group_limits(grouping.name)
        for rate, limits in groupby(stated, key=lambda each: each.rate):
            of_rate = list(limits)
            for rates in list_group_rates(study, detector, grouping, BY_RATE[rate]):
                held += [rates.hold(group, limit) for limit in of_rate for group in rates.groups]
    return settle(held, study.policy)


def settle(held: Sequence[HeldGroup], policy: Policy) -> list[GroupLimit]:
    """Find the breaches, with Bonferroni's allowance for every group and limit that was tested.

    Meeting a limit needs no allowance, since a detector is cleared only if every group meets its.
    """
    tests = policy.retests * sum(each.row.standing != "not testable" for each in held)
    rows = []
    for each in held:
        row = each.row
        if each.p_value is not None:
            p_adjusted = min(each.p_value * tests, 1.0)
            row = replaced(row, p_adjusted=p_adjusted)
            if p_adjusted < policy.alpha:
                row = replaced(row, standing="breached", reason=None)
        if row.provisional and row.standing != "not testable":
            withheld = {"if_independent": row.standing, "reason": Reason.NO_IDS}
            row = replaced(row, standing="not settled", **withheld)
        rows.append(row)
    return rows


def _allows(limit: RateLimit, *values: float) -> bool:
    if limit.kind == "at_least":
        return min(values) >= limit.limit - ROUNDING
    return max(values) <= limit.limit + ROUNDING


def _is_sparse(group: GroupEstimate) -> bool:
    """Whether most of the group's videos were left without a label."""
    return group.weights.total > 2 * group.videos
