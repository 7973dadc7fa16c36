"""How error rates and their gaps change: between two sets of answers, and under each condition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from audit.inference.estimators import make_estimator, make_interval
from audit.inputs.data import ROLES, Role, distinct_roles
from audit.inputs.groups import Grouping
from audit.inputs.measures import BY_RATE, Measure
from audit.inputs.policy import Policy
from audit.inputs.predictions import Predictions
from audit.inputs.study import PairedPredictions, Study, pair_predictions
from audit.model import replaced
from audit.record.causes import Experiment, Shift
from audit.record.follow_ups import Change
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.contrasts import Difference, Term, estimate_paired_difference
from audit.stats.estimates import Estimate, WeightedSum, estimate_rate
from audit.stats.intraclass import IntraclassCorrelation
from audit.stats.p_values import adjust_p_values


@dataclass(frozen=True)
class _RateChange:
    """A rate, or a gap in it, on both occasions. The change is the first part minus the second."""

    before: float
    after: float
    parts: tuple[Estimate, Estimate]
    support: int

    def __sub__(self, other: _RateChange) -> _RateChange:
        ours, theirs = (WeightedSum.of(each.parts, (1, -1)) for each in (self, other))
        support = min(self.support, other.support)
        return _RateChange(
            self.before - other.before, self.after - other.after, (ours, theirs), support
        )


_Candidate = tuple[Change, Difference | None]
"""A change before it is judged, with its contrast if it can be tested."""


def estimate_changes(
    detector: str,
    before: Predictions,
    after: Predictions,
    groupings: Sequence[tuple[Grouping, Role]],
    policy: Policy,
    whole: tuple[Predictions, Predictions] | None = None,
) -> list[Change]:
    """Test how each followed rate, and each gap in it, has changed.

    Both sets of predictions must number their videos and people alike. If they are of the same
    videos, the comparison is paired. All rows are corrected together. `whole` has both sets again,
    with the videos that have no label.
    """
    candidates: list[_Candidate] = []
    for measure in BY_RATE.values():
        old, new = whole if whole and not measure.needs_truth else (before, after)
        if measure.followed and (_has_events(measure, old) or _has_events(measure, new)):
            candidates += _list_candidates(detector, measure, old, new, groupings, policy)
    changes = [change for change, _ in candidates]
    tested = {place: contrast for place, (_, contrast) in enumerate(candidates) if contrast}
    p_values = [contrast.p_value() for contrast in tested.values()]
    corrected = adjust_p_values(np.array(p_values), policy.correction)
    corrected = np.minimum(corrected * policy.retests, 1)
    for place, p_value, p_adjusted in zip(tested, p_values, corrected.tolist(), strict=True):
        changes[place] = _judge(changes[place], tested[place], p_value, p_adjusted, policy.alpha)
    return changes


def _has_events(measure: Measure, predictions: Predictions) -> bool:
    return bool(np.any(measure.counts(predictions) & measure.outcome(predictions).astype(bool)))


def _list_candidates(
    detector: str,
    measure: Measure,
    before: Predictions,
    after: Predictions,
    groupings: Sequence[tuple[Grouping, Role]],
    policy: Policy,
) -> Iterator[_Candidate]:
    videos = max(before.rows.max(initial=0), after.rows.max(initial=0)) + 1
    (overall,) = _estimate_rate_changes(measure, before, after, np.zeros(videos, dtype=np.int64), 1)
    everyone = Change(detector=detector, measure=str(measure.rate))
    yield _add_rate_change(everyone, overall, policy)
    for grouping, role in groupings:
        if role not in distinct_roles(ROLES, measure.needs):
            continue
        codes, groups = grouping.codes[role], grouping.known
        found = _estimate_rate_changes(measure, before, after, codes, len(groups))
        moves = dict(zip(groups, found, strict=True))
        base = moves.get(grouping.reference)
        for group, move in moves.items():
            subject = replaced(everyone, attribute=grouping.name, role=role, group=group)
            yield _add_rate_change(subject, move, policy)
            if group != grouping.reference and move and base:
                gap = replaced(subject, reference=grouping.reference)
                yield _add_rate_change(gap, move - base, policy)


def _estimate_rate_changes(
    measure: Measure, before: Predictions, after: Predictions, codes: Ints, groups: int
) -> list[_RateChange | None]:
    if np.array_equal(before.rows, after.rows):
        return list(_estimate_paired_changes(measure, before, after, codes[before.rows], groups))
    estimators = [make_estimator(measure, each, codes[each.rows]) for each in (before, after)]
    moves: list[_RateChange | None] = []
    for code in range(groups):
        old, new = (
            estimator.estimate_group(estimator.groups == code, "face") for estimator in estimators
        )
        support = min(old.support, new.support)
        moves.append(
            _RateChange(old.value, new.value, (new.estimate, old.estimate), support)
            if old.estimate and new.estimate
            else None
        )
    return moves


def _estimate_paired_changes(
    measure: Measure, before: Predictions, after: Predictions, codes: Ints, groups: int
) -> Iterator[_RateChange | None]:
    """Estimate each group's change on the same videos.

    Only the discordant videos tell of a change: those that go wrong, and those that come right.
    They are estimated as two rates, which keeps the guards for few events.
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
        unseen = (before.find_heaviest(np.flatnonzero(counted)[members]),) * 2
        worse, mended = (
            estimate_rate(events[members], clusters[members], icc, unseen) for events in switches
        )
        then, now = (clusters.weights[members].mean(each[members]) for each in (old, new))
        yield _RateChange(then, now, (worse, mended), clusters[members].people)


