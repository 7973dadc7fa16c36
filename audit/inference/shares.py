"""How the comparisons that can make a finding share alpha."""

from __future__ import annotations

from collections.abc import Mapping

from audit import rule
from audit.inputs.measures import ERROR_RATE_BEHIND, FNR, FPR, SEPARATION, Kind, Measure
from audit.inputs.study import Study


def classify_test(measure: Measure) -> str:
    """Name the kind of a measure's test, as the rule's tables of shares do."""
    if measure.kind is Kind.SCORE_SHIFT:
        return "separation" if measure is SEPARATION else "scores"
    is_trend_in_errors = measure.kind is Kind.GINI and measure.harm in ERROR_RATE_BEHIND
    return "errors" if measure in (FPR, FNR) or is_trend_in_errors else "others"


def share_alpha(study: Study, tests: Mapping[str, int], *, has_scores: bool) -> dict[str, float]:
    """Give the share of alpha that one test of each kind has. `tests` counts those of each."""
    parts = rule.SHARES_WITH_SCORES if has_scores else rule.SHARES_WITH_DECISIONS
    left = 1 - rule.SHARE_OF_SUBGROUPS * study.has_subgroups
    whole = sum(parts[kind] for kind in tests)
    return {kind: left * parts[kind] / whole / count for kind, count in tests.items()}
