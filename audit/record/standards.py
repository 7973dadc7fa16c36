"""What a record says in the terms of the standards, at the audited threshold."""

from __future__ import annotations

from audit.inputs.data import Label, Role
from audit.model import Model
from audit.record.fields import Interval, Public
from audit.record.group_limits import GroupLimit, Standing, combine_standings

MOST_TIMES_EVERYONE = 1.25
"""In NIST SP 800-63A-4, no group may do more than 25% worse than the whole population."""


class Differential(Model):
    """How far one error rate differs between the groups of one attribute."""

    attribute: Public
    role: Role
    rate: Public
    groups: list[GroupLimit]
    """Each group's rate over everyone's, against the 25% rule."""
    left_out: list[Public]
    """The groups with too few people, which count in none of the figures below."""
    worst_group: Public | None
    worst_over_everyone: Interval
    gini_of_rates: Interval
    """From 0 to 1. It is not the measure `gini`, which is of a trend over a number."""
    max_over_geometric_mean: Interval

    @property
    def standing(self) -> Standing:
        """Of the attribute under the 25% rule."""
        return combine_standings(self.groups)


class NonResponse(Model):
    """The share of the real videos, or of the fakes, that got no answer."""

    label: Label
    figure: Interval
    videos: int
    people: int


class StandardMeasures(Model):
    differentials: list[Differential]
    non_response: list[NonResponse]

    @property
    def against_everyone(self) -> list[GroupLimit]:
        """Every group against the 25% rule."""
        return [group for each in self.differentials for group in each.groups]
