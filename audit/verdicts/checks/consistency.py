"""Checks that a pass agrees with the other estimates of the same audit."""

from __future__ import annotations

from audit.inference.gap import is_inside
from audit.inputs.measures import ERROR_RATE_OF
from audit.record.comparison import Reason
from audit.record.notes import Note, NoteCode
from audit.verdicts.band import seems_outside
from audit.verdicts.judgement import JudgedFamily, Judgement, Withdrawal


def check_strata(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw a pass whose stratified estimate is outside the band."""
    gap, stratified = judgement.gap, judgement.stratified.decisive
    band = gap.own_band
    if stratified is None or band is None:
        return None
    if not is_inside(gap.estimate or 0.0, band) or is_inside(stratified.contrast.value, band):
        return None
    return Withdrawal(Reason.MIX, Note.of(NoteCode.HIDDEN_BY_STRATA, strata=stratified.strata.name))


def check_ranges(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw the pass of a trend if a range of its attribute seems outside the band."""
    if any(seems_outside(each.gap, judged.alpha) for each in judged.ranges_of(judgement.gap)):
        return Withdrawal(Reason.BANDS, Note.of(NoteCode.BANDS_DIFFER))
    return None


def check_error_rates(judgement: Judgement, judged: JudgedFamily) -> Withdrawal | None:
    """Withdraw the pass of a test of scores if the verdict on one of its error rates was."""
    gap = judgement.gap
    if not gap.tests_scores:
        return None
    for label in gap.measure.needs:
        for rate in judged.list_wholes(gap, ERROR_RATE_OF[label], gap.role):
            if rate.gap.primary and rate.reason:
                return Withdrawal(rate.reason)
    return None
