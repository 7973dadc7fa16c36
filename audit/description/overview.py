"""What the video set holds, whatever any detector says about it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

import numpy as np

from audit.inputs.agreement import measure_attribute_agreement
from audit.inputs.cells import CellData
from audit.inputs.data import (
    ALL,
    ID_SOURCE,
    OTHER_MATCHINGS,
    ROLES,
    UNKNOWN,
    UNMATCHED,
    AuditData,
    MeasurementInfo,
    Role,
    id_column,
)
from audit.inputs.groups import Grouping, NumericAttribute
from audit.inputs.strata import Stratification
from audit.inputs.study import MeasurementValues, Study
from audit.record.dataset import (
    AttributeOverview,
    Count,
    Distance,
    EstimatedPeople,
    GroupCount,
    MeasuredValues,
    Overview,
    Unmatched,
)
from audit.stats import lift_indices
from audit.stats.arrays import Bools, Ints
from audit.text import plural


def measure_distance(counts: Mapping[str, float], expected: Mapping[str, float]) -> Distance | None:
    """Measure the distance over every group that either side names. None if either is empty."""
    groups = list({**counts, **expected})
    observed = np.array([counts.get(group, 0) for group in groups], dtype=np.float64)
    reference = np.array([expected.get(group, 0) for group in groups], dtype=np.float64)
    if not observed.any() or not reference.any():
        return None
    reference = lift_indices.scale_to_total(reference, observed)
    return Distance(
        kl_divergence=lift_indices.kl_divergence(observed, reference),
        js_divergence=lift_indices.js_divergence(observed, reference),
        total_variation=lift_indices.total_variation(observed, reference),
        infinity_norm=lift_indices.infinity_norm(observed, reference),
        skews=dict(zip(groups, lift_indices.skews(observed, reference).tolist(), strict=True)),
    )


def build_overview(study: Study) -> Overview:
    data = study.data
    # A large log's measurements are known from its sample alone.
    measured = (data.sample if isinstance(data, CellData) else None) or data
    values = study.measured if measured is data else MeasurementValues(measured)
    nobody = np.array([], dtype=np.int64)
    train, test = (data.splits.get(split, nobody) for split in ("train", "test"))
    in_train, in_test, in_either = (
        data.count_people(dict.fromkeys(ROLES, rows))
        for rows in (train, test, np.concatenate([train, test]))
    )
    return Overview(
        unit=_choose_unit(data),
        unidentified_videos=data.count_videos(~data.identified),
        roles=study.roles,
        primary_split=data.primary_split,
        splits={name: _count(data, rows, ROLES) for name, rows in data.splits.items()},
        people_in_train_and_test=in_train + in_test - in_either,
        attributes=[_describe_category(study, grouping) for grouping in study.groupings]
        + [_describe_number(study, scale) for scale in study.unbanded_numbers],
        kinds={strata.name: _count_strata(data, strata) for strata in study.strata},
        estimated=_describe_matching(study) if data.is_estimated else None,
        measurements=measured.measurements,
        measured=tuple(_describe_measurement(values, each) for each in measured.measurements),
        reduction=data.reduction if isinstance(data, CellData) else None,
    )


def _describe_measurement(
    measured: MeasurementValues, measurement: MeasurementInfo
) -> MeasuredValues:
    values = measured.own(measurement)
    values = values[~np.isnan(values)]
    return MeasuredValues(
        column=measurement.column,
        videos=len(values),
        quartiles=tuple(np.quantile(values, [0.25, 0.5, 0.75]).tolist()) if len(values) else None,
        flagged=measured.flagged(measurement),
    )


def _describe_matching(study: Study) -> EstimatedPeople:
    data = study.data
    videos = data.videos
    unmatched = videos["face_id"].isna().to_numpy()
    reasons = videos.reindex(columns=[UNMATCHED])[UNMATCHED][unmatched].fillna("not stated")
    columns = {way: [id_column(role, way) for role in ROLES] for way in OTHER_MATCHINGS}
    return EstimatedPeople(
        sources={str(name): count for name, count in videos[ID_SOURCE].value_counts().items()},
        reasons={str(name): count for name, count in reasons.value_counts().items()},
        by_group=[
            Unmatched(
                attribute=grouping.name,
                group=group,
                unmatched=int((members & unmatched).sum()),
                videos=int(members.sum()),
            )
            for grouping in study.groupings
            for code, group in enumerate(grouping.groups)
            if (members := _mark_members(grouping, code)).any()
        ],
        people={
            matching: videos[names].melt()["value"].nunique()
            for matching, names in columns.items()
            if data.matched(matching)
        },
    )


def _choose_unit(data: AuditData) -> Literal["person", "source", "video"]:
    """Name the unit of evidence: the person, or without ids the original clip or the video."""
    if data.identified.any():
        return "person"
    return "video" if data.unclustered.all() else "source"


def _mark_members(grouping: Grouping, code: int) -> Bools:
    """Mark a group's videos by their face, or by their body where the face has no label."""
    face, body = (grouping.codes[role] for role in ROLES)
    members: Bools = (face == code) | ((face >= len(grouping.known)) & (body == code))
    return members


