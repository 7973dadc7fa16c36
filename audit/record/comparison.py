"""One row of `results.csv`: a group against its reference, on one measure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Literal

import pandas as pd

from audit.inputs.data import Role
from audit.inputs.groups import AND, intersection_name
from audit.inputs.measures import ERROR_RATE_BEHIND, MEASURES, NO_ANSWER, SCORE_TESTS, Harm, Measure
from audit.model import Model, replaced
from audit.nouns import NOUNS, Nouns
from audit.record.fields import ColumnValue, Interval, Public, RecordOnly, Shown
from audit.record.notes import SEPARATOR, Note

Flag = Literal["red", "yellow", "green"]
Verdict = Literal["fail", "pass", "inconclusive", "untestable"]


class Reason(StrEnum):
    """Why a comparison is neither a pass nor a fail."""

    FEW_PEOPLE = "too few people"
    CORRECTION = "the correction"
    MISSING_LABELS = "missing labels"
    FAILED_CALLS = "failed calls"
    MIX = "the mix of videos"
    UNEVEN_WEIGHT = "uneven weight"
    PLACES = "the places of filming"
    BANDS = "the bands"
    UNDEFINED = "nothing to compare"
    NO_IDS = "no person ids"
    OTHER_SPLIT = "a gap on another split"
    SUBGROUP = "a gap in a subgroup"
    MISSING_ANSWERS = "missing answers"
    RARE_ERRORS = "rare errors"
    FEW_LABELS = "too few labelled videos"
    CHANGED = "a gap for part of the time"


Whole = tuple[Public, Public, Public]
"""The attribute, the group and the reference of a comparison that a subgroup's is a part of."""


class StricterGap(Model):
    """A clear gap in the false positive rate, at a threshold that is stricter than the audit's."""

    fpr: float
    """The share of all real videos that this threshold flags."""
    reference: Public
    estimate: float
    low: float
    high: float


class ErrorRate(Model):
    """The gap in an error rate that confirms a shift in scores."""

    measure: Public
    value: float | None
    reference_value: float | None
    estimate: float | None
    low: float | None
    high: float | None
    band_low: float
    band_high: float


class CarryingAttack(Model):
    """The one attack from which most of a gap in misses comes.

    Its figures set the side that is worse off against the other, whichever is the reference.
    """

    attack: ColumnValue
    share_of_gap: float
    """Of the difference between the two miss rates. Over 1, the rest leans the other way."""
    share_of_misses: float
    share_of_fakes: float
    """Both of the side that is worse off."""
    misses: int | None
    all_misses: int | None
    """That side's, on this attack and on all. None with sampled labels."""
    rate: float
    other_rate: float
    """The two sides' miss rates on this attack."""
    rate_without: float
    other_rate_without: float
    ratio_without: Interval
    """Their miss rates on all other attacks, and the ratio. It has no value if both are 0."""
    remainder: Literal["gap", "within limit", "open"]
    """Whether the other attacks show a gap past the limit, show that there is none, or neither."""


