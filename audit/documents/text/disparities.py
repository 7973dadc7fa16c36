"""A gap as the harm that it does to a group, in counts and in the reader's terms."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from audit.documents.text import terms
from audit.documents.text.comparison_sentences import (
    ERRORS_LEAN,
    describe_finding,
    describe_parts,
    describe_ratio,
    format_estimate,
    format_gap,
    format_interval,
    name_harm,
)
from audit.documents.text.findings import Findings, MergedComparison
from audit.documents.text.formatting import (
    FrequencyScale,
    count_units,
    format_number,
    format_rough_count,
)
from audit.documents.text.terms import name_members
from audit.inputs.data import UNKNOWN, distinct_roles
from audit.inputs.groups import EVERYONE_ELSE
from audit.inputs.measures import ERROR_RATE_BEHIND, FNR, FPR, MEASURES, Measure
from audit.record.comparison import Comparison
from audit.record.explanations import Drivers
from audit.record.fields import Interval
from audit.record.schema import DetectorRecord, Record
from audit.stats.contrasts import divide

FEW_PEOPLE = 10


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


@dataclass(frozen=True, eq=False)
class Disparity:
    """A finding, or a gap that is only likely or possible, with all that the record says of it."""

    record: Record
    detector: DetectorRecord
    item: MergedComparison
    number: int = 0
    """Findings are numbered from 1 through the whole audit."""

    @property
    def anchor(self) -> str:
        return f"finding-{self.number}"

    @cached_property
    def row(self) -> Comparison:
        return self.item.row.as_judged

    @property
    def title(self) -> str:
        return name_harm(self.row)

    @property
    def full_title(self) -> str:
        """The title, with the detector's name if the audit has several."""
        return self.title + (f" ({self.detector.name})" if len(self.record.detectors) > 1 else "")

    @property
    def few_people_sentence(self) -> str:
        fewest = min((side.people for side in self.sides), default=FEW_PEOPLE)
        if fewest >= FEW_PEOPLE:
            return ""
        return f"One side has only {count_units(fewest, self.record.overview.unit)}."

    @property
    def measure(self) -> Measure:
        """The measure of the figures. For a trend, it is the error rate in each range."""
        own = MEASURES[self.row.measure]
        return ERROR_RATE_BEHIND.get(self.row.harm, own) if self.row.group is None else own

    @cached_property
    def sides(self) -> list[GroupFigures]:
        """Each group's figures, with the worse-off group first and its counterpart last."""
        return self._list_ranges() if self.row.group is None else self._list_groups()

    @property
    def has_picture(self) -> bool:
        """Whether it is drawn. Plain rates would misstate a gap that was judged within strata."""
        return len(self.sides) > 1 and not self.row.judged_among_like and not self.row.tests_scores

    @property
    def frequencies(self) -> FrequencyScale:
        return FrequencyScale.choose(*(side.value for side in self.sides))

    @property
    def drivers(self) -> Drivers | None:
        wanted = self.row.role, self.row.attribute, self.row.group, self.row.measure
        every = self.detector.explanations.drivers
        return next((d for d in every if (d.role, d.attribute, d.group, d.measure) == wanted), None)

    @property
    def counts_sentence(self) -> str:
        """What happens to whom, as in "Of 100 fakes of women, 37 were missed; of men, 15"."""
        if not self.has_picture:
            return describe_finding(
                self.row, self.record.policy.confidence, self.record.overview.unit
            )
        worse, other = self.sides[0], self.sides[-1]
        phrase = self.measure.phrase
        if phrase is None:
            return (
                f"The {self.measure.title} was {format_number(worse.value, 3)} for "
                f"{worse.members}, and {format_number(other.value, 3)} for {other.members}."
            )
        scale = self.frequencies
        condition = phrase.condition if self.row.attack is None else "on that attack"
        start = f"{condition.capitalize()}, of" if condition else "Of"
        return (
            f"{start} {scale.whole} {phrase.videos} {worse.members}, {scale.count(worse.value)} "
            f"{phrase.event}; of {other.members}, {scale.count(other.value)}."
        )

    @property
    def size_sentence(self) -> str:
        """How large the gap is, how certain, and what the policy allows."""
        row = self.row
        if not self.has_picture or row.estimate is None or row.low is None or row.high is None:
            return ""
        if row.band_low is None or row.band_high is None:
            return ""
        if row.group is None:
            return (
                f"The trend's strength (Gini) is {format_estimate(row)} (interval "
                f"{format_interval(row)}), and the limit is {row.band_high:g}."
            )
        if not self.measure.is_ratio:
            size, limit = (format_gap(row.measure, abs(x)) for x in (row.estimate, row.band_high))
            low, high = sorted(math.copysign(1, row.estimate) * x for x in (row.low, row.high))
            limits = f"{format_gap(row.measure, low)} to {format_gap(row.measure, high)}"
            return f"The gap is {size} (interval {limits}), and the limit is {limit}."
        figures = [row.estimate, row.low, row.high, row.band_low, row.band_high]
        if row.worse_off == row.reference:
            figures = [divide(1, figures[place]) for place in (0, 2, 1, 4, 3)]
        return _describe_ratio(*figures)

    @property
    def evidence_sentence(self) -> str:
        """Whether a finding shows a breach of the limit, or only a gap."""
        if self.row.tests_scores:
            return f"{ERRORS_LEAN} It shows no breach of the limit on errors."
        if self.row.beyond_band:
            return "The gap is past the limit."
        return "The gap is established, and a breach of the limit is not shown."

    @property
    def parts_sentence(self) -> str:
        return describe_parts(self.item.parts)

    @property
    def standing(self) -> str:
        """Why the finding is provisional, or that it holds under other matchings of faces."""
        row = self.item.row
        if row.depends_on_matching:
            ways = {"stricter": row.holds_if_stricter, "looser": row.holds_if_looser}
            undone = " or ".join(name for name, holds in ways.items() if not holds)
            return f"It is provisional, since it does not hold under {undone} matching of faces."
        if row.provisional:
            return "It is provisional, since some of its videos name no person."
        if row.holds_if_looser:
            return "It holds under stricter and looser matching of faces."
        return ""

    @property
    def role_sentence(self) -> str:
        """Which person of a swap the gap is about, where the two can differ."""
        roles = distinct_roles(self.record.overview.roles, self.measure.needs)
        if len(roles) < 2 or len({row.evidence for row in self._by_role}) == 1:
            return ""
        both = ", and the gap shows both ways" if self.number and len(self.item.roles) > 1 else ""
        return f"Fakes are counted by {terms.ROLES[self.row.role]}{both}."

    @property
    def volume_sentence(self) -> str:
        """A gap in errors, scaled to the monthly volume that the policy states."""
        volume = self.record.policy.volume
        stated = {FPR: volume.real, FNR: volume.fake}.get(self.measure)
        if not stated or not self.has_picture or self.row.subgroup or self.measure.phrase is None:
            return ""
        worse, other = self.sides[0], self.sides[-1]
        share, source = self._find_population_share(worse)
        # Of all the group's videos, those without an answer too.
        errors = stated * share * worse.value * worse.total / self._count_videos(worse.group)
        excess = errors * (1 - divide(other.value, worse.value))
        kind = self.measure.phrase.videos.removesuffix(" of")
        return (
            f"At {stated:,} {kind} a month, with the groups mixed as in {source}, that is about "
            f"{format_rough_count(errors)} a month, or {format_rough_count(excess)} more than at "
            f"the rate of {other.members}."
        )

    @cached_property
    def _by_role(self) -> list[Comparison]:
        """The gap's row in each role."""
        return [row for row in self.detector.primary if row.question == self.row.question]

    def _find_population_share(self, side: GroupFigures) -> tuple[float, str]:
        stated = self.record.policy.attributes[self.row.attribute].population or {}
        sizes = {group.casefold(): size for group, size in stated.items()}
        total = sum(sizes.values())
        if side.group.casefold() in sizes and total:
            return sizes[side.group.casefold()] / total, "the stated population"
        return self._count_videos(side.group) / self._count_videos(None), "this set"

    def _count_videos(self, group: str | None) -> float:
        """Count a group's videos of the label that the gap is about, or everyone's."""
        overview = self.record.overview
        label = self.measure.needs[0]
        whole = overview.splits[self.row.split].estimate(label)
        if group is None:
            return whole
        counts = {
            count.group: count.estimate(label)
            for attribute in overview.attributes
            for count in attribute.counts
            if (attribute.name, count.split, count.role)
            == (self.row.attribute, self.row.split, self.row.role)
        }
        # A range, or everyone else, has no count of its own. Assume the overall share of answers.
        everyone = self.detector.rate(str(self.measure.rate), self.row.split)
        answered = everyone.total / whole if everyone else 1
        return counts.get(group) or self.sides[0].total / answered

    def _list_groups(self) -> list[GroupFigures]:
        row = next((row for row in self._by_role if row.role == self.row.role), self.row)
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
        members = name_members(self.record, row.attribute_of_people, group)
        if group == EVERYONE_ELSE:
            members = f"people outside the “{row.group}” group"
        return GroupFigures(
            group, members, value, figure, videos, people, events, stands_for or videos
        )


