"""From gaps to verdicts: correct a family of comparisons together, then judge each one."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from audit.inference.conventional import ROUNDING, inside
from audit.inference.gap import Bounds, Gap
from audit.inputs.measures import FNR, FPR, MEASURES, SEPARATION
from audit.inputs.policy import Policy
from audit.model import defined, replaced
from audit.record.comparison import Comparison, ErrorRate, Verdict
from audit.stats.contrasts import Contrast
from audit.stats.multiplicity import adjust

UNCONFIRMED = "the scores differ, but the error rates do not confirm it"


SHARES_WITH_SCORES = {"separation": 0.35, "scores": 0.25, "others": 0.4}
SHARES_WITH_DECISIONS = {"errors": 0.75, "others": 0.25}
"""How the primary rows share alpha. The rows of one kind share its part equally."""
LOOSER_FOR_BOTH = 1.5
"""Two rates confirm at this multiple of alpha, as both tests are cautious with rare errors."""

Family = dict[tuple[object, ...], float]
"""A figure for each distinct piece of evidence."""


def judge(gaps: Sequence[Gap], policy: Policy, *, has_scores: bool) -> list[Comparison]:
    """Judge one detector's rows, in order. Primary and exploratory rows are corrected apart."""
    confirmed = {gap: _confirming_rate(gap, policy) for gap in gaps if gap.error_rates}
    # A shift in scores that the errors do not confirm must not help any other row to a finding.
    p_values = {
        gap: 1.0 if gap.error_rates and confirmed[gap] is None else gap.p_value
        for gap in gaps
        if gap.band and gap.p_value is not None
    }
    primary = {gap.row.evidence: p for gap, p in p_values.items() if gap.row.primary}
    others = {gap.row.evidence: p for gap, p in p_values.items() if not gap.row.primary}
    shares = shares_of_alpha(gaps, has_scores=has_scores)
    adjusted = {
        evidence: min(p * policy.retests, 1.0)
        for evidence, p in _adjusted(primary, shares, policy).items()
    }
    adjusted |= _adjusted(others, dict.fromkeys(others, 1.0), policy)
    return [_decide(gap, adjusted, confirmed.get(gap), policy) for gap in gaps]


def shares_of_alpha(gaps: Sequence[Gap], *, has_scores: bool) -> Family:
    """Share alpha out among the primary tests. Rows from the same videos count once."""
    tested = [gap.row for gap in gaps if gap.row.primary and gap.band and gap.contrast]
    kinds = {row.evidence: _kind(row, has_scores) for row in tested}
    sizes = Counter(kinds.values())
    parts = SHARES_WITH_SCORES if has_scores else SHARES_WITH_DECISIONS
    whole = sum(parts[kind] for kind in sizes)
    return {evidence: parts[kind] / whole / sizes[kind] for evidence, kind in kinds.items()}


def _kind(row: Comparison, has_scores: bool) -> str:
    if row.tests_scores:
        return "separation" if row.measure == SEPARATION.name else "scores"
    return "errors" if not has_scores and row.measure in (FPR.name, FNR.name) else "others"


def _adjusted(p_values: Family, weights: Family, policy: Policy) -> Family:
    in_order = np.array([weights[evidence] for evidence in p_values])
    adjusted = adjust(np.array(list(p_values.values())), policy.correction, in_order)
    return dict(zip(p_values, adjusted.tolist(), strict=True))


@dataclass(frozen=True, kw_only=True)
class _Judgement:
    """The fields of a comparison that judging fills in."""

    verdict: Verdict | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    band_low: float | None = None
    band_high: float | None = None
    beyond_band: bool = False


