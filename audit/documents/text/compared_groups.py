"""The figures of the groups that a gap compares, gathered from the record."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from audit.documents.text import terms
from audit.inputs.data import UNKNOWN
from audit.inputs.measures import Measure
from audit.record.comparison import Comparison
from audit.record.fields import Interval
from audit.record.schema import DetectorRecord, Record


@dataclass(frozen=True)
class GroupFigures:
    group: str
    members: str
    value: float
    figure: Interval
    videos: int
    people: int
    events: int | None
    total: float
    """The videos that its own stand for."""

    @property
    def is_counted(self) -> bool:
        """Whether its rate is its events over its videos, as a weighted one is not."""
        if self.events is None or not self.videos:
            return False
        return self.total == self.videos and math.isclose(self.events / self.videos, self.value)


@dataclass(frozen=True, eq=False)
class ComparedGroups:
    record: Record
    detector: DetectorRecord
    row: Comparison
    measure: Measure

    @cached_property
    def sides(self) -> list[GroupFigures]:
        return self._list_ranges() if self.row.group is None else self._list_groups()

    def _list_groups(self) -> list[GroupFigures]:
        row = self.row
        if row.value is None or row.reference_value is None:
            return []
        sides = [
            self._build_figures(
                str(row.group), row.value, row.videos, row.people, row.events, row.stands_for
            ),
            self._build_figures(
                str(row.reference),
                row.reference_value,
                row.reference_videos or 0,
                row.reference_people or 0,
                row.reference_events,
                row.reference_stands_for,
            ),
        ]
        return sides[::-1] if self.row.worse_off == row.reference else sides

    def _list_ranges(self) -> list[GroupFigures]:
        wanted = self.measure.rate, self.row.split, self.row.attribute, self.row.role
        sides = [
            self._build_figures(
                rate.group,
                value,
                rate.videos,
                rate.people,
                None if rate.stands_for else round(value * rate.videos),
                rate.stands_for,
            )
            for rate in self.detector.explanations.rates
            if (rate.rate, rate.split, rate.attribute, rate.role) == wanted
            if rate.group and rate.group != UNKNOWN and (value := rate.figure.value) is not None
        ]
        return sides[::-1] if sides and sides[0].value < sides[-1].value else sides

    def _build_figures(
        self,
        group: str,
        value: float,
        videos: int,
        people: int,
        events: int | None,
        stands_for: float | None,
    ) -> GroupFigures:
        row = self.row
        rate = self.detector.rate(str(self.measure.rate), row.split, row.attribute, group, row.role)
        figure = rate.figure if rate else Interval(value=value)
        members = terms.name_side(self.record, row, group)
        return GroupFigures(
            group, members, value, figure, videos, people, events, stands_for or videos
        )
