"""How error rates, and the gaps between groups, differ from one set of answers to another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from audit.inference.estimators import estimator_for
from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import MEASURES, Measure
from audit.inputs.policy import Policy
from audit.inputs.predictions import Predictions
from audit.model import Model, defined
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.contrasts import Difference
from audit.stats.estimates import Estimate, WeightedSum, estimate_rate
from audit.stats.intraclass import IntraclassCorrelation
from audit.stats.multiplicity import adjust

ERRORS = ("fpr_ratio", "fnr_ratio", "no_answer_ratio")


class Change(Model):
    """Of everyone's rate, of a group's, or with a `reference` of the group's minus that one's."""

    detector: str
    measure: str
    attribute: str | None = None
    role: Role = "face"
    group: str | None = None
    reference: str | None = None
    before: float | None = None
    after: float | None = None
    change: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    verdict: Literal["worse", "better", "no clear change", "untestable"] = "untestable"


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
    """Both samples must number their videos and people alike.

    If they are of the same videos, the comparison is paired. All rows are corrected together.
    """
    everyone = np.zeros(
        max(before.rows.max(initial=0), after.rows.max(initial=0)) + 1, dtype=np.int64
    )
    tested: list[tuple[Change, Difference | None]] = []
    for measure in (MEASURES[name] for name in ERRORS):
        if not any(
            np.any(measure.counts(each) & measure.outcome(each).astype(bool))
            for each in (before, after)
        ):
            continue  # It never happened, on either occasion.
        blank = Change(detector=detector, measure=measure.name.removesuffix("_ratio"))
        (move,) = _moves(measure, before, after, everyone, 1)
        tested.append(_of_rate(blank, move, policy))
        for grouping, role in groupings:
            if role == "face" or measure.needs != ("real",):
                row = blank.model_copy(update={"attribute": grouping.name, "role": role})
                moves = _moves(measure, before, after, grouping.codes[role], len(grouping.known))
                tested += _of_groups(
                    row, dict(zip(grouping.known, moves, strict=True)), grouping, policy
                )
    p_values = np.array([contrast.p_value() for _, contrast in tested if contrast])
    found = zip(p_values.tolist(), adjust(p_values, policy.correction).tolist(), strict=True)
    return [_judged(row, c, *next(found), policy.alpha) if c else row for row, c in tested]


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
    """Only the videos that change sides tell of a change: those that go wrong, and those that mend.

    As two rates, they keep the guards for few events.
    """
    counted = measure.counts(before) & measure.counts(after)
    old, new = (measure.outcome(each)[counted].astype(bool) for each in (before, after))
    clusters, codes = before.clusters[counted], codes[counted]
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


def _of_rate(row: Change, move: _Move | None, policy: Policy) -> tuple[Change, Difference | None]:
    if move is None:
        return row, None
    contrast = Difference.between(*move.parts) if move.support >= policy.min_people else None
    return _with_values(row, move.before, move.after), contrast


def _of_groups(
    row: Change, moves: dict[str, _Move | None], grouping: Grouping, policy: Policy
) -> Iterator[tuple[Change, Difference | None]]:
    base = moves.get(grouping.reference)
    for group, move in moves.items():
        yield _of_rate(row.model_copy(update={"group": group}), move, policy)
        if group != grouping.reference and move and base:
            gap = row.model_copy(update={"group": group, "reference": grouping.reference})
            testable = min(move.support, base.support) >= policy.min_people
            yield (
                _with_values(gap, move.before - base.before, move.after - base.after),
                Difference.between(move.change, base.change) if testable else None,
            )


def _with_values(row: Change, before: float, after: float) -> Change:
    values = {"before": before, "after": after, "change": after - before}
    return row.model_copy(update={name: defined(value) for name, value in values.items()})


def _judged(row: Change, contrast: Difference, p: float, adjusted: float, alpha: float) -> Change:
    low, high = contrast.limits(alpha)
    # A gap is worse when it is wider, whichever side it now favours.
    worse = abs(row.after or 0) > abs(row.before or 0)
    verdict = "no clear change" if adjusted >= alpha else "worse" if worse else "better"
    found = {"low": low, "high": high, "p_value": p, "p_adjusted": adjusted, "verdict": verdict}
    return row.model_copy(update=found)


def with_scores(predictions: Predictions, scores: Floats) -> Predictions:
    """`scores` are of the whole set."""
    return replace(predictions, score=scores[predictions.rows])
