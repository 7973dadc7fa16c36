"""Where a gap lies against the policy's band."""

from __future__ import annotations

from audit.inference.gap import ROUNDING, Gap, is_inside
from audit.inputs.measures import Kind
from audit.inputs.policy import Policy


def fails_on_interval(gap: Gap, policy: Policy) -> bool:
    """Whether a fail takes the whole interval outside the band, and not only the estimate.

    A gap in mean scores changes no decision, so it counts only as a breach of its own limit.
    """
    return policy.fail_on == "interval" or gap.measure.kind is Kind.MEAN


def is_past_limit(gap: Gap, policy: Policy) -> bool:
    """Whether the gap is large enough to fail."""
    if gap.judged_contrast is None or gap.band is None or gap.negligible:
        return False
    if fails_on_interval(gap, policy):
        return is_beyond_band(gap, policy)
    return not is_inside(gap.judged_contrast.value, gap.band)


def is_beyond_band(gap: Gap, policy: Policy) -> bool:
    """Whether the whole interval is outside the band."""
    if gap.judged_contrast is None or gap.band is None:
        return False
    low, high = gap.judged_contrast.limits(policy.alpha)
    return high < gap.band[0] - ROUNDING or low > gap.band[1] + ROUNDING


def seems_outside(gap: Gap, alpha: float) -> bool:
    """Whether the estimate is outside the band, and significant before the correction."""
    if gap.judged_contrast is None or gap.own_band is None or gap.p_value is None:
        return False
    return not is_inside(gap.judged_contrast.value, gap.own_band) and gap.p_value < alpha


def is_within_band(gap: Gap, policy: Policy) -> bool:
    """Whether the whole interval is inside the band, or the gap is negligible."""
    if gap.negligible:
        return True
    if gap.judged_contrast is None or gap.band is None:
        return False
    return all(is_inside(limit, gap.band) for limit in gap.judged_contrast.limits(policy.alpha))
