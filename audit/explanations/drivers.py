"""The people and videos that contribute most to a gap, and what is left without the top one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from audit.battery import inside
from audit.category_gaps import CategoryView
from audit.comparison import Comparison
from audit.data import Role
from audit.explanations.figure import Figure
from audit.measures import MEASURES, Kind
from audit.meters import Meter, Side
from audit.model import Model, defined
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
    without_top: Figure
    survives: bool | None
    """Without the top person, the estimate is still past the limit and the interval excludes no
    gap. None if too few people would be left."""


def drivers(view: CategoryView, row: Comparison) -> Drivers | None:
    """None for a gap that is not a sum over videos."""
    measure = MEASURES[row.measure]
    if measure.kind is Kind.AUC or not (row.group and row.worse_off):
        return None
    meter = view.meter(measure)
    group, reference = _sides(view, meter, row)
    worse, better = (group, reference) if row.worse_off == row.group else (reference, group)
    shares = _shares_of_gap(meter, worse, better)
    owners = getattr(view.sample.cast, view.role)[worse.rows]
    by_person = np.bincount(owners, shares)
    top = [int(p) for p in np.argsort(-by_person, kind="stable")[:TOP] if by_person[p] > 0]
    if not top:
        return None
    scores = view.sample.score[worse.rows]
    # Among equal errors, the most confident come first.
    wrongness = np.nan_to_num(np.where(view.sample.fake[worse.rows], 1 - scores, scores))
    worst = [i for i in np.lexsort((-wrongness, -shares))[:TOP] if shares[i] > 0]
    names = view.study.data.videos["video"].iloc[view.sample.rows[worse.rows[worst]]]
    without_top = _without(view, row, top[0])
    return Drivers(
        attribute=row.attribute,
        role=view.role,
        group=row.group,
        measure=row.measure,
        side=row.worse_off,
        people=[
            DrivingPerson(
                person=view.study.data.cast_names[person],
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


def _sides(view: CategoryView, meter: Meter, row: Comparison) -> tuple[Side, Side]:
    group, reference = str(row.group), str(row.reference)
    members = view.members(group), view.reference_members(group, reference)
    return meter.side(members[0], view.role), meter.side(members[1], view.role)


def _shares_of_gap(meter: Meter, worse: Side, better: Side) -> Floats:
    """Each video's part of the difference between the sides. The parts add up to 1."""
    parts = np.zeros(len(meter.sample))
    for weight, own, other in meter.parts(worse, better):
        parts[own] = weight * (meter.values[own] - meter.values[other].mean()) / len(own)
    return parts[worse.rows] / (worse.value - better.value)


def _without(view: CategoryView, row: Comparison, person: int) -> Figure:
    cast = view.sample.cast
    rest = replace(view, sample=view.sample[(cast.face != person) & (cast.body != person)])
    meter = rest.meter(MEASURES[row.measure])
    sides = _sides(rest, meter, row)
    policy = view.study.policy
    testable = min(side.support for side in sides) >= policy.min_people
    return Figure.of(meter.contrast(*sides), policy.alpha, testable=testable)


def _survives(row: Comparison, figure: Figure) -> bool | None:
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
