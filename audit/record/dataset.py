"""What a record says of the video set, whatever any detector makes of it."""

from __future__ import annotations

from itertools import combinations
from typing import Annotated, Literal

from audit.inputs.agreement import Agreement
from audit.inputs.cells import Reduction
from audit.inputs.data import ALL, Label, MeasurementInfo, Role
from audit.inputs.groups import intersection_name
from audit.model import Model
from audit.record.fields import ColumnValue, Public, Shown


class Distance(Model):
    kl_divergence: float
    js_divergence: float
    total_variation: float
    infinity_norm: float
    skews: dict[Public, float]
    """Positive for a group that is over-represented."""


class Count(Model):
    people: int
    real: int
    fake: int
    unlabelled: int = 0
    """The videos of which it is not known whether they are real."""
    stands_for: dict[Label, float] | None = None
    """With sampled labels, the real videos and the fakes that the labelled ones stand for."""

    @property
    def videos(self) -> int:
        return self.real + self.fake + self.unlabelled

    def estimate(self, label: Label) -> float:
        """Give the videos with this label, among all that the labelled ones stand for."""
        return (self.stands_for or {"real": self.real, "fake": self.fake})[label]


class GroupCount(Count):
    split: Public
    role: Role
    group: Public


class AttributeOverview(Model):
    name: Public
    kind: Literal["category", "number"]
    labelled: Public | None
    """Perceived, self-reported, both, scripted or measured; None if nobody has said."""
    agreement: Agreement | None = None
    reference: Public | None = None
    counts: list[GroupCount]
    """For a number, the groups are `known` and `unknown`."""
    population: Literal["uniform", "given"] | None = None
    distance: Distance | None = None
    """The distance of the set's people from that population."""


class Unmatched(Model):
    attribute: Public
    group: Public
    unmatched: int
    videos: int


class EstimatedPeople(Model):
    """How the videos got their people, where faces were matched."""

    sources: dict[Public, int]
    """Videos, by `id_source`."""
    reasons: dict[Public, int]
    """Videos whose face is unmatched, by the reason."""
    by_group: list[Unmatched]
    people: dict[Public, int]
    """The number of people under stricter and under looser matching."""


class MeasuredValues(Model):
    """One measurement over the whole set."""

    column: Public
    videos: int
    """The number of videos that have a value."""
    quartiles: tuple[float, float, float] | None
    flagged: int


class Overview(Model):
    unit: Literal["person", "source", "video"]
    """What counts as one piece of evidence."""
    unidentified_videos: int
    roles: tuple[Role, ...]
    primary_split: Public
    splits: dict[Public, Count]
    people_in_train_and_test: int
    attributes: list[AttributeOverview]
    kinds: dict[Public, dict[ColumnValue, Count]]
    """By a column that describes the videos, such as `method`, and then by its value."""

    estimated: EstimatedPeople | None = None
    measurements: Annotated[tuple[MeasurementInfo, ...], Shown()] = ()
    measured: tuple[MeasuredValues, ...] = ()
    reduction: Reduction | None = None
    """Set if the set was a large log, of which the run has only the cells."""

    @property
    def is_sampled(self) -> bool:
        """Whether the labelled videos are weighted."""
        return self.splits[ALL].stands_for is not None

    def measurement(self, column: str) -> MeasurementInfo | None:
        return next((each for each in self.measurements if each.column == column), None)

    def count_by_face(self, attribute: AttributeOverview) -> list[GroupCount]:
        """List an attribute's counts in the split that findings come from."""
        return [c for c in attribute.counts if (c.split, c.role) == (self.primary_split, "face")]

    @property
    def intersections(self) -> dict[str, tuple[str, str]]:
        """By the name that an intersection has as an attribute, the two that it crosses."""
        categories = [each.name for each in self.attributes if each.kind == "category"]
        return {intersection_name(*pair): pair for pair in combinations(categories, 2)}
