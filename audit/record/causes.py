"""What a record says of why: what a gap goes with, what edits did, and which slices do badly."""

from __future__ import annotations

from typing import Literal

from audit.inputs.data import Label, Role
from audit.inputs.measures import Harm
from audit.model import Model
from audit.record.interval import Interval
from audit.record.marks import Public

Pattern = Literal["shift", "separation", "both", "narrower", "cannot tell"]
"""`narrower`: real videos and fakes score closer together, with no clear loss of AUC."""


class Trial(Model):
    """What editing a measurement says of its part in a gap."""

    conditions: tuple[Public, ...]
    share: Interval
    """Of the gap, that the sides' difference in it would make at the rate that the edits show."""
    result: Literal["supports", "too weak", "opposite", "unclear"]

    @property
    def refutes(self) -> bool:
        return self.result in ("too weak", "opposite")


class Association(Model):
    """One measurement, set against one gap."""

    measurement: Public
    worse_median: float
    better_median: float
    differs: bool
    """The two sides clearly differ in it."""
    is_lower: bool
    """The side that is worse off has less of it."""
    overlaps: bool
    """The sides have enough values in common that like videos of both exist."""
    correlation: float
    """With the outcome, within the sides."""
    gap: Interval
    """Among like videos."""
    remaining: Interval
    """That gap as a share of the plain one."""
    accounts: bool
    """It is established that a part of the gap goes with it."""
    trial: Trial | None = None
    errors_left: float | None = None
    """The share of the gap in errors that stays if its part is taken out of the scores."""


class Cause(Model):
    """What lies behind the findings of one harm to one group."""

    attribute: Public
    role: Role
    group: Public | None
    worse_off: Public
    harm: Harm
    label: Label | None
    """Of the videos that it is about. None for all of them."""
    outcome: Literal["logit", "error", "no answer"]
    gap: Interval
    """In that outcome, with the side that is worse off first."""
    pattern: Pattern | None
    """None without scores on both labels."""
    worse_auc: float | None = None
    better_auc: float | None = None
    associations: list[Association]
    """Those that account for a part come first, and of those the one that fits best."""


class Trend(Model):
    """How a detector's answers on everyone go with one measurement."""

    measurement: Public
    label: Label
    correlation: Interval
    """With the logit of the score, or with the decision."""
    is_clear: bool
    """After allowing for all the trends."""
    low_end: float
    high_end: float
    """The quartiles."""
    errors_at_low: Interval
    errors_at_high: Interval
    """The error rates beyond them."""


class Term(Model):
    """One condition on a video: a group, or a number at most or over a bound."""

    column: Public
    group: Public | None = None
    at_most: float | None = None
    over: float | None = None


class Slice(Model):
    """Videos with more errors, found on half of the people. The figures are the other half's."""

    terms: tuple[Term, ...]
    labels: tuple[Label, ...]
    rate: float
    rate_elsewhere: float
    ratio: Interval
    videos: int
    people: int
    restates_a_finding: bool
    """Most of its errors are ones that a finding is about."""


class Shift(Model):
    """A paired change for everyone or a group, or in its gap to a `reference`."""

    measure: Public
    attribute: Public | None = None
    group: Public | None = None
    reference: Public | None = None
    figure: Interval
    videos: int
    people: int


class Experiment(Model):
    """How scores, and the measurements that an edit aims at, moved under one condition."""

    baseline: Literal["sham", "original"]
    shifts: list[Shift]

    def overall(self, measure: str) -> Shift | None:
        return next((s for s in self.shifts if s.measure == measure and not s.attribute), None)
