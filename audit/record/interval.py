"""A number with its person-level interval, as the explanations report them."""

from __future__ import annotations

import math

from audit.model import Model, defined
from audit.stats.contrasts import Contrast
from audit.stats.estimates import Estimate


class Interval(Model):
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, source: Estimate | Contrast | None, alpha: float, *, testable: bool) -> Interval:
        """Without enough people the value stands alone."""
        if source is None or math.isnan(source.value):
            return cls()
        low, high = source.limits(alpha) if testable else (math.nan, math.nan)
        return cls(value=source.value, low=defined(low), high=defined(high))

    def excludes(self, null: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= null <= self.high
