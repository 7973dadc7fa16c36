"""What an audit of a set could find, worked out from who appears in it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from audit.inputs.data import ROLES, AuditData, Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import Kind
from audit.inputs.study import Study
from audit.model import Model
from audit.stats.clusters import Clusters
from audit.stats.intraclass import IntraclassCorrelation
from audit.stats.power import detectable_ratio


class Assumptions(Model):
    error_rate: Annotated[float, Field(gt=0, lt=1)]
    likeness: Annotated[float, Field(ge=0, le=1)]
    power: Annotated[float, Field(gt=0.5, lt=1)]


@dataclass(frozen=True)
class Workload:
    videos: int
    detectors: int
    people: int
    people_to_label: int
    """Those who lack a label for any attribute that is audited."""
    identified: bool
    split: str
    """The split that findings will come from."""


@dataclass(frozen=True)
class _Detectable:
    role: Role
    attribute: str
    group: str
    reference: str
    measure: str
    videos: int
    people: int
    reference_people: int
    detectable_ratio: float
    """NaN with too few people to test, and infinite if no gap at all would show."""


def workload(data: AuditData, study: Study | None, detectors: int) -> Workload:
    unlabelled = np.full(data.clusters.n_people, study is None)
    for role in ROLES if study else ():
        assert study is not None
        lacking = [g.codes[role] >= len(g.known) for g in study.groupings]
        lacking += [np.isnan(scale.values[role]) for scale in study.scales]
        unlabelled[getattr(data.clusters, role)[np.any(lacking, axis=0)]] = True
    return Workload(
        videos=len(data.videos),
        detectors=detectors,
        people=data.clusters.n_people,
        people_to_label=int(unlabelled.sum()),
        identified=bool(data.identified.all()),
        split=data.primary_split,
    )


def detectable_gaps(study: Study | None, assumptions: Assumptions) -> pd.DataFrame:
    rows = [
        vars(row)
        for grouping, role in (study.single_groupings() if study else ())
        if study and study.policy.tolerance(grouping.name).checked
        for row in _gaps(study, grouping, role, assumptions)
    ]
    return pd.DataFrame(rows, columns=[field.name for field in fields(_Detectable)])


def _gaps(
    study: Study, grouping: Grouping, role: Role, assumptions: Assumptions
) -> Iterator[_Detectable]:
    data, policy = study.data, study.policy
    rows = data.splits[data.primary_split]
    for measure in study.error_rates:
        on_fakes = measure.name == "fnr_ratio"
        if role == "body" and not on_fakes:
            continue  # In a real video the face is the body.
        counted = rows[data.fake[rows] == on_fakes]
        group_clusters = {
            g: data.clusters[counted[grouping.members(g, role, counted)]] for g in grouping.known
        }
        icc = _icc(list(group_clusters.values()), assumptions.likeness)
        reference = group_clusters[grouping.reference]
        for group in grouping.compared:
            ratio = math.nan
            if min(group_clusters[group].people, reference.people) >= policy.min_people:
                ratio = detectable_ratio(
                    group_clusters[group],
                    reference,
                    rate=assumptions.error_rate,
                    icc=icc,
                    hurdles=_hurdles(study, grouping.name),
                    power=assumptions.power,
                )
            people = (
                len(np.unique(getattr(clusters, role)))
                for clusters in (group_clusters[group], reference)
            )
            names = role, grouping.name, group, grouping.reference, measure.name
            yield _Detectable(*names, len(group_clusters[group]), next(people), next(people), ratio)


def _hurdles(study: Study, attribute: str) -> list[tuple[float, float]]:
    """What a fail takes: significance in its family, and the estimate or interval past the band."""
    policy = study.policy
    limit = policy.tolerance(attribute).band[1]
    on_interval = policy.fail_on == "interval"
    return [
        (1.0, policy.alpha / _family_size(study)),
        (limit, policy.alpha if on_interval else 1.0),
    ]


def _icc(group_clusters: list[Clusters], correlation: float) -> IntraclassCorrelation:
    """In swaps, the face and the body each bring half of the correlation."""
    swapped = np.concatenate([clusters.couple >= 0 for clusters in group_clusters])
    each = correlation * (1 - float(swapped.sum()) / max(len(swapped), 1) / 2)
    df = sum(clusters.effective_people - 1 for clusters in group_clusters if len(clusters))
    return IntraclassCorrelation(face=each, body=each, df=df)


def _family_size(study: Study) -> int:
    """About how many primary comparisons a finding must stand among."""
    size = 0
    for measure in study.measures:
        if measure.name in study.policy.primary:
            rows = (
                len(study.scales)
                if measure.kind is Kind.GINI
                else sum(len(g.compared) for g in study.groupings)
            )
            size += rows * (1 if measure.needs == ("real",) else len(study.roles))
    return max(size, 1)
