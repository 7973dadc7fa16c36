"""Checks that a pass has looked where harm hides: in other videos, and behind missing answers."""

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
    return float(left_out.sum() / (left_out.sum() + (side & counted).sum()))
