"""One row of `results.csv`: a group against its reference, on one measure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

import pandas as pd

from audit.inputs.data import Role
from audit.model import Model

Flag = Literal["red", "yellow", "green"]
Verdict = Literal["fail", "pass", "inconclusive", "untestable"]


class Comparison(Model):
    """docs/reference.md describes each field."""

    detector: str
    split: str
    role: Role
    attribute: str
    group: str | None = None
    reference: str | None = None
    measure: str
    value: float | None = None
    reference_value: float | None = None
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    p_per_video: float | None = None
    videos: int
    people: int
    flag: Flag | None = None
    verdict: Verdict | None = None
    note: str = ""
    primary: bool = False
    beyond_band: bool = False
    provisional: bool = False
    events: int | None = None
    reference_events: int | None = None
    reference_videos: int | None = None
    reference_people: int | None = None
    percent_gap: float | None = None
    band_low: float | None = None
    band_high: float | None = None
    worse_off: str | None = None
    harm: str | None = None
    more_people: float | None = None
    more_reference_people: float | None = None

    @property
    def question(self) -> tuple[str, str | None, str]:
        """What is asked, whichever the split and the role."""
        return self.attribute, self.group, self.measure

    @property
    def evidence(self) -> tuple[object, ...]:
        """Equal for a face row and a body row that were computed from the same videos."""
        sizes = self.videos, self.reference_videos
        return self.split, *self.question, *sizes, self.value, self.reference_value, self.estimate


_DTYPES: dict[object, str] = {
    float | None: "float64",
    int | None: "Int64",
    int: "int64",
    bool: "bool",
}


def as_table(comparisons: Iterable[Comparison]) -> pd.DataFrame:
    """The columns and their types are the same whatever the rows."""
    fields = Comparison.model_fields
    table = pd.DataFrame([vars(row) for row in comparisons], columns=list(fields))
    return table.astype(
        {name: _DTYPES.get(field.annotation, "str") for name, field in fields.items()}
    )