def _add_rate_change(subject: Change, move: _RateChange | None, policy: Policy) -> _Candidate:
    if move is None:
        return subject, None
    change = replaced(
        subject, before=move.before, after=move.after, change=move.after - move.before
    )
    return change, Difference.between(*move.parts) if policy.has_enough(move.support) else None


def _judge(
    change: Change, contrast: Difference, p_value: float, p_adjusted: float, alpha: float
) -> Change:
    low, high = contrast.limits(alpha)
    # A gap is worse when it is wider, whichever side it now favours.
    verdict = "worse" if abs(change.after or 0) > abs(change.before or 0) else "better"
    if p_adjusted >= alpha:
        verdict = "no clear change"
    return replaced(
        change, low=low, high=high, p_value=p_value, p_adjusted=p_adjusted, verdict=verdict
    )


def estimate_stress(study: Study, detector: str) -> dict[str, list[Change]]:
    """Test the changes under each condition, on the primary split and at the audit's threshold."""
    groupings = list(study.single_groupings())
    return {
        each.condition: estimate_changes(
            detector, each.before[each.tried], each.after[each.tried], groupings, study.policy
        )
        for each in pair_predictions(study, detector)
    }


def analyse_experiments(study: Study, detector: str) -> dict[str, Experiment]:
    has_scores = study.data.score_kind(detector) != "decision"
    return {
        each.condition: Experiment(
            baseline="sham" if each.has_sham else "original",
            shifts=[
                *(_estimate_score_shifts(study, each) if has_scores else ()),
                *_estimate_measurement_shifts(study, each),
            ],
        )
        for each in pair_predictions(study, detector)
    }


def _estimate_score_shifts(study: Study, paired: PairedPredictions) -> Iterator[Shift]:
    moved = paired.after.logit - paired.before.logit
    fake = paired.before.fake
    for measure, among in (
        ("logit_shift", paired.tried),
        ("logit_shift_real", paired.tried & ~fake),
        ("logit_shift_fake", paired.tried & fake),
    ):
        counted = among & ~np.isnan(moved)
        yield from _estimate_shift(study, paired, moved, [counted], measure=measure)
        for grouping in [*study.groupings, *study.ranges]:
            members = {
                group: counted & grouping.members(group, "face", paired.before.rows)
                for group in grouping.known
            }
            for group, rows in members.items():
                who = {"attribute": grouping.name, "group": group}
                yield from _estimate_shift(study, paired, moved, [rows], measure=measure, **who)
                if group != grouping.reference and measure == "logit_shift":
                    both = [rows, members[grouping.reference]]
                    who |= {"measure": "logit_shift_gap", "reference": grouping.reference}
                    yield from _estimate_shift(study, paired, moved, both, **who)


def _estimate_measurement_shifts(study: Study, paired: PairedPredictions) -> Iterator[Shift]:
    """Estimate how each measurement moved, to show that an edit did what it was meant to."""
    for measurement, (before, after) in paired.values.items():
        moved = after - before
        measure = f"{measurement.column}_change"
        yield from _estimate_shift(study, paired, moved, [~np.isnan(moved)], measure=measure)


def _estimate_shift(
    study: Study, paired: PairedPredictions, moved: Floats, sides: list[Bools], **names: str
) -> Iterator[Shift]:
    """Give the mean over one set of videos, or the first set's less the second's."""
    if not all(side.any() for side in sides):
        return
    clusters = paired.before.clusters
    terms = [Term(sign * moved, side, clusters) for sign, side in zip((1, -1), sides, strict=False)]
    value = sum(paired.before.share(term.values, term.among) for term in terms)
    found = estimate_paired_difference(value, terms)
    figure = make_interval(found, study.policy, found.people)
    people = clusters[sides[0]].people_in("face")
    yield Shift(figure=figure, videos=int(sides[0].sum()), people=people, **names)
