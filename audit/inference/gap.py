"""A gap between a group and its reference, estimated and not yet judged."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from audit.inputs.data import Role
from audit.inputs.measures import SCORE_TESTS, Harm, Kind, Measure
from audit.inputs.strata import Stratification
from audit.record.comparison import Flag, Whole
from audit.record.notes import Note, NoteCode
from audit.stats.contrasts import Contrast, SelectedContrast

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Side:
    """One of the two groups of a gap, as far as its videos count in the measure."""

    name: str
    value: float | None
    videos: int
    people: int
    events: int | None = None
    """The numerator of a rate."""
    stands_for: float | None = None
    """With sampled labels, the videos that its own stand for."""


@dataclass(frozen=True)
class StratifiedEstimate:
    """A gap, estimated within strata."""

    strata: Stratification
    contrast: Contrast


@dataclass(frozen=True, eq=False, kw_only=True)
class Gap:
    """One measure's gap, with the estimates that a verdict and its sensitivity checks need.

    The gap of a numeric attribute is a trend: `group` is everyone, and there is no `reference`.
    """

    detector: str
    split: str
    role: Role
    attribute: str
    measure: Measure
    group: Side
    reference: Side | None = None
    end: Literal["lowest", "highest"] | None = None
    """Which range of a numeric attribute the group is."""
    attack: str | None = None
    """Set if the gap is on the fakes of one kind only."""
    within: tuple[Whole, ...] = ()
    """For a subgroup, the comparisons of single attributes that it is a part of."""

    estimate: float | None
    contrast: Contrast | None
    """None if the gap cannot be tested. One of the `notes` then says why."""
    p_per_video: float | None = None
    percent_gap: float | None = None
    ratio_at_same_mix: float | None = None
    """Set where the groups' shares of fakes explain an adverse impact."""
    worse_off: str | None
    harm: Harm | None
    notes: tuple[Note, ...]

    band: Bounds | None
    """The policy's limits on the estimate. None if the gap gets no verdict."""
    primary: bool
    provisional: bool
    """Whether videos stand in for people, for want of ids."""
    negligible: bool = False
    """Whether the absolute gap is shown to be smaller than the policy cares about."""
    widest_difference: float | None = None
    """For a ratio, the largest difference of its two rates that their interval allows."""
    adjusted: StratifiedEstimate | None = None
    """What is judged in place of `contrast`, where the policy has `adjust_for`."""

    error_rates: tuple[Gap, ...] = ()
    """For a test of scores, the gaps in errors that must confirm it."""
    error_correlation: float = 0.0
    """For separation, how far the gaps in its two error rates come from the same people."""
    unequal_variances: bool = False
    """For a test of scores, whether the smaller groups' people differ more than the largest's."""

    @property
    def is_trend(self) -> bool:
        return self.reference is None

    @property
    def is_subgroup(self) -> bool:
        return bool(self.within)

    @property
    def tests_scores(self) -> bool:
        return self.measure.name in SCORE_TESTS

    @property
    def names(self) -> tuple[str, str]:
        """The names of the group and of the reference. A trend has neither."""
        assert self.reference is not None
        return self.group.name, self.reference.name

    @property
    def own_band(self) -> Bounds | None:
        """The band, except for a test of scores, whose limits are those of its error rates."""
        return None if self.tests_scores else self.band

    @property
    def judged_contrast(self) -> Contrast | None:
        """The contrast that is held to the band."""
        return self.adjusted.contrast if self.adjusted else self.contrast

    @property
    def before_selection(self) -> tuple[Contrast | None, float]:
        """The judged contrast as if it had not been picked, and how many it was picked from."""
        contrast = self.judged_contrast
        if isinstance(contrast, SelectedContrast):
            return contrast.contrast, contrast.choices
        return contrast, 1.0

    @cached_property
    def p_value(self) -> float | None:
        if self.contrast is None or self.adjusted is None:
            return self.contrast.p_value() if self.contrast else None
        adjusted = self.adjusted.contrast.p_value()
        # The model of scores knows of no strata, so the stratified estimate must agree with it.
        return max(adjusted, self.contrast.p_value()) if self.tests_scores else adjusted

    @cached_property
    def evidence(self) -> tuple[object, ...]:
        """A key that is equal for a gap by face and one by body that come from the same videos."""
        sides = [(side.videos, side.value) for side in (self.group, self.reference) if side]
        subject = self.split, self.attribute, self.group.name, self.attack
        return *subject, self.measure.name, self.estimate, *sides

    def has_note(self, code: NoteCode) -> bool:
        return any(note.code is code for note in self.notes)


FOUR_FIFTHS = (0.8, 1.25)
SIGNIFICANCE = 0.05
NOTABLE_PERCENT = 10.0

ROUNDING = 1e-12
"""48 of 100 against 60 of 100 is exactly 0.8, though not in floating point."""


def is_inside(value: float, band: tuple[float, float]) -> bool:
    return band[0] - ROUNDING <= value <= band[1] + ROUNDING


def conventional_flag(gap: Gap) -> Flag | None:
    """Colour a gap by its estimate alone, by the convention. No policy changes it.

    None where the estimate is undefined, and for measures that the convention does not cover.
    """
    if gap.estimate is None:
        return None
    measure = gap.measure
    if measure.is_ratio:
        if is_inside(gap.estimate, FOUR_FIFTHS):
            return "green"
        return "red" if measure.is_adverse_impact and gap.estimate < 1 else "yellow"
    if measure.kind is not Kind.MEAN or gap.percent_gap is None:
        return None
    if abs(gap.percent_gap) < NOTABLE_PERCENT - 100 * ROUNDING:
        return "green"
    if gap.p_per_video is None:
        return None
    return "yellow" if gap.p_per_video < SIGNIFICANCE else "green"
