"""How many people would show that each group meets its limits, from who appears in a set."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial

import pandas as pd

from audit.inference.group_limits import list_distinct_roles
from audit.inputs.data import UNKNOWN, Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import BY_RATE, Measure
from audit.inputs.policy import LimitKind, RateLimit
from audit.inputs.study import Study
from audit.planning.power import Assumptions, select_rows, split_icc_by_role
from audit.planning.recruitment import count_recruits
from audit.stats.limit_power import (
    MOST_PEOPLE,
    Cohort,
    chance_under_multiple,
    chance_under_rate,
    find_fewest_people,
)


@dataclass(frozen=True)
class _PlannedLimit:
    role: Role
    attribute: str
    group: str
    rate: str
    kind: LimitKind
    limit: float
    assumed_rate: float
    """Every group's true value of `rate`."""
    people: int
    chance: float
    """That this set would show the limit to be met."""
    people_needed: float
    """NaN if no video counts in the rate, and infinite if no number of people would do."""
    has_enough: bool


def list_people_for_limits(study: Study | None, assumptions: Assumptions) -> pd.DataFrame:
    """List the people that it takes to show that a limit is met, for each group and limit."""
    rows = _plan_all(study, assumptions) if study else ()
    return pd.DataFrame(map(vars, rows), columns=[field.name for field in fields(_PlannedLimit)])


def _plan_all(study: Study, assumptions: Assumptions) -> Iterator[_PlannedLimit]:
    for grouping in [*study.groupings, *study.ranges]:
        for limit in study.policy.group_limits(grouping.name):
            measure = BY_RATE[limit.rate]
            errors = _assume_errors(limit, assumptions)
            for role in list_distinct_roles(study, grouping, measure):
                cohorts = _list_cohorts(study, grouping, role, measure, assumptions)
                for group in grouping.known:
                    chance, needed = _size(study, cohorts, group, limit, assumptions)
                    yield _PlannedLimit(
                        role=role,
                        attribute=grouping.name,
                        group=group,
                        **vars(limit),
                        assumed_rate=1 - errors if limit.kind == "at_least" else errors,
                        people=round(cohorts[group].people) if group in cohorts else 0,
                        chance=chance,
                        people_needed=needed,
                        has_enough=chance >= assumptions.power,
                    )


def _limit_errors(limit: RateLimit) -> float:
    """Give a limit as the most that it allows: at least 99% caught is at most 1% missed."""
    return round(1 - limit.limit, 12) if limit.kind == "at_least" else limit.limit


def _assume_errors(limit: RateLimit, assumptions: Assumptions) -> float:
    """Nothing shows that a rate past a limit meets it, so then assume half of the limit."""
    most = _limit_errors(limit)
    return assumptions.error_rate if assumptions.error_rate < most else most / 2


def _list_cohorts(
    study: Study, grouping: Grouping, role: Role, measure: Measure, assumptions: Assumptions
) -> dict[str, Cohort]:
    """Describe each group, and those without a label. An empty one would be like the largest."""
    rows = select_rows(study.data, measure)
    parts = {g: study.data.clusters[rows[grouping.members(g, role, rows)]] for g in grouping.groups}
    icc = split_icc_by_role(list(parts.values()), assumptions.icc)
    cohorts = {g: Cohort.of(own, own.people_in(role), icc) for g, own in parts.items() if len(own)}
    if not cohorts:
        return {}
    largest = max(cohorts.values(), key=lambda each: each.people)
    return {group: cohorts.get(group, largest.grown(0)) for group in parts}


def _size(
    study: Study,
    cohorts: Mapping[str, Cohort],
    group: str,
    limit: RateLimit,
    assumptions: Assumptions,
) -> tuple[float, float]:
    """Give a group's chance now, and the people that it needs.

    If it must grow, every smaller group grows with it, since each is held to the same limit.
    """
    if group not in cohorts:
        return 0.0, math.nan
    policy, own = study.policy, cohorts[group]
    chance_of = partial(
        chance_under_multiple if limit.kind == "times_everyone" else chance_under_rate,
        rate=_assume_errors(limit, assumptions),
        limit=_limit_errors(limit),
        alpha=policy.alpha,
    )

    def chance(people: int) -> float:
        least_of_others = people if people > own.people else 0
        others = [
            each if name == UNKNOWN else each.grown(max(each.people, least_of_others))
            for name, each in cohorts.items()
            if name != group
        ]
        others = [each for each in others if each.people]
        sides = [people]
        if limit.kind == "times_everyone":
            sides.append(round(sum(each.people for each in others)))
        return chance_of(own.grown(people), others) if policy.has_enough(*sides) else 0.0

    def is_enough(people: int) -> bool:
        return chance(people) >= assumptions.power

    now = round(own.people)
    if is_enough(now):
        needed = find_fewest_people(is_enough, policy.min_people, now)
        return chance(now), min(count_recruits(needed, 0), now)
    return chance(now), count_recruits(find_fewest_people(is_enough, now + 1, MOST_PEOPLE), 0)
