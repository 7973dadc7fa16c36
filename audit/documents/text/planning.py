"""What a video set can show, in words."""

from __future__ import annotations

import math


def format_detectable_gap(ratio: float, rate: float) -> str:
    """Give the smallest ratio that would be found, and the error rate that it makes of `rate`."""
    if math.isnan(ratio):
        return "too few people"
    return "not even at 100%" if math.isinf(ratio) else f"{ratio:.1f} times ({ratio * rate:.0%})"


def format_people_needed(people: float) -> str:
    return "out of reach" if math.isinf(people) else f"{people:,.0f}"
