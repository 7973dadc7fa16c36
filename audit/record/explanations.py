"""What the explanations add to a record. The modules of `audit.explanations` compute it."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from audit.inputs.data import Role
from audit.model import Model
from audit.record.causes import Cause, Slice, Trend
from audit.record.comparison import Verdict
from audit.record.dataset import Distance
from audit.record.fields import ColumnValue, Interval, PersonId, Public, VideoName
from audit.record.standards import StandardMeasures


class GroupRate(Model):
    """One group's rate, or without an attribute that of the whole split."""

    split: Public
    attribute: Public | None = None
    role: Role = "face"
    group: Public | None = None
    rate: Public
    figure: Interval
    videos: int
    people: int
    stands_for: float | None = None
    """With sampled labels, the videos that its own stand for."""

    @property
    def total(self) -> float:
        return self.videos if self.stands_for is None else self.stands_for


class AttackRate(Model):
    """How often the fakes of one kind are missed."""

    attack: ColumnValue
    missed: Interval
    videos: int
    people: int


BINS = 40


class Histogram(Model):
    counts: list[int]
    """The counts in equal bins from 0 to 1."""
    scores: list[float] | None


class ScoreDistribution(Model):
    attribute: Public
    role: Role
    group: Public
    real: Histogram
    fake: Histogram
    roc: list[tuple[float, float]]
    """False and true positive rates. Empty without both kinds of video."""
    unanswered: dict[Public, int]
    """The videos without an answer, by status."""
    videos: int | None = None
    """All of the group's, where the counts do not add up to it, as with sampled labels."""

    @property
    def total(self) -> int:
        counts = *self.real.counts, *self.fake.counts, *self.unanswered.values()
        return sum(counts) if self.videos is None else self.videos


class ThresholdSweep(Model):
    attribute: Public
    role: Role
    thresholds: list[float]
    rates: dict[Public, dict[Public, list[float | None]]]
    """By group, then by rate: one value for each threshold."""


DropCause = Literal[
    "no clear drop", "different mix", "harder test clips", "overfitting", "cause unknown"
]


class AccuracyDrop(Model):
    """The drop from train to test for one group, or without an attribute for everyone."""

    attribute: Public | None = None
    role: Role = "face"
    group: Public | None = None
    train: float | None
    test: float | None
    drop: Interval


class GapChange(Model):
    """A group's error rate minus the reference's, on each split."""

    attribute: Public
    role: Role
    group: Public
    measure: Public
    train: float | None
    test: float | None
    change: Interval
    widens: bool


class SplitShift(Model):
    overall: AccuracyDrop
    reading: DropCause
    by_group: list[AccuracyDrop]
    gaps: list[GapChange]


FollowedRole = Literal["face", "body", "both", "cannot tell", "too few swaps"]


class FaceOrBody(Model):
    """Miss rates over all splits, against fakes whose face and body are the reference's."""

    attribute: Public
    group: Public
    reference: Public
    reference_rate: float | None
    face_swaps: int
    face_effect: Interval
    """The effect of the group's face on a reference body."""
    body_swaps: int
    body_effect: Interval
    """The effect of a reference face on the group's body."""
    follows: FollowedRole


class Stratum(Model):
    name: ColumnValue
    value: float | None
    reference_value: float | None
    videos: int
    reference_videos: int
    ratio: Interval


class StratifiedGap(Model):
    column: Public
    attribute: Public
    role: Role
    group: Public
    reference: Public
    measure: Public
    crude: float | None
    pooled: Interval
    """Mantel and Haenszel's ratio, over the strata that hold both groups."""
    strata: list[Stratum]


class LabelUncertainty(Model):
    attribute: Public
    role: Role
    group: Public | None
    measure: Public
    verdict: Verdict
    survival: float
    """The share of redraws that gave the same verdict."""
    draws: int


class DrivingPerson(Model):
    person: PersonId
    videos: int
    share: float
    """About how much of the gap would go if this person had been like the other side."""


class DrivingVideo(Model):
    video: VideoName
    score: float | None


class Drivers(Model):
    attribute: Public
    role: Role
    group: Public
    measure: Public
    side: Public
    """The group whose people are listed: the one that is worse off."""
    people: list[DrivingPerson]
    videos: list[DrivingVideo]
    without_top: Interval
    survives: bool | None
    """Without the top person, the estimate is still past the limit and the interval excludes no
    gap. None if too few people would be left."""


class PairGap(Model):
    first: Public
    second: Public
    demographic_parity: float | None
    tpr_gap: float | None
    fpr_gap: float | None


class Inequality(Model):
    benefit: Public
    generalized_entropy: float | None
    theil_t: float | None
    theil_l: float | None
    atkinson: float | None
    coefficient_of_variation: float | None


class PeerMeasures(Model):
    attribute: Public
    role: Role
    benchmark_gaps: dict[Public, float | None]
    pair_gaps: list[PairGap]
    inequality: list[Inequality]
    flagged_against_scored: Distance | None
    """Who is flagged, against who was scored."""


PermutationMethod = Literal["people", "lift"]


class PermutationTest(Model):
    metric: Public
    method: PermutationMethod
    split: Public
    attribute: Public
    role: Role
    group: Public
    reference: Public
    value: float | None
    reference_value: float | None
    difference: float | None
    standard_error: float | None
    p_value: float | None
    n_resamples: int


class Explanations(Model):
    """What lies behind one detector's gaps.

    Those that name no split are of the primary one.
    """

    rates: list[GroupRate]
    spreads: list[ScoreDistribution]
    sweeps: list[ThresholdSweep]
    split_shift: SplitShift | None
    face_or_body: list[FaceOrBody]
    strata: list[StratifiedGap]
    label_doubt: list[LabelUncertainty]
    drivers: list[Drivers]
    peer_measures: list[PeerMeasures]
    permutation_tests: list[PermutationTest]
    attacks: list[AttackRate] = Field(default_factory=list)
    causes: list[Cause] = Field(default_factory=list)
    trends: list[Trend] = Field(default_factory=list)
    slices: list[Slice] | None = None
    """None if there was no search."""
    standards: StandardMeasures | None = None
    """None in a record from before they were computed."""
