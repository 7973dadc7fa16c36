"""A gap broken down: by stratum, by face against body, and by the people who drive it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import Estimator, GroupEstimate, Pair, make_estimator, make_interval
from audit.inference.gap import is_inside
from audit.inference.stratified import count_people, mantel_haenszel
from audit.inputs.groups import Grouping
from audit.inputs.measures import FNR, MEASURES, Kind
from audit.inputs.predictions import Predictions
from audit.inputs.strata import Stratification
from audit.inputs.study import Study
from audit.model import defined
from audit.record.comparison import Comparison
from audit.record.explanations import (
    Drivers,
    DrivingPerson,
    DrivingVideo,
    FaceOrBody,
    FollowedRole,
    StratifiedGap,
    Stratum,
)
from audit.record.fields import Interval
from audit.stats.arrays import Floats
from audit.stats.contrasts import Difference, Ratio, divide


def stratify_gaps(view: GroupedPredictions, by: Stratification) -> Iterator[StratifiedGap]:
    """Compare each group's error rates with the reference's within each stratum."""
    view = view.for_measure(FNR)
    codes = by.codes[view.role][view.predictions.rows]
    strata = [codes == code for code in range(len(by.names))]
    for measure in view.study.error_rates:
        estimator = make_estimator(measure, view.predictions, view.codes * len(by.names) + codes)
        sides = {
            group: [estimator.estimate_group(view.members(group) & s, view.role) for s in strata]
            for group in view.grouping.known
        }
        for group in view.grouping.compared:
            pairs = zip(by.names, sides[group], sides[view.grouping.reference], strict=True)
            filled = {name: (a, b) for name, a, b in pairs if len(a.rows) + len(b.rows)}
            yield _build_stratified_gap(view, estimator, by.name, group, filled)


def _build_stratified_gap(
    view: GroupedPredictions, estimator: Estimator, column: str, group: str, pairs: dict[str, Pair]
) -> StratifiedGap:
    policy = view.study.policy
    crude = [
        divide(
            sum(side.weights.sum(estimator.values[side.rows]) for side in sides),
            sum(side.weights.total for side in sides),
        )
        for sides in ([pair[0] for pair in pairs.values()], [pair[1] for pair in pairs.values()])
    ]
    return StratifiedGap(
        column=column,
        attribute=view.grouping.name,
        role=view.role,
        group=group,
        reference=view.grouping.reference,
        measure=estimator.measure.name,
        crude=defined(divide(*crude)),
        pooled=_pool_strata(view, [(a, b) for a, b in pairs.values() if a.estimate and b.estimate]),
        strata=[
            Stratum(
                name=name,
                value=defined(a.value),
                reference_value=defined(b.value),
                videos=a.videos,
                reference_videos=b.videos,
                ratio=make_interval(estimator.contrast(a, b), policy, a.support, b.support),
            )
            for name, (a, b) in pairs.items()
        ],
    )


def _pool_strata(view: GroupedPredictions, pairs: list[Pair]) -> Interval:
    if not pairs:
        return Interval()
    group, reference = mantel_haenszel(pairs)
    people = (count_people(view, sides) for sides in zip(*pairs, strict=True))
    return make_interval(Ratio.between(group, reference), view.study.policy, *people)


def compare_face_and_body(
    study: Study, predictions: Predictions, grouping: Grouping
) -> Iterator[FaceOrBody]:
    if "body" not in study.roles or FNR not in study.measures:
        return
    policy = study.policy
    reference = grouping.reference
    cells = grouping.codes["face"] * len(grouping.groups) + grouping.codes["body"]
    estimator = make_estimator(FNR, predictions, cells[predictions.rows])

    def swaps(face: str, body: str) -> GroupEstimate:
        rows = predictions.rows
        members = grouping.members(face, "face", rows) & grouping.members(body, "body", rows)
        return estimator.estimate_group(members, "face")

    def effect(side: GroupEstimate, base: GroupEstimate) -> Interval:
        if side.estimate is None or base.estimate is None:
            return Interval()
        gap = Difference.between(side.estimate, base.estimate)
        return make_interval(gap, policy, side.support, base.support)

    neither = swaps(reference, reference)
    for group in grouping.compared:
        face = swaps(group, reference)
        body = swaps(reference, group)
        face_effect = effect(face, neither)
        body_effect = effect(body, neither)
        yield FaceOrBody(
            attribute=grouping.name,
            group=group,
            reference=reference,
            reference_rate=defined(neither.value),
            face_swaps=face.videos,
            face_effect=face_effect,
            body_swaps=body.videos,
            body_effect=body_effect,
            follows=_decide_role(face_effect, body_effect, between=effect(face, body)),
        )


def _decide_role(face: Interval, body: Interval, *, between: Interval) -> FollowedRole:
    if face.low is None or body.low is None:
        return "too few swaps"
    if face.excludes(0) and body.excludes(0):
        return "both"
    # That one effect is significant and the other is not does not show that they differ.
    if between.excludes(0) and (face.excludes(0) or body.excludes(0)):
        return "face" if face.excludes(0) else "body"
    return "cannot tell"


TOP = 5


def find_drivers(view: GroupedPredictions, row: Comparison) -> Drivers | None:
    """Find the people and videos behind a gap. Return None if it is not a sum over videos."""
    measure = MEASURES[row.measure]
    if measure.kind in (Kind.AUC, Kind.SCORE_SHIFT) or not (row.group and row.worse_off):
        return None
    view = view.for_measure(measure)
    estimator = view.estimator(measure)
    group, reference = view.estimate_pair(estimator, row.group, str(row.reference))
    worse, better = (group, reference) if row.worse_off == row.group else (reference, group)
    shares = _apportion_gap(estimator, worse, better)
    owners = view.predictions.clusters.person(view.role)[worse.rows]
    by_person = np.bincount(owners, shares)
    top = [int(p) for p in np.argsort(-by_person, kind="stable")[:TOP] if by_person[p] > 0]
    if not top:
        return None
    scores = view.predictions.score[worse.rows]
    # Among equal errors, the most confident come first.
    wrongness = np.nan_to_num(np.where(view.predictions.fake[worse.rows], 1 - scores, scores))
    worst = [i for i in np.lexsort((-wrongness, -shares))[:TOP] if shares[i] > 0]
    names = view.study.data.videos["video"].iloc[view.predictions.rows[worse.rows[worst]]]
    without_top = _estimate_without(view, row, top[0])
    return Drivers(
        attribute=row.attribute,
        role=view.role,
        group=row.group,
        measure=row.measure,
        side=row.worse_off,
        people=[
            DrivingPerson(
                person=view.study.data.person_names[person],
                videos=int((owners == person).sum()),
                share=float(by_person[person]),
            )
            for person in top
        ],
        videos=[
            DrivingVideo(video=name, score=defined(score))
            for name, score in zip(names, scores[worst], strict=True)
        ],
        without_top=without_top,
        survives=_survives(row, without_top),
    )


def _apportion_gap(estimator: Estimator, worse: GroupEstimate, better: GroupEstimate) -> Floats:
    """Work out each video's part of the difference between the sides. The parts add up to 1."""
    parts = np.zeros(len(estimator.predictions))
    for weight, own, other in estimator.parts(worse, better):
        parts[own] = weight * (estimator.values[own] - estimator.values[other].mean()) / len(own)
    return parts[worse.rows] / (worse.value - better.value)


def _estimate_without(view: GroupedPredictions, row: Comparison, person: int) -> Interval:
    clusters = view.predictions.clusters
    others = (clusters.face != person) & (clusters.body != person)
    rest = replace(view, predictions=view.predictions[others])
    estimator = rest.estimator(MEASURES[row.measure])
    group, reference = rest.estimate_pair(estimator, str(row.group), str(row.reference))
    contrast = estimator.contrast(group, reference)
    return make_interval(contrast, view.study.policy, group.support, reference.support)


def _survives(row: Comparison, figure: Interval) -> bool | None:
    if figure.value is None or figure.low is None or row.band_low is None or row.band_high is None:
        return None
    null = 1.0 if MEASURES[row.measure].is_ratio else 0.0
    assert row.estimate is not None
    same_way = (figure.value > null) == (row.estimate > null)
    return (
        same_way
        and figure.excludes(null)
        and not is_inside(figure.value, (row.band_low, row.band_high))
    )
