"""What an audit of a set could find and how large a sample it needs, from who appears in it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import product
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from audit.inference.shares import classify_test, share_alpha
from audit.inputs.data import ROLES, AuditData, Role
from audit.inputs.groups import EVERYONE_ELSE, Grouping
from audit.inputs.measures import Kind, Measure
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.model import Model
from audit.stats.arrays import Ints
from audit.stats.clusters import Clusters
from audit.stats.intraclass import IntraclassCorrelation, weigh_prior
from audit.stats.power import Hurdle, detectable_ratio, expected_rate


class Assumptions(Model):
    error_rate: Annotated[float, Field(gt=0, lt=1)]
    icc: Annotated[float, Field(ge=0, le=1, validation_alias="likeness")]
    """The intraclass correlation of one person's errors."""
    power: Annotated[float, Field(gt=0.5, lt=1)]


@dataclass(frozen=True)
class Workload:
    videos: int
    detectors: int
    people: int
    people_to_label: int
    """The people who lack a label for any attribute that is audited."""
    identified: bool
    split: str
    """The split that findings will come from."""
    estimated: bool = False


@dataclass(frozen=True)
class _DetectableGap:
    role: Role
    attribute: str
    group: str
    reference: str
    measure: str
    videos: int
    people: int
    reference_people: int
    detectable_ratio: float
    """NaN with too few people to test, and infinite if errors on every video could be missed."""


def count_workload(data: AuditData, study: Study | None, detectors: int) -> Workload:
    """Count what there is to score and to label. Without a study, nobody has a label yet."""
    return Workload(
        videos=len(data.videos),
        detectors=detectors,
        people=data.clusters.n_people,
        people_to_label=_count_unlabelled_people(study) if study else data.clusters.n_people,
        identified=bool(data.identified.all()),
        split=data.primary_split,
        estimated=data.is_estimated,
    )


def _count_unlabelled_people(study: Study) -> int:
    clusters = study.data.clusters
    unlabelled = np.zeros(clusters.n_people, dtype=bool)
    for role in ROLES:
        lacking = [grouping.codes[role] >= len(grouping.known) for grouping in study.groupings]
        lacking += [np.isnan(scale.values[role]) for scale in study.numeric_attributes]
        has_one = study.data.person(role).notna().to_numpy()
        unlabelled[clusters.person(role)[np.any(lacking, axis=0) & has_one]] = True
    return int(unlabelled.sum())


def list_detectable_gaps(study: Study | None, assumptions: Assumptions) -> pd.DataFrame:
    """List the smallest error ratio that an audit would find, for each group."""
    rows = _find_detectable_gaps(study, assumptions) if study else ()
    return pd.DataFrame(map(vars, rows), columns=[field.name for field in fields(_DetectableGap)])


def select_rows(data: AuditData, measure: Measure) -> Ints:
    """Give the rows of the primary split that would count in a rate, if all get an answer."""
    rows = data.primary_rows
    if measure.needs_truth:
        rows = rows[data.labelled[rows]]
    return rows[data.fake[rows] == ("fake" in measure.needs)] if measure.needs else rows


def _list_rows_by_group(study: Study) -> Iterator[tuple[Grouping, Role, Measure, dict[str, Ints]]]:
    """List each error rate that groups are compared in, with each group's rows that count in it."""
    groupings = [*study.groupings, *study.ranges]
    for grouping, role, measure in product(groupings, study.roles, study.error_rates):
        if role in study.roles_for(measure):
            counted = select_rows(study.data, measure)
            by_group = {g: counted[grouping.members(g, role, counted)] for g in grouping.known}
            yield grouping, role, measure, by_group


def _is_against_the_rest(policy: Policy, grouping: Grouping) -> bool:
    return policy.compare_with == "rest" and len(grouping.known) > 2


def _list_compared(policy: Policy, grouping: Grouping) -> tuple[str, ...]:
    return grouping.known if _is_against_the_rest(policy, grouping) else grouping.compared


def _find_detectable_gaps(study: Study, assumptions: Assumptions) -> Iterator[_DetectableGap]:
    policy, share = study.policy, _expect_share_of_alpha(study)
    for grouping, role, measure, rows in _list_rows_by_group(study):
        if not policy.tolerance(grouping.name).checked or measure.name not in policy.primary:
            continue
        by_group = {group: study.data.clusters[own] for group, own in rows.items()}
        caution = weigh_prior(assumptions.error_rate * sum(map(len, by_group.values())))
        likeness = assumptions.icc + (1 - assumptions.icc) * caution
        icc = split_icc_by_role(list(by_group.values()), likeness)
        rivals = sum(policy.has_enough(each.people) for each in by_group.values())
        choices = max(rivals / 2, 1.0) if policy.compare_with == "highest" else 1.0
        for group in _list_compared(policy, grouping):
            own, name, reference = by_group[group], grouping.reference, by_group[grouping.reference]
            if _is_against_the_rest(policy, grouping):
                others = np.concatenate([each for key, each in rows.items() if key != group])
                name, reference = EVERYONE_ELSE, study.data.clusters[others]
            ratio = math.nan
            if policy.has_enough(own.people, reference.people):
                ratio = detectable_ratio(
                    expected_rate(own, assumptions.error_rate, icc),
                    expected_rate(reference, assumptions.error_rate, icc),
                    hurdles=list_hurdles(policy, grouping.name, share / choices),
                    power=assumptions.power,
                )
            yield _DetectableGap(
                role=role,
                attribute=grouping.name,
                group=group,
                reference=name,
                measure=measure.name,
                videos=len(own),
                people=own.people_in(role),
                reference_people=reference.people_in(role),
                detectable_ratio=ratio,
            )


