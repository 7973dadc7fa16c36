"""The one place where a gap gets its verdict. docs/methods/verdicts.md describes the rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from audit.inference.gap import Gap
from audit.inputs.measures import Kind
from audit.inputs.policy import Policy
from audit.record.comparison import Reason, Verdict
from audit.record.notes import Note, NoteCode
from audit.stats.p_values import adjust_p_values
from audit.verdicts.band import is_beyond_band, is_past_limit, is_within_band
from audit.verdicts.checks import SENSITIVITY_CHECKS, SensitivityCheck
from audit.verdicts.confirmation import find_confirming_rates
from audit.verdicts.confounding import stratify
from audit.verdicts.family import ByEvidence, Family, Tier
from audit.verdicts.judgement import JudgedFamily, Judgement


def judge(family: Family, *, stratify_open_gaps: bool) -> JudgedFamily:
    """Give each gap its verdict.

    1. A shift in scores must be confirmed by the errors.
    2. The p-values are corrected, each tier by itself.
    3. Each gap is held to the policy's band.
    4. Each primary gap is estimated again within strata.
    5. A primary pass or fail becomes inconclusive if a sensitivity check withdraws it.
    6. Any pass or fail becomes inconclusive if its videos do not say who is in them.
    """
    policy = family.study.policy
    confirming = find_confirming_rates(family.gaps, policy)
    p_adjusted = _correct_p_values(family, confirming)
    judgements = [_hold_to_band(gap, p_adjusted, confirming, policy) for gap in family.gaps]
    judgements = [
        stratify(each, family) if stratify_open_gaps or each.verdict in ("pass", "fail") else each
        for each in judgements
    ]
    judged = JudgedFamily(family, judgements)
    for check in SENSITIVITY_CHECKS:
        judged = JudgedFamily(family, [_apply(check, each, judged) for each in judged.judgements])
    return JudgedFamily(family, list(map(_withhold_without_ids, judged.judgements)))


def _correct_p_values(family: Family, confirming: Mapping[Gap, Gap | None]) -> ByEvidence:
    policy = family.study.policy
    tiers: defaultdict[Tier, ByEvidence] = defaultdict(dict)
    for gap in family.gaps:
        if gap.band and gap.p_value is not None:
            # A gap in scores that cannot be a finding must not help any other gap to one.
            is_idle = _is_unconfirmed(gap, confirming, policy)
            tiers[family.tier_of(gap)][gap.evidence] = 1.0 if is_idle else gap.p_value
    corrected: ByEvidence = {}
    for tier, p_values in tiers.items():
        shares = np.array([family.shares_of_alpha[evidence] for evidence in p_values])
        adjusted = adjust_p_values(np.array(list(p_values.values())), policy.correction, shares)
        adjusted *= (policy.retests if tier.makes_findings else 1) / shares.sum()
        corrected |= zip(p_values, np.minimum(adjusted, 1.0).tolist(), strict=True)
    return corrected


def _is_unconfirmed(gap: Gap, confirming: Mapping[Gap, Gap | None], policy: Policy) -> bool:
    if gap.tests_scores:
        return confirming[gap] is None
    return gap.measure.kind is Kind.MEAN and not is_past_limit(gap, policy)


def _hold_to_band(
    gap: Gap, corrected: ByEvidence, confirming: Mapping[Gap, Gap | None], policy: Policy
) -> Judgement:
    if gap.band is None:
        return Judgement(gap, verdict=None)
    if gap.judged_contrast is None or gap.estimate is None:
        reason = Reason.MIX if gap.has_note(NoteCode.NO_OVERLAP) else None
        return Judgement(gap, "pass" if gap.negligible else "untestable", reason=reason)
    # A gap by face and one by body share a place in the family, but may differ in the last digits.
    p_adjusted = max(corrected[gap.evidence], gap.p_value or 0.0)
    if gap.tests_scores:
        return _judge_score_shift(gap, p_adjusted, confirming[gap], policy)
    beyond_band = is_beyond_band(gap, policy)
    if is_past_limit(gap, policy) and p_adjusted < policy.alpha:
        return Judgement(gap, "fail", p_adjusted, beyond_band)
    verdict: Verdict = "pass" if is_within_band(gap, policy) else "inconclusive"
    return Judgement(gap, verdict, p_adjusted, beyond_band)


def _judge_score_shift(gap: Gap, p_adjusted: float, rate: Gap | None, policy: Policy) -> Judgement:
    """Judge a shift in scores. It has no band of its own, so it passes with its error rates."""
    if rate and p_adjusted < policy.alpha:
        return Judgement(gap, "fail", p_adjusted, confirmed_by=rate)
    passes = all(is_within_band(each, policy) for each in gap.error_rates)
    is_unconfirmed = rate is None and (gap.p_value or 0) < policy.alpha
    notes = (Note.of(NoteCode.UNCONFIRMED),) if is_unconfirmed else ()
    return Judgement(gap, "pass" if passes else "inconclusive", p_adjusted, notes=notes)


def _apply(check: SensitivityCheck, judgement: Judgement, judged: JudgedFamily) -> Judgement:
    withdrawal = check.run(judgement, judged) if check.applies_to(judgement) else None
    if withdrawal is None:
        return judgement
    return replace(
        judgement,
        verdict="inconclusive",
        reason=withdrawal.reason,
        beyond_band=judgement.beyond_band and not withdrawal.clears_beyond_band,
        notes=(*judgement.notes, withdrawal.note) if withdrawal.note else judgement.notes,
    )


def _withhold_without_ids(judgement: Judgement) -> Judgement:
    """Give no verdict that takes each video for a person. Half of fair detectors would fail."""
    verdict = judgement.verdict
    if not judgement.gap.provisional or verdict in (None, "untestable"):
        return judgement
    return replace(
        judgement,
        verdict="inconclusive",
        if_independent=verdict,
        reason=Reason.NO_IDS,
        beyond_band=False,
    )
