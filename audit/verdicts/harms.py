"""Which harm a finding may name."""

from __future__ import annotations

from audit.inputs.measures import ERROR_RATE_BEHIND, MEASURES, Harm, Kind
from audit.verdicts.judgement import JudgedFamily, Judgement


def name_supported_harm(judgement: Judgement, judged: JudgedFamily) -> Harm | None:
    """Give a gap's harm, unless it is a finding that the errors of that label do not support.

    The share flagged mixes both labels. Its gap can be clear while neither label's is.
    """
    gap = judgement.gap
    is_finding = gap.primary and judgement.would_fail
    if not is_finding or gap.measure.harm is not None or gap.harm is None:
        return gap.harm
    if gap.is_trend:
        (trend,) = (m for m in MEASURES.values() if m.kind is Kind.GINI and m.harm is gap.harm)
        # A set with one label has no such trend, and its share flagged is an error rate.
        p_values = [each.gap.p_value for each in judged.list_wholes(gap, trend, gap.role)]
    else:
        contrast = judged.family.view_of(gap).contrast(ERROR_RATE_BEHIND[gap.harm], *gap.names)
        p_values = [contrast.p_value() if contrast else None]
    return gap.harm if all(p is not None and p < judged.alpha for p in p_values) else None
