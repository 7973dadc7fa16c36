"""A comparison on its way to a verdict."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from audit.record.comparison import Comparison
from audit.stats.contrasts import Contrast

Bounds = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Gap:
    """A comparison that has its figures but not yet its verdict."""

    row: Comparison
    contrast: Contrast | None = None
    """None if it cannot be tested."""
    band: Bounds | None = None
    """None if it gets no verdict."""
    negligible: bool = False
    """The absolute gap is shown to be smaller than the policy cares about."""
    among_like_videos: Contrast | None = None
    """What is judged in place of `contrast`, where the policy adjusts for some columns."""
    error_rates: tuple[Gap, ...] = ()
    """For a test of scores, the gaps in errors that must confirm it."""
    errors_correlate: float = 0.0
    """For separation, how far the gaps in its two error rates come from the same people."""
    lacks_people: bool = False
    """It cannot be tested, and more people would change that."""
    spreads_differ: bool = False
    """For a test of scores, whether the smaller groups' people differ more than the largest's."""

    @property
    def judged(self) -> Contrast | None:
        return self.among_like_videos or self.contrast

    @cached_property
    def p_value(self) -> float | None:
        if self.contrast is None or self.among_like_videos is None:
            return self.contrast.p_value() if self.contrast else None
        adjusted = self.among_like_videos.p_value()
        # The model of scores knows of no strata, so the stratified estimate must agree with it.
        return max(adjusted, self.contrast.p_value()) if self.error_rates else adjusted
