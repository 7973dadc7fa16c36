"""Checks that a pass has looked where harm hides: in other videos, at other times, in silence."""

from __future__ import annotations

from dataclasses import replace

from audit.inference.categorical import GroupedPredictions
from audit.inference.gap import Gap, is_inside
from audit.record.comparison import Reason
from audit.record.notes import Note, NoteCode
from audit.stats.arrays import Bools
from audit.stats.contrasts import Ratio
from audit.verdicts.judgement import JudgedFamily, Judgement, Withdrawal


def check_elsewhere(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw a pass if the same group has a gap in a subgroup or on another split."""
    gap = judgement.gap
    other = judged.gaps_elsewhere.get((gap.attribute, gap.group.name, gap.measure.name))
    if other is None:
        return None
    if other.split != gap.split:
        return Withdrawal(Reason.OTHER_SPLIT, Note.of(NoteCode.GAP_ON_SPLIT, split=other.split))
    return Withdrawal(Reason.SUBGROUP, Note.of(NoteCode.GAP_IN_SUBGROUP, by=other.attribute))


def check_over_time(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw a pass if either side's rate changed, and the gap shows before or after that."""
    gap, family = judgement.gap, judged.family
    if not gap.measure.followed or gap.band is None or family.periods is None:
        return None
    predictions = family.periods.predictions(gap.measure)
    numbers = family.periods.numbers[predictions.rows]
    for change in family.changes:
        seen, step = change.record, change.step
        is_of_a_side = seen.attribute == gap.attribute and seen.group in gap.names
        if seen.rate != gap.measure.rate or not is_of_a_side:
            continue
        for start, end in ((step.start, step.at), (step.at, step.end)):
            part = predictions[(numbers >= start) & (numbers < end)]
            view = replace(family.view_of(gap), predictions=part)
            estimator = view.estimator(gap.measure)
            ratio = estimator.contrast(*view.estimate_pair(estimator, *gap.names))
            if ratio and not is_inside(ratio.value, gap.band) and ratio.p_value() < judged.alpha:
                note = Note.of(NoteCode.GAP_FOR_A_TIME, period=seen.period.isoformat())
                return Withdrawal(Reason.CHANGED, note)
    return None


def check_missing_answers(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw a pass that the videos without an answer could overturn (Manski's bounds).

    They are counted as events for one side and as none for the other, each way round.
    """
    gap = judgement.gap
    if not gap.measure.is_ratio or gap.band is None:
        return None
    view = judged.family.view_of(gap)
    sides = view.members(gap.group.name), view.reference_members(*gap.names)
    missing = [_share_left_out(view, gap, side) for side in sides]
    if not any(missing):
        return None
    contrast, choices = gap.before_selection
    alpha = judged.alpha / choices
    if contrast is None:  # Neither side has an event, and the gap is negligible.
        contrast = view.contrast(gap.measure, *gap.names)
    assert isinstance(contrast, Ratio)
    for outcome in (1.0, 0.0):
        bound = replace(
            contrast,
            group=contrast.group.with_missing(missing[0], outcome),
            reference=contrast.reference.with_missing(missing[1], 1 - outcome),
        )
        is_within = all(is_inside(limit, gap.band) for limit in bound.limits(alpha))
        difference = max(map(abs, bound.difference().limits(alpha)))
        if not is_within and difference >= (view.tolerance.negligible_gap or 0):
            return Withdrawal(Reason.MISSING_ANSWERS, Note.of(NoteCode.HIDDEN_BY_SILENCE))
    return None


def _share_left_out(view: GroupedPredictions, gap: Gap, side: Bools) -> float:
    """Give the share of a side's videos that would count in a measure if they had an answer."""
    predictions = view.predictions
    counted = gap.measure.counts(predictions)
    left_out = side & ~predictions.decided & ~counted
    if len(gap.measure.needs) == 1:
        left_out &= predictions.fake == (gap.measure.needs == ("fake",))
    return predictions.share(left_out, left_out | (side & counted))
