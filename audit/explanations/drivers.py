"""The people and videos that contribute most to a gap, and what is left without the top one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from audit.inference.categorical import CategoryView
from audit.inference.conventional import inside
from audit.inference.estimators import Estimator, GroupEstimate
from audit.inputs.data import Role
from audit.inputs.measures import MEASURES, Kind
from audit.model import Model, defined
from audit.record.comparison import Comparison
from audit.record.interval import Interval
from audit.stats.arrays import Floats

TOP = 5


class DrivingPerson(Model):
    person: str
    videos: int
    share: float
    """Of the gap: about how much of it would go if this person had been like the other side."""


class DrivingVideo(Model):
    video: str
    score: float | None


class Drivers(Model):
    attribute: str
    role: Role
    group: str
    measure: str
    side: str
    """The group whose people are listed: the one that is worse off."""
    people: list[DrivingPerson]
    videos: list[DrivingVideo]
    without_top: Interval
    survives: bool | None
    """Without the top person, the estimate is still past the limit and the interval excludes no
    gap. None if too few people would be left."""


def drivers(view: CategoryView, row: Comparison) -> Drivers | None:
    """None for a gap that is not a sum over videos."""
    measure = MEASURES[row.measure]
    if measure.kind is Kind.AUC or not (row.group and row.worse_off):
        return None
    estimator = view.estimator(measure)
    group, reference = _sides(view, estimator, row)
    worse, better = (group, reference) if row.worse_off == row.group else (reference, group)
    shares = _shares_of_gap(estimator, worse, better)
    owners = getattr(view.predictions.clusters, view.role)[worse.rows]
    by_person = np.bincount(owners, shares)
    top = [int(p) for p in np.argsort(-by_person, kind="stable")[:TOP] if by_person[p] > 0]
    if not top:
        return None
    scores = view.predictions.score[worse.rows]
    # Among equal errors, the most confident come first.
    wrongness = np.nan_to_num(np.where(view.predictions.fake[worse.rows], 1 - scores, scores))
    worst = [i for i in np.lexsort((-wrongness, -shares))[:TOP] if shares[i] > 0]
    names = view.study.data.videos["video"].iloc[view.predictions.rows[worse.rows[worst]]]
    without_top = _without(view, row, top[0])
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


def _sides(
    view: CategoryView, estimator: Estimator, row: Comparison
) -> tuple[GroupEstimate, GroupEstimate]:
    group, reference = str(row.group), str(row.reference)
    members = view.members(group), view.reference_members(group, reference)
    return estimator.estimate_group(members[0], view.role), estimator.estimate_group(
        members[1], view.role
    )


def _shares_of_gap(estimator: Estimator, worse: GroupEstimate, better: GroupEstimate) -> Floats:
    """Each video's part of the difference between the sides. The parts add up to 1."""
    parts = np.zeros(len(estimator.predictions))
    for weight, own, other in estimator.parts(worse, better):
        parts[own] = weight * (estimator.values[own] - estimator.values[other].mean()) / len(own)
    return parts[worse.rows] / (worse.value - better.value)


def _without(view: CategoryView, row: Comparison, person: int) -> Interval:
    clusters = view.predictions.clusters
    rest = replace(
        view, predictions=view.predictions[(clusters.face != person) & (clusters.body != person)]
    )
    estimator = rest.estimator(MEASURES[row.measure])
    sides = _sides(rest, estimator, row)
    policy = view.study.policy
    testable = min(side.support for side in sides) >= policy.min_people
    return Interval.of(estimator.contrast(*sides), policy.alpha, testable=testable)


def _survives(row: Comparison, figure: Interval) -> bool | None:
    if figure.value is None or figure.low is None or row.band_low is None or row.band_high is None:
        return None
    null = 1.0 if MEASURES[row.measure].is_ratio else 0.0
    assert row.estimate is not None
    same_way = (figure.value > null) == (row.estimate > null)
    return (
        same_way
        and figure.excludes(null)
        and not inside(figure.value, (row.band_low, row.band_high))
    )