def list_hurdles(policy: Policy, attribute: str, share_of_alpha: float) -> list[Hurdle]:
    """List what a fail takes if no other row helps: its share of alpha, and being past the band."""
    limit = policy.tolerance(attribute).band[1]
    return [
        (1.0, policy.alpha * share_of_alpha / policy.retests),
        (limit, policy.alpha if policy.fail_on == "interval" else 1.0),
    ]


def split_icc_by_role(group_clusters: list[Clusters], correlation: float) -> IntraclassCorrelation:
    """Turn an assumed correlation into one for each role.

    In swaps, the face and the body each bring half of the correlation.
    """
    swapped = np.concatenate([clusters.couple >= 0 for clusters in group_clusters])
    each = correlation * (1 - float(swapped.sum()) / max(len(swapped), 1) / 2)
    df = sum(clusters.effective_people - 1 for clusters in group_clusters if len(clusters))
    return IntraclassCorrelation(face=each, body=each, df=df)


def _expect_share_of_alpha(study: Study) -> float:
    """Work out an error rate's share of alpha, for a detector that gives scores."""
    policy = study.policy
    rows = study.data.primary_rows
    tests: Counter[str] = Counter()
    for grouping in [*study.groupings, *study.ranges]:
        if not policy.tolerance(grouping.name).checked:
            continue
        # Where no swap crosses groups, the rows by face and by body are one test.
        crosses = not np.array_equal(grouping.codes["face"][rows], grouping.codes["body"][rows])
        compared = _list_compared(policy, grouping)
        sizes = (study.data.clusters[rows[grouping.members(g, "face", rows)]] for g in compared)
        testable = sum(policy.has_enough(clusters.people) for clusters in sizes)
        for measure in study.measures:
            applies = measure.followed if grouping.has_ranges else measure.kind is not Kind.GINI
            if applies and measure.name in policy.primary_measures:
                roles = len(study.roles_for(measure)) if crosses else 1
                tests[classify_test(measure)] += testable * roles
    for measure in study.measures:
        if measure.kind is Kind.GINI and measure.name in policy.primary_measures:
            trends = len(study.numeric_attributes) * len(study.roles_for(measure))
            tests[classify_test(measure)] += trends
    return share_alpha(study, +tests, has_scores=True).get("errors", 1.0)


ALLOWED_WIDENING = 0.1
"""The share by which a sample's interval may be wider than the whole set's."""
EXPECTED_WIDENING = ALLOWED_WIDENING / 3
"""The limit for expected intervals. A sample has few errors, so its own come out wider."""


def count_sampling_rounds(
    data: AuditData, study: Study | None, rounds: Ints, assumed: Assumptions, alpha: float
) -> int:
    """Count the rounds of sampling that make each error rate's interval nearly the whole set's.

    `rounds` says, from 0, in which round a sample takes each video.
    """
    families = list(_list_rate_rows(data, study))

    def widths(count: int) -> Iterator[float]:
        for groups in families:
            taken = [data.clusters[rows[rounds[rows] < count]] for rows in groups]
            icc = split_icc_by_role(taken, assumed.icc)
            for clusters in taken:
                if not len(clusters):
                    yield math.inf
                    continue
                # On the scale of the ratios that the rates go into.
                low, high = expected_rate(clusters, assumed.error_rate, icc).limits(alpha)
                yield math.log(high / low) if low else math.inf

    most = int(rounds.max()) + 1
    allowed = (1 + EXPECTED_WIDENING) * np.fromiter(widths(most), float)
    counts = range(1, most + 1)
    return counts[bisect_left(counts, True, key=lambda n: all(list(widths(n)) <= allowed))]


def _list_rate_rows(data: AuditData, study: Study | None) -> Iterator[list[Ints]]:
    """List the rows of everyone's two error rates, and of the groups that are compared in each."""
    rows = data.primary_rows
    for fake in (False, True):
        if len(counted := rows[data.fake[rows] == fake]):
            yield [counted]
    for *_, by_group in _list_rows_by_group(study) if study else ():
        if groups := [group for group in by_group.values() if len(group)]:
            yield groups