def _decide(gap: Gap, family: Family, confirming: Gap | None, policy: Policy) -> Comparison:
    found = _Judgement(verdict="untestable" if gap.band else None)
    if gap.band and not gap.error_rates:
        found = replace(found, band_low=defined(gap.band[0]), band_high=defined(gap.band[1]))
    if gap.contrast:
        low, high = gap.contrast.limits(policy.alpha)
        found = replace(found, low=low, high=high, p_value=gap.p_value)
    if gap.band and gap.judged and gap.row.estimate is not None:
        # A face row and a body row share a place in the family, but may differ in the last digits.
        p_adjusted = max(family[gap.row.evidence], gap.p_value or 0.0)
        found = replace(found, p_adjusted=p_adjusted)
        if gap.error_rates:
            return _decide_on_scores(gap, found, confirming, policy)
        found = replace(found, beyond_band=_is_beyond(gap.judged, gap.band, policy))
        if _is_past_limit(gap, policy) and p_adjusted < policy.alpha:
            found = replace(found, verdict="fail")
        else:
            found = replace(found, verdict="pass" if _passes(gap, policy) else "inconclusive")
    if gap.negligible:
        found = replace(found, verdict="pass")
    return replaced(gap.row, **vars(found))


def _decide_on_scores(gap: Gap, found: _Judgement, rate: Gap | None, policy: Policy) -> Comparison:
    """Judge a shift in scores. It has no limit of its own, so it passes with its error rates."""
    row = replaced(gap.row, **vars(found))
    if rate and rate.judged and rate.band and (row.p_adjusted or 0) < policy.alpha:
        low, high = rate.judged.limits(policy.alpha)
        errors = ErrorRate(
            measure=rate.row.measure,
            value=rate.row.value,
            reference_value=rate.row.reference_value,
            estimate=rate.judged.value,
            low=low,
            high=high,
            band_low=rate.band[0],
            band_high=rate.band[1],
        )
        return replaced(
            row,
            verdict="fail",
            harm=MEASURES[rate.row.measure].harm,
            beyond_band=_is_beyond(rate.judged, rate.band, policy),
            error_rate=errors,
        )
    passes = all(_passes(each, policy) for each in gap.error_rates)
    row = replaced(row, verdict="pass" if passes else "inconclusive")
    if rate is None and (row.p_value or 0) < policy.alpha:
        return row.with_note(UNCONFIRMED)
    return row


def _confirming_rate(gap: Gap, policy: Policy) -> Gap | None:
    """Find the error rate that confirms a shift in scores, if there is one.

    Its ratio must be past the limit on the same side, and the errors by themselves must lean that
    way at one-sided alpha. For separation, the two rates' statistics are combined (Stouffer).
    """
    if gap.judged is None or gap.judged.value == 0:
        return None
    side = math.copysign(1, gap.judged.value)
    leanings = {rate: side * _z(rate) for rate in gap.error_rates}
    # One person who is hard on both labels is one piece of evidence, and not two.
    variance = len(leanings) + 2 * max(gap.errors_correlate, 0.0)
    combined = sum(leanings.values()) / math.sqrt(variance)
    past = [rate for rate, z in leanings.items() if z > 0 and _is_past_limit(rate, policy)]
    level = policy.alpha * (LOOSER_FOR_BOTH if len(leanings) > 1 else 1)
    if not past or combined < -special.ndtri(level):
        return None
    return max(past, key=leanings.__getitem__)


def _z(gap: Gap) -> float:
    """Express a ratio's p-value as a normal deviate, positive where the group has more."""
    if gap.judged is None or gap.p_value is None:
        return 0.0
    return math.copysign(float(special.ndtri(gap.p_value / 2)), gap.judged.value - 1)


def _is_past_limit(gap: Gap, policy: Policy) -> bool:
    if gap.judged is None or gap.band is None or gap.negligible:
        return False
    if policy.fail_on == "interval":
        return _is_beyond(gap.judged, gap.band, policy)
    return not inside(gap.judged.value, gap.band)


def _is_beyond(contrast: Contrast, band: Bounds, policy: Policy) -> bool:
    low, high = contrast.limits(policy.alpha)
    return high < band[0] - ROUNDING or low > band[1] + ROUNDING


def _passes(gap: Gap, policy: Policy) -> bool:
    if gap.negligible:
        return True
    if gap.judged is None or gap.band is None:
        return False
    return all(inside(limit, gap.band) for limit in gap.judged.limits(policy.alpha))
