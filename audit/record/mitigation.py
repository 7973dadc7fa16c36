"""What a record says of the remedies that were tried."""

from __future__ import annotations

import pandas as pd
from pydantic import Field

from audit.model import Model
from audit.record.changes import Change
from audit.record.interval import Interval
from audit.record.marks import (
    FileName,
    Public,
)

AS_AUDITED = "as audited"


class Remedy(Model):
    name: Public
    needs_group: bool = False
    thresholds: dict[Public, float] = Field(default_factory=dict)
    """By group, or under `all`. A group that is not listed keeps the audit's threshold."""
    mappings: dict[Public, list[tuple[float, float]]] = Field(default_factory=dict)
    """By group: the points of a line from the detector's score to the new one."""
    checkpoint: FileName | None = None
    fpr: Interval = Interval()
    fnr: Interval = Interval()
    accuracy: Interval = Interval()
    fpr_gap: float | None = None
    fnr_gap: float | None = None
    """From the lowest group's rate to the highest's, among groups with enough people."""
    changes: list[Change] = Field(default_factory=list)

    @property
    def error_gap(self) -> float | None:
        return max((gap for gap in (self.fpr_gap, self.fnr_gap) if gap is not None), default=None)


class Mitigation(Model):
    detector: Public
    attribute: Public
    fitted_people: int
    judged_people: int
    judged_videos: int
    left_out_videos: int
    """Swaps between a person who was fitted on and one who was judged."""
    remedies: list[Remedy]

    def results(self) -> pd.DataFrame:
        """Return a row for each remedy, on the people who were held out."""
        return pd.DataFrame(
            {
                "remedy": remedy.name,
                **{name: getattr(remedy, name).value for name in ("accuracy", "fpr", "fnr")},
                **remedy.model_dump(include={"fpr_gap", "fnr_gap", "needs_group", "checkpoint"}),
            }
            for remedy in self.remedies
        )
