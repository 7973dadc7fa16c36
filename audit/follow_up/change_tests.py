"""How error rates, and the gaps between groups, differ from one set of answers to another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from audit.inference.estimators import estimator_for
from audit.inputs.data import ROLES, Role, distinct_roles
from audit.inputs.groups import Grouping
from audit.inputs.measures import (
    BY_RATE,
    Measure,
)
from audit.inputs.policy import Policy
from audit.inputs.predictions import Predictions
from audit.model import defined, replaced
from audit.record.changes import Change
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.contrasts import Difference
from audit.stats.estimates import Estimate, WeightedSum, estimate_rate
from audit.stats.intraclass import IntraclassCorrelation
from audit.stats.multiplicity import adjust

_Candidate = tuple[Change, Difference | None]
"""A row, and its contrast if it can be tested."""


@dataclass(frozen=True)
class _Move:
    """One group's rate on both occasions. The change is the first part minus the second."""

    before: float
    after: float
    parts: tuple[Estimate, Estimate]
    support: int

    @property
    def change(self) -> Estimate:
        return WeightedSum.of(self.parts, (1, -1))


def changes(
    detector: str,
    before: Predictions,
    after: Predictions,
    groupings: Sequence[tuple[Grouping, Role]],
    policy: Policy,
) -> list[Change]:
    """Test how each followed rate, and each gap in it, has changed.

    Both sets of predictions must number their videos and people alike. If they are of the same
    videos, the comparison is paired. All rows are corrected together.
    """
    candidates: list[_Candidate] = []
    for rate, measure in BY_RATE.items():
        if measure.followed and (_happens(measure, before) or _happens(measure, after)):
            blank = Change(detector=detector, measure=rate)
            candidates += _of_measure(blank, measure, before, after, groupings, policy)
    p_values = {
        place: contrast.p_value() for place, (_, contrast) in enumerate(candidates) if contrast
    }
    corrected = adjust(np.array(list(p_values.values())), policy.correction)
    corrected = np.minimum(corrected * policy.retests, 1)
    adjusted = dict(zip(p_values, corrected.tolist(), strict=True))
    return [
        _judged(row, contrast, p_values[place], adjusted[place], policy.alpha) if contrast else row
        for place, (row, contrast) in enumerate(candidates)
    ]


def _happens(measure: Measure, predictions: Predictions) -> bool:
    return bool(np.any(measure.counts(predictions) & measure.outcome(predictions).astype(bool)))


def _of_measure(
    blank: Change,
    measure: Measure,
    before: Predictions,
    after: Predictions,
    groupings: Sequence[tuple[Grouping, Role]],
    policy: Policy,
) -> Iterator[_Candidate]:
    videos = max(before.rows.max(initial=0), after.rows.max(initial=0)) + 1
    (overall,) = _moves(measure, before, after, np.zeros(videos, dtype=np.int64), 1)
    yield _of_rate(blank, overall, policy)
    for grouping, role in groupings:
        if role in distinct_roles(ROLES, measure.needs):
            row = replaced(blank, attribute=grouping.name, role=role)
            moves = _moves(measure, before, after, grouping.codes[role], len(grouping.known))
            by_group = dict(zip(grouping.known, moves, strict=True))
            yield from _of_groups(row, by_group, grouping, policy)


def _moves(
    measure: Measure, before: Predictions, after: Predictions, codes: Ints, groups: int
) -> list[_Move | None]:
    if np.array_equal(before.rows, after.rows):
        return list(_paired(measure, before, after, codes[before.rows], groups))
    estimators = [estimator_for(measure, each, codes[each.rows]) for each in (before, after)]
    moves: list[_Move | None] = []
    for code in range(groups):
        old, new = (
            estimator.estimate_group(estimator.groups == code, "face") for estimator in estimators
        )
        support = min(old.support, new.support)
        moves.append(
            _Move(old.value, new.value, (new.estimate, old.estimate), support)
            if old.estimate and new.estimate
            else None
        )
    return moves


def _paired(
    measure: Measure, before: Predictions, after: Predictions, codes: Ints, groups: int
) -> Iterator[_Move | None]:
    """Estimate each group's change on the same videos.

    Only the videos that change sides tell of a change: those that go wrong, and those that mend.

    As two rates, they keep the guards for few events.
    """
    counted = measure.counts(before) & measure.counts(after)
    old, new = (measure.outcome(each)[counted].astype(bool) for each in (before, after))
    clusters = before.clusters[counted]
    codes = codes[counted]
    switches: list[Floats] = [(new & ~old).astype(np.float64), (old & ~new).astype(np.float64)]
    if not counted.any():
        yield from [None] * groups
        return
    # One correlation serves both: changes often go one way only, and no event would mean the worst.
    telling = new != old if np.any(new != old) else old
    icc = IntraclassCorrelation.pooled(telling.astype(np.float64), clusters, codes)
    for code in range(groups):
        members: Bools = codes == code
        if not members.any():
            yield None
            continue
        worse, mended = (
            estimate_rate(events[members], clusters[members], icc) for events in switches
        )
        rates = float(old[members].mean()), float(new[members].mean())
        yield _Move(*rates, (worse, mended), clusters[members].people)


def _of_rate(row: Change, move: _Move | None, policy: Policy) -> _Candidate:
    if move is None:
        return row, None
    contrast = Difference.between(*move.parts) if policy.has_enough(move.support) else None
    return _with_values(row, move.before, move.after), contrast


def _of_groups(
    row: Change, moves: dict[str, _Move | None], grouping: Grouping, policy: Policy
) -> Iterator[_Candidate]:
    base = moves.get(grouping.reference)
    for group, move in moves.items():
        yield _of_rate(replaced(row, group=group), move, policy)
        if group != grouping.reference and move and base:
            gap = replaced(row, group=group, reference=grouping.reference)
            testable = policy.has_enough(move.support, base.support)
            yield (
                _with_values(gap, move.before - base.before, move.after - base.after),
                Difference.between(move.change, base.change) if testable else None,
            )


def _with_values(row: Change, before: float, after: float) -> Change:
    return replaced(
        row, before=defined(before), after=defined(after), change=defined(after - before)
    )


def _judged(row: Change, contrast: Difference, p: float, adjusted: float, alpha: float) -> Change:
    low, high = contrast.limits(alpha)
    row = replaced(row, low=low, high=high, p_value=p, p_adjusted=adjusted)
    if adjusted >= alpha:
        return replaced(row, verdict="no clear change")
    # A gap is worse when it is wider, whichever side it now favours.
    is_worse = abs(row.after or 0) > abs(row.before or 0)
    return replaced(row, verdict="worse" if is_worse else "better")
