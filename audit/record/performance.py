"""What a record says of each detector's overall performance."""

from __future__ import annotations

from pydantic import Field

from audit.model import Model
from audit.record.fields import Interval, Public
from audit.record.group_limits import GroupLimit


class MinimumRequirement(Model):
    """A limit that the policy sets for a rate over everyone."""

    rate: Public
    limit: float
    is_upper: bool
    figure: Interval

    @property
    def is_missed(self) -> bool:
        """Whether the estimate is on the wrong side. A rate that is undefined meets no limit."""
        return not self._allows(self.figure.value)

    @property
    def is_assured(self) -> bool:
        return self._allows(self.figure.low) and self._allows(self.figure.high)

    def _allows(self, value: float | None) -> bool:
        if value is None:
            return False
        return value <= self.limit if self.is_upper else value >= self.limit


class OverallPerformance(Model):
    videos: int
    errors: int
    """The videos on which the detector, or the call to it, failed."""
    incomplete: bool
    auc: Interval | None
    """None unless the primary split has both real and fake videos, and some video has a score."""
    floors: list[MinimumRequirement]
    group_limits: list[GroupLimit] = Field(default_factory=list)
    """Each group against each limit that the policy sets for it."""

    @property
    def breaches(self) -> list[GroupLimit]:
        return [each for each in self.group_limits if each.standing == "breached"]

    @property
    def open_limits(self) -> list[GroupLimit]:
        """Those that are neither breached nor shown to be met."""
        open_ones = (each for each in self.group_limits if each.standing not in ("breached", "met"))
        return [each for each in open_ones if not each.is_moot]

    @property
    def may_be_chance(self) -> bool:
        """Whether the set could show that it beats chance, and does not."""
        return self.auc is not None and not (self.auc.low is not None and self.auc.low > 0.5)

    @property
    def missed_requirements(self) -> list[MinimumRequirement]:
        return [floor for floor in self.floors if floor.is_missed]