def _count(data: AuditData, rows: Ints, roles: tuple[Role, ...]) -> Count:
    weights, fake = data.weights[rows], data.fake[rows]
    real = data.labelled[rows] & ~fake
    # Unmatched clips are no further people, as far as anyone knows.
    named = rows[data.identified[rows]] if data.is_estimated else rows
    totals = {"real": weights.sum(real), "fake": weights.sum(fake)}
    return Count(
        people=data.count_people(dict.fromkeys(roles, named)),
        real=weights.count(real),
        fake=weights.count(fake),
        unlabelled=weights.count(~real & ~fake),
        stands_for=totals if weights.is_sampled else None,
    )


def _count_strata(data: AuditData, strata: Stratification) -> dict[str, Count]:
    rows = data.splits[ALL]
    members = {n: rows[strata.codes["face"][rows] == code] for code, n in enumerate(strata.names)}
    has_bodies = set(strata.codes["body"][rows].tolist())
    return {
        name: _count(data, own, ROLES)
        for code, (name, own) in enumerate(members.items())
        if len(own) or code in has_bodies
    }


def _count_groups(
    study: Study, codes: dict[Role, Ints], groups: tuple[str, ...]
) -> list[GroupCount]:
    return [
        GroupCount(
            split=split,
            role=role,
            group=group,
            **vars(_count(study.data, rows[codes[role][rows] == code], (role,))),
        )
        for split, rows in study.data.splits.items()
        for role in study.roles
        for code, group in enumerate(groups)
    ]


def _describe_category(study: Study, grouping: Grouping) -> AttributeOverview:
    stated = study.policy.attributes[grouping.name]
    rows = study.data.splits[ALL]
    people = {
        group: study.data.count_people({r: rows[grouping.codes[r][rows] == code] for r in ROLES})
        for code, group in enumerate(grouping.known)
    }
    spelling = {group.casefold(): group for group in people}
    population = {
        spelling.get(group.casefold(), group): size
        for group, size in (stated.population or dict.fromkeys(people, 1.0)).items()
    }
    return AttributeOverview(
        name=grouping.name,
        kind="category",
        labelled=_describe_labelling(study, grouping.name),
        agreement=measure_attribute_agreement(study.data, grouping.name, stated),
        reference=grouping.reference,
        counts=_count_groups(study, dict(grouping.codes), grouping.groups),
        population="given" if stated.population else "uniform",
        distance=measure_distance(people, population),
    )


def _describe_number(study: Study, scale: NumericAttribute) -> AttributeOverview:
    stated = study.policy.attributes[scale.name]
    codes = {role: np.isnan(values).astype(np.int64) for role, values in scale.values.items()}
    return AttributeOverview(
        name=scale.name,
        kind="number",
        labelled=_describe_labelling(study, scale.name),
        agreement=measure_attribute_agreement(study.data, scale.name, stated),
        counts=_count_groups(study, codes, ("known", UNKNOWN)),
    )


def _describe_labelling(study: Study, attribute: str) -> str | None:
    """Say how an attribute's labels were made: measured, perceived or self-reported."""
    if study.data.measurement(attribute):
        return "measured"
    stated = study.policy.attributes[attribute].labelled
    by_vote = study.data.deciding_votes(attribute)["person"].nunique()
    if by_vote and stated == "self-reported":
        return f"self-reported and, for {plural(by_vote, 'person', 'people')}, perceived"
    return stated or ("perceived" if by_vote else None)
