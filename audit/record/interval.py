"""An estimate with its person-level interval, as a record holds it."""

from __future__ import annotations

from audit.model import Model


class Interval(Model):
    """A value and its limits. Without enough people, the value stands alone."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def excludes(self, null: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= null <= self.high
