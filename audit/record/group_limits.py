"""What a record says of each group against a limit on its own rate."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import pandas as pd

from audit.inputs.data import Role
from audit.inputs.measures import NO_ANSWER
from audit.inputs.policy import LimitKind
from audit.model import Model
from audit.record.comparison import Reason
from audit.record.fields import Interval, Public

Standing = Literal["breached", "met", "not settled", "not testable"]

LIMIT_COLUMNS = {
    **dict.fromkeys(("detector", "source", "attribute", "role", "group", "rate", "kind"), "str"),
    **dict.fromkeys(("limit", "value", "low", "high"), "float64"),
    **dict.fromkeys(("standing", "reason"), "str"),
    **dict.fromkeys(("p_adjusted", "group_rate", "everyone_rate"), "float64"),
    **dict.fromkeys(("videos", "people"), "int64"),
    "provisional": "bool",
    "if_independent": "str",
}


class GroupLimit(Model):
    """One group against one limit, on the primary split."""

    attribute: Public
    role: Role
    group: Public
    rate: Public
    kind: LimitKind
    limit: float
    figure: Interval
    """What the limit is on: the group's rate, or for `times_everyone` that over everyone's."""
    group_rate: float | None
    everyone_rate: float | None
    videos: int
    people: int
    standing: Standing
    reason: Reason | None = None
    """Why it is neither breached nor met."""
    p_adjusted: float | None = None
    """Set if the whole interval is past the limit. It allows for the number of groups."""
    provisional: bool = False
    """Whether too many of its videos name no person."""
    if_independent: Standing | None = None
    """The standing that the lack of ids withholds."""

    @property
    def would_breach(self) -> bool:
        """Whether it is breached, or would be if its videos said who is in them."""
        return "breached" in (self.standing, self.if_independent)

    @property
    def seems_past(self) -> bool:
        """Whether the estimate is on the wrong side of the limit."""
        value = self.figure.value
        if value is None:
            return False
        return value < self.limit if self.kind == "at_least" else value > self.limit

    @property
    def is_moot(self) -> bool:
        """Whether everyone got an answer, so that no group can get fewer than everyone."""
        is_relative = self.kind == "times_everyone" and self.rate == NO_ANSWER.rate
        return is_relative and self.everyone_rate == 0


def combine_standings(limits: Iterable[GroupLimit]) -> Standing:
    """Give the standing of several groups together. It is met only if each one's is."""
    standings = {each.standing for each in limits if not each.is_moot}
    if "breached" in standings:
        return "breached"
    if standings == {"met"}:
        return "met"
    return "not testable" if standings <= {"not testable"} else "not settled"


def tabulate_limits(by_source: Mapping[tuple[str, str], Sequence[GroupLimit]]) -> pd.DataFrame:
    """Lay limits out as `limits.csv`. The keys are a detector, and whose limits they are."""
    rows = (
        {"detector": detector, "source": source, **vars(each), **vars(each.figure)}
        for (detector, source), limits in by_source.items()
        for each in limits
    )
    return pd.DataFrame(rows, columns=list(LIMIT_COLUMNS)).astype(LIMIT_COLUMNS)
