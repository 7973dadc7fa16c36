"""What later commands add to a run's record, so that its documents show it."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

import pandas as pd
from pydantic import Field

from audit.model import Model
from audit.record.changes import RunComparison
from audit.record.comparison import Verdict
from audit.record.explanations import GroupRate
from audit.record.marks import (
    Public,
)
from audit.record.mitigation import Mitigation

Support = Literal["supported", "contradicted", "not checkable"]


class CheckedClaim(Model):
    text: Public
    verdict: Support
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: Public


class ClaimCheck(Model):
    detector: Public
    claims: list[CheckedClaim]

    def count(self, verdict: Support) -> int:
        return sum(claim.verdict == verdict for claim in self.claims)

    @property
    def passed(self) -> bool:
        return not self.count("contradicted")

    @property
    def summary(self) -> str:
        if not self.claims:
            return "The card makes no claim that Evenface can see."
        supported = self.count("supported")
        total = len(self.claims)
        return (
            f"Supported: {supported} of {total} claims ({supported / total:.0%}). "
            f"Contradicted: {self.count('contradicted')}. Not checkable: "
            f"{self.count('not checkable')}."
        )

    def results(self) -> pd.DataFrame:
        return pd.DataFrame(map(vars, self.claims), columns=list(CheckedClaim.model_fields))


class PastRun(Model):
    """One detector in one run, on the split that its findings come from."""

    run: Public
    created: datetime
    detector: Public
    videos: int
    people: int
    outcome: Verdict
    findings: int
    rates: list[GroupRate]

    def rate(
        self, name: str, attribute: str | None = None, group: str | None = None
    ) -> float | None:
        wanted = name, attribute, group
        return next(
            (r.figure.value for r in self.rates if (r.rate, r.attribute, r.group) == wanted), None
        )


class FollowUps(Model):
    mitigations: dict[Public, Mitigation] = Field(default_factory=dict)
    claims: dict[Public, ClaimCheck] = Field(default_factory=dict)
    """Both by detector."""
    comparison: RunComparison | None = None
    history: list[PastRun] = Field(default_factory=list)

    def merged_with(self, newer: FollowUps) -> FollowUps:
        """Add the newer results, each in place of any earlier one of its kind and detector."""
        return FollowUps(
            mitigations=self.mitigations | newer.mitigations,
            claims=self.claims | newer.claims,
            comparison=newer.comparison or self.comparison,
            history=newer.history or self.history,
        )
