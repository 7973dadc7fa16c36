"""A gap in scores changes no decision by itself, so something else must confirm it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scipy import special

from audit import rule
from audit.inference.gap import Gap
from audit.inputs.policy import Policy
from audit.verdicts.band import is_past_limit


def find_confirming_rates(gaps: Sequence[Gap], policy: Policy) -> dict[Gap, Gap | None]:
    """Find, for each test of scores, the error rate that confirms it, if there is one.

    Where a detector is only less sure of a group, its scores differ beyond any correction, and the
    errors are all that keeps it from a finding. So their level is divided among all such groups.
    """
    tests = [gap for gap in gaps if gap.tests_scores]
    differing = {
        (gap.attribute, gap.group.name)
        for gap in tests
        if gap.band and gap.p_value is not None and gap.p_value < rule.SCORES_DIFFER * policy.alpha
    }
    alpha = policy.alpha / max(len(differing), 1)
    return {gap: _find_confirming_rate(gap, policy, alpha) for gap in tests}


def _find_confirming_rate(gap: Gap, policy: Policy, alpha: float) -> Gap | None:
    """Find a rate whose ratio is past the limit on the same side, if the errors lean that way.

    For separation, the two rates' statistics are combined (Stouffer).
    """
    if gap.judged_contrast is None or gap.judged_contrast.value == 0:
        return None
    side = math.copysign(1, gap.judged_contrast.value)
    z_scores = {rate: side * _z_score(rate) for rate in gap.error_rates}
    # One person who is hard on both labels is one piece of evidence, and not two.
    variance = len(z_scores) + 2 * max(gap.error_correlation, 0.0)
    combined = sum(z_scores.values()) / math.sqrt(variance)
    past = [rate for rate, z in z_scores.items() if z > 0 and is_past_limit(rate, policy)]
    multiple = rule.CONFIRM_BY_BOTH_RATES if len(z_scores) > 1 else rule.CONFIRM_BY_ONE_RATE
    if not past or combined < -special.ndtri(multiple * alpha):
        return None
    return max(past, key=z_scores.__getitem__)


def _z_score(gap: Gap) -> float:
    """Express a ratio's p-value as a normal deviate, positive where the group has more."""
    if gap.judged_contrast is None or gap.p_value is None:
        return 0.0
    return math.copysign(float(special.ndtri(gap.p_value / 2)), gap.judged_contrast.value - 1)