class Comparison(Model):
    """A group against its reference, on one measure.

    Its fields are the columns of `results.csv`.
    """

    detector: Public
    split: Public
    role: Role
    attribute: Public
    group: Public | None = None
    reference: Public | None = None
    measure: Public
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
    notes: Annotated[tuple[Note, ...], Shown()] = ()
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
    worse_off: Public | None = None
    harm: Harm | None = None
    more_people: float | None = None
    more_reference_people: float | None = None
    adjusted_estimate: float | None = None
    adjusted_low: float | None = None
    adjusted_high: float | None = None
    explained_by: tuple[Public, ...] = ()
    adjusted_for: tuple[Public, ...] = ()
    reason: Reason | None = None
    holds_if_stricter: bool | None = None
    holds_if_looser: bool | None = None
    """With estimated people, whether a primary verdict is the same under that matching."""
    subgroup: bool = False
    """Whether it is of an intersection or of one attack. Such a row need not pass."""
    attack: ColumnValue | None = None
    if_independent: Verdict | None = None
    detectable_ratio: float | None = None
    """On an open error rate, the smallest true ratio that would be found four times in five."""
    widest_difference: Annotated[float | None, RecordOnly()] = None
    """On a ratio that is open for its rare errors, the most by which the two rates may differ."""
    within: Annotated[tuple[Whole, ...], RecordOnly()] = ()
    """Set on a subgroup's gap that fails, or would with ids."""
    at_stricter_threshold: Annotated[StricterGap | None, RecordOnly()] = None
    end: Annotated[Literal["lowest", "highest"] | None, RecordOnly()] = None
    """Which band of a number the group is. Its name changes from set to set."""
    judged_among_like: Annotated[bool, RecordOnly()] = False
    """Whether the verdict is on the stratified estimate, as the policy's `adjust_for` asks."""
    inseparable_from: Annotated[tuple[Public, ...], RecordOnly()] = ()
    """On a fail, the columns in which the groups hardly overlap."""
    error_rate: Annotated[ErrorRate | None, RecordOnly()] = None
    """Set on a test of scores that fails."""
    carried_by: Annotated[CarryingAttack | None, RecordOnly()] = None
    """Set on a finding on misses, if one attack carries it."""
    ratio_at_same_mix: Annotated[float | None, RecordOnly()] = None
    """Set where the groups' shares of fakes explain an adverse impact."""
    stands_for: Annotated[float | None, RecordOnly()] = None
    reference_stands_for: Annotated[float | None, RecordOnly()] = None
    """With sampled labels, the videos that each side's own stand for."""

    def model_post_init(self, context: object) -> None:
        # Each row's own set of the fields that were given would take more memory than its values,
        # and intersections make rows by the hundred thousand.
        object.__setattr__(self, "__pydantic_fields_set__", _ALL_FIELDS)

    @property
    def note(self) -> str:
        """The notes in words."""
        return self.word_notes(NOUNS["video"])

    def word_notes(self, nouns: Nouns) -> str:
        return SEPARATOR.join(note.word(nouns) for note in self.notes)

    def join_lists(self, nouns: Nouns = NOUNS["video"]) -> dict[str, str | None]:
        """Give the columns of `results.csv` that hold a list as text."""
        return {
            "note": self.word_notes(nouns),
            "explained_by": SEPARATOR.join(self.explained_by) or None,
            "adjusted_for": SEPARATOR.join(self.adjusted_for) or None,
        }

    def name_sides_by_attack(self) -> dict[str, str]:
        """Name the sides of a row on one attack as an intersection's are, for `results.csv`.

        A program that picks rows by `group` then never takes one attack's for the whole group's.
        """
        if self.attack is None:
            return {}
        sides = {name: getattr(self, name) for name in ("group", "reference", "worse_off")}
        return {key: intersection_name(side, self.attack) for key, side in sides.items() if side}

    @property
    def depends_on_matching(self) -> bool:
        is_decided = self.verdict in ("fail", "pass")
        return is_decided and False in (self.holds_if_stricter, self.holds_if_looser)

    @property
    def lacks_ids(self) -> bool:
        """Whether it is provisional because clips stand in for people."""
        return self.provisional and not self.depends_on_matching

    @property
    def tests_scores(self) -> bool:
        """Whether it is a second test of what the row of an error rate asks."""
        return self.measure in SCORE_TESTS

    @property
    def is_of_scores(self) -> bool:
        """Whether it compares the groups' scores, and not what the detector decided."""
        return bool(MEASURES[self.measure].score_gap)

    @property
    def attribute_of_people(self) -> str:
        """The attribute, without the column of attacks that `attribute` has on a row of one."""
        return self.attribute if self.attack is None else self.attribute.rpartition(AND)[0]

    @property
    def would_fail(self) -> bool:
        """Whether it fails, or would if its videos said who is in them."""
        return "fail" in (self.verdict, self.if_independent)

    @property
    def is_decisive(self) -> bool:
        """Whether the detector's outcome rests on it. A subgroup's counts only against it."""
        return self.primary and (not self.subgroup or self.would_fail)

    @property
    def as_judged(self) -> Comparison:
        """The row with the estimate that got the verdict. Under `adjust_for` it is stratified."""
        if not self.judged_among_like or self.tests_scores:
            return self
        low, high = self.adjusted_low, self.adjusted_high
        return replaced(self, estimate=self.adjusted_estimate, low=low, high=high)

    @property
    def errors_in_question(self) -> Measure | None:
        """The error rate that a remedy should lower. For scores, it is the one that leans most."""
        if self.error_rate:
            return MEASURES[self.error_rate.measure]
        return ERROR_RATE_BEHIND.get(self.harm)

    def is_part_of(self, whole: Comparison) -> bool:
        """Whether a subgroup's finding only shows again what a whole group's does."""
        same_side = (self.worse_off == self.group) == (whole.worse_off == whole.group)
        return (
            (whole.attribute, whole.group, whole.reference) in self.within
            and (whole.detector, whole.measure) == (self.detector, self.measure)
            and whole.verdict == self.verdict
            and same_side
            and (bool(self.explained_by) or not whole.explained_by)
        )

    @property
    def topic(self) -> tuple[str | None, ...]:
        """What keys a finding. One in scores has the key of the error rate that confirms it."""
        return (
            self.attribute,
            self.end or self.group,
            self.attack,
            (self.error_rate or self).measure,
        )

    @property
    def finding(self) -> tuple[object, str | None]:
        """What identifies a finding from run to run: its topic, and the side that is worse off."""
        if self.end is None:
            return self.topic, self.worse_off
        return self.topic, self.end if self.worse_off == self.group else "middle"

    @property
    def is_moot(self) -> bool:
        """Whether both groups always got an answer, so there is no gap in no-answers to test."""
        return self.measure == NO_ANSWER.name and self.value == 0 and self.reference_value == 0

    @property
    def question(self) -> tuple[str | None, ...]:
        """What is asked, whichever the split and the role."""
        return self.attribute, self.group, self.attack, self.measure

    @property
    def evidence(self) -> tuple[object, ...]:
        """A key that is equal for a face row and a body row from the same videos."""
        sizes = self.videos, self.reference_videos
        return self.split, *self.question, *sizes, self.value, self.reference_value, self.estimate


def drop_parts_of_findings(rows: Sequence[Comparison]) -> list[Comparison]:
    """Leave out each subgroup's finding that only shows a whole group's again."""
    wholes = [row for row in rows if row.primary and row.would_fail and not row.subgroup]
    return [row for row in rows if not (row.within and any(map(row.is_part_of, wholes)))]


_ALL_FIELDS = set(Comparison.model_fields)

COLUMNS = {
    "note" if name == "notes" else name: field
    for name, field in Comparison.model_fields.items()
    if RecordOnly() not in field.metadata
}
"""Those of `results.csv`."""

_DTYPES: dict[object, str] = {
    float | None: "float64",
    int | None: "Int64",
    int: "int64",
    bool: "bool",
    bool | None: "boolean",
}


def as_table(comparisons: Iterable[Comparison], nouns: Nouns = NOUNS["video"]) -> pd.DataFrame:
    """Lay rows out as `results.csv`. The columns and their types are the same whatever the rows."""
    rows = [vars(row) | row.join_lists(nouns) | row.name_sides_by_attack() for row in comparisons]
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    return table.astype(
        {name: _DTYPES.get(field.annotation, "str") for name, field in COLUMNS.items()}
    )
