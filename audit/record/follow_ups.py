"""What later commands add to a run's record: changes, remedies, vendors' claims and history."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from enum import StrEnum
from typing import Literal

import pandas as pd
from pydantic import Field

from audit.inputs.data import Role
from audit.model import Model
from audit.record.comparison import Comparison, Verdict
from audit.record.explanations import GroupRate
from audit.record.fields import FileName, Interval, Public
from audit.text import plural

ChangeVerdict = Literal["worse", "better", "no clear change", "untestable"]


class Change(Model):
    """A change in everyone's rate or a group's, or with a `reference` in the gap to that group."""

    detector: Public
    measure: Public
    attribute: Public | None = None
    role: Role = "face"
    group: Public | None = None
    reference: Public | None = None
    before: float | None = None
    after: float | None = None
    change: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    verdict: ChangeVerdict = "untestable"


class FindingChange(Model):
    status: Literal["new", "remains", "grown", "resolved", "no longer shown"]
    """Only a pass resolves a finding. One that is now inconclusive is no longer shown."""
    row: Comparison
    """The failing row, from the later run if it fails there."""


class CompositionChange(Model):
    attribute: Public
    group: Public
    people_before: int
    people_after: int
    share_before: float
    share_after: float
    """Both shares are of the videos, by face."""


class RunComparison(Model):
    """What changed between an earlier run and a later one."""

    against: Public
    """The earlier run's audit ID."""
    paired: bool
    """Whether the runs are compared video by video, and not as two batches."""
    people_in_both: int | None
    """None if either run is of a large log."""
    notes: list[Public]
    uncompared: list[Public]
    """Detectors of the later run whose errors could not be set against any earlier ones."""
    changes: list[Change]
    findings: list[FindingChange]
    """What became of each finding."""
    makeup: list[CompositionChange]

    @property
    def worsened(self) -> list[Change]:
        """The changes that are significantly for the worse."""
        return [change for change in self.changes if change.verdict == "worse"]

    def results(self) -> pd.DataFrame:
        """Return the changes in rates and gaps, as a table."""
        return pd.DataFrame(map(vars, self.changes), columns=list(Change.model_fields))


AS_AUDITED = "as audited"


class Effect(StrEnum):
    """What a remedy does to the gap that it is aimed at."""

    HELPS = "helps"
    MAY_HELP = "may help"
    LEVELS_DOWN = "makes the better group worse"
    SHIFTS = "helps one group, and makes the other worse"
    MOVES = "opens another gap"
    COSTS = "adds errors"
    WIDENS = "widens a gap"
    LITTLE = "leaves the gap"


class RemedyTarget(Model):
    """The finding that remedies are judged by."""

    rate: Public
    worse_off: Public
    other: Public
    shows: bool
    """Whether the people who were held out have the gap too."""


class Remedy(Model):
    name: Public
    needs_group: bool = False
    thresholds: dict[Public, float] = Field(default_factory=dict)
    """By group, or under `all`. A group that is not listed keeps the audit's threshold."""
    mappings: dict[Public, list[tuple[float, float]]] = Field(default_factory=dict)
    """By group: the points of a line from the detector's score to the new one. Both these and the
    thresholds are on the detector's own scale."""
    checkpoint: FileName | None = None
    fpr: Interval = Interval()
    fnr: Interval = Interval()
    accuracy: Interval = Interval()
    fpr_gap: float | None = None
    fnr_gap: float | None = None
    """From the lowest group's rate to the highest's, among groups with enough people."""
    changes: list[Change] = Field(default_factory=list)
    effect: Effect | None = None
    """None without an aim, and for the detector as audited."""

    def change(self, rate: str, group: str) -> Change | None:
        """Find the change in one group's own rate."""
        wanted = rate, group, None
        return next((c for c in self.changes if (c.measure, c.group, c.reference) == wanted), None)

    @property
    def error_gap(self) -> float | None:
        return max((gap for gap in (self.fpr_gap, self.fnr_gap) if gap is not None), default=None)