def number_findings(record: Record) -> list[Disparity]:
    """List every finding. Detectors take turns, and each one's gaps in errors come first."""
    by_detector = []
    for detector in record.detectors:
        failed = sorted(Findings.in_record(record, detector).failed, key=_rank_errors_first)
        by_detector.append([(detector, item) for item in failed])
    in_turn = (pair for turn in zip_longest(*by_detector) for pair in turn if pair)
    return [Disparity(record, detector, item, n) for n, (detector, item) in enumerate(in_turn, 1)]


def list_likely_gaps(record: Record) -> list[Disparity]:
    """List the gaps that are likely and not established, the clearest first.

    A gap that repeats the harm of a finding or of a clearer gap is left out.
    """
    gaps = [
        Disparity(record, detector, item)
        for detector in record.detectors
        for item in Findings.in_record(record, detector).likely
    ]
    gaps.sort(key=lambda gap: (not gap.measure.followed, gap.row.p_value or 0))
    firsts = (gap for gap, _ in group_by_harm([*number_findings(record), *gaps]))
    return [gap for gap in firsts if not gap.number]


def list_possible_gaps(record: Record) -> list[Disparity]:
    """List the gaps that would be findings if each video showed another person, one a harm."""
    gaps = [
        Disparity(record, detector, item)
        for detector in record.detectors
        for item in sorted(Findings.in_record(record, detector).possible, key=_rank_errors_first)
    ]
    return [gap for gap, _ in group_by_harm(gaps)]


def group_by_harm(gaps: list[Disparity]) -> Iterator[tuple[Disparity, list[Disparity]]]:
    """Pair the first gap of each harm to a group with the later gaps that repeat it."""
    alike: dict[object, list[Disparity]] = {}
    for gap in gaps:
        row = gap.row
        worse_off = gap.sides[0].group if gap.sides else row.worse_off
        harm = row.harm, row.is_of_scores
        alike.setdefault((row.detector, row.attribute, worse_off, harm), []).append(gap)
    return ((first, others) for first, *others in alike.values())


def _rank_errors_first(item: MergedComparison) -> tuple[int, float]:
    """Put gaps in errors first, by how many videos in 100 they concern, and then trends."""
    row = item.row
    if MEASURES[row.measure].followed:
        return 0, -abs((row.value or 0) - (row.reference_value or 0))
    return 1 if row.group is None else 2, 0


def _describe_ratio(ratio: float, low: float, high: float, least: float, most: float) -> str:
    limit = round(most if ratio > 1 else least, 2)
    return f"That is {describe_ratio(ratio, low, high)}, and the limit is {limit:g}."