class Mitigation(Model):
    """The remedies that were tried for one detector and attribute, on held-out people."""

    detector: Public
    attribute: Public
    fitted_people: int
    judged_people: int
    judged_videos: int
    left_out_videos: int
    """Swaps between a person who was fitted on and one who was judged."""
    remedies: list[Remedy]
    """The detector as it was audited, and then each remedy with its errors and its effect."""
    has_finding: bool | None = None
    """Whether a gap in errors is established for the attribute. None in a record of 0.1.0."""
    aim: RemedyTarget | None = None
    recommended: Public | None = None
    """The name of a remedy that is shown to help, if there is one."""

    def results(self) -> pd.DataFrame:
        """Return a row for each remedy, on the people who were held out."""
        return pd.DataFrame(
            {
                "remedy": remedy.name,
                **{name: getattr(remedy, name).value for name in ("accuracy", "fpr", "fnr")},
                **remedy.model_dump(include={"fpr_gap", "fnr_gap", "needs_group", "checkpoint"}),
                "effect": remedy.effect and remedy.effect.value,
                "recommended": remedy.name == self.recommended,
            }
            for remedy in self.remedies
        )


Support = Literal["supported", "contradicted", "not checkable"]
ReadBy = Literal["rules", "model"]


class CheckedClaim(Model):
    text: Public
    verdict: Support
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: Public
    understood: bool | None = None
    """Whether its meaning was read. None in records that do not tell."""
    read_by: ReadBy = "rules"
    if_confirmed: Support | None = None
    """The verdict that its likely reading would get, where that reading is unconfirmed."""

    @property
    def is_unconfirmed(self) -> bool:
        # Earlier records tell only who read it.
        return self.if_confirmed is not None or self.read_by == "model"

    @property
    def standing(self) -> str:
        """The verdict, with why it is not checkable."""
        if self.is_unconfirmed:
            return f"{self.verdict} (unconfirmed)"
        if self.verdict != "not checkable" or self.understood is None:
            return self.verdict
        return f"{self.verdict} ({'not settled' if self.understood else 'not understood'})"


class ClaimCheck(Model):
    """A model card's claims, each with its verdict. It is true only if it has `passed`."""

    detector: Public
    claims: list[CheckedClaim]
    """The claims. Each has its `text`, its `verdict` and the `reason` for that verdict."""

    def __bool__(self) -> bool:
        return self.passed

    def count(self, verdict: Support) -> int:
        """Count the claims that have a verdict, such as `contradicted`."""
        return sum(claim.verdict == verdict for claim in self.claims)

    @property
    def passed(self) -> bool:
        """Whether some claim was checked, and none is contradicted or `disputed`."""
        return not (self.count("contradicted") or self.disputed or self.checked_nothing)

    @property
    def disputed(self) -> int:
        """How many sentences the audit disagrees with, whose reading nobody has confirmed."""
        return sum(claim.if_confirmed == "contradicted" for claim in self.claims)

    @property
    def checked_nothing(self) -> bool:
        """Whether no claim could be checked."""
        return self.count("not checkable") == len(self.claims)

    @property
    def summary(self) -> str:
        """The verdicts, counted in words."""
        if not self.claims:
            return "Nothing was checked. The card makes no claim that Evenface can see."
        supported = self.count("supported")
        total = len(self.claims)
        left = [claim for claim in self.claims if claim.verdict == "not checkable"]
        said = (
            f"Supported: {supported} of {total} claims ({supported / total:.0%}). "
            f"Contradicted: {self.count('contradicted')}. Not checkable: {len(left)}"
        )
        if left and all(claim.understood is not None for claim in left):
            reasons = Counter(claim.standing.partition("(")[2].rstrip(")") for claim in left)
            said += f" ({', '.join(f'{count} {why}' for why, count in sorted(reasons.items()))})"
        if self.disputed:
            readings = plural(self.disputed, "unconfirmed reading")
            said += f". The audit disagrees with {readings}, which may not be what the card means"
        if self.checked_nothing:
            return f"Nothing was checked, so this says nothing for or against the card. {said}."
        return f"{said}."

    def results(self) -> pd.DataFrame:
        """Return a row for each claim, with its verdict."""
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
    """The mitigations and the claims are both by detector."""
    comparison: RunComparison | None = None
    history: list[PastRun] = Field(default_factory=list)

    def merge_newer(self, newer: FollowUps) -> FollowUps:
        """Add the newer results, each in place of any earlier one of its kind and detector."""
        return FollowUps(
            mitigations=self.mitigations | newer.mitigations,
            claims=self.claims | newer.claims,
            comparison=newer.comparison or self.comparison,
            history=newer.history or self.history,
        )
