"""A detector's comparisons sorted by verdict, with the repeats of each question merged."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from audit.documents.text.group_limits import worst_first
from audit.documents.text.reading import name_threshold
from audit.documents.text.terms import name_members, name_worse_off_side
from audit.documents.text.usability import Usability
from audit.inputs.data import ALL, Role
from audit.inputs.measures import ERROR_RATE_BEHIND, MEASURES, NO_ANSWER, SEPARATION
from audit.inputs.policy import Policy
from audit.nouns import VIDEOS, Nouns
from audit.record.comparison import Comparison, Verdict, drop_parts_of_findings
from audit.record.fields import Interval
from audit.record.performance import OverallPerformance
from audit.record.schema import DetectorRecord, Record


@dataclass(frozen=True)
class MergedComparison:
    """The comparisons that ask one question and have one verdict, over all roles and tests."""

    row: Comparison
    """The comparison that documents show."""
    strongest: Comparison
    roles: tuple[Role, ...]
    also_on: tuple[str, ...] = ()
    """The other splits on which a finding fails too."""
    parts: tuple[Comparison, ...] = ()
    """The subgroups in which a finding fails too, the clearest first."""
    members: str = ""
    """On a record's finding, the people who are worse off, as in "women"."""
    errs_less: bool = False
    """On a record's gap in scores, whether those people had the lower error rate all the same."""

    @property
    def is_past_limit(self) -> bool:
        """Whether its whole interval is. A test of scores has no limit."""
        return self.row.beyond_band and not self.row.tests_scores

    @property
    def by(self) -> str:
        return " and ".join(self.roles)


@dataclass(frozen=True)
class Findings:
    """A detector's comparisons by verdict. Each list has the largest gap first."""

    failed: list[MergedComparison] = field(default_factory=list)
    inconclusive: list[MergedComparison] = field(default_factory=list)
    untestable: list[MergedComparison] = field(default_factory=list)
    passed: list[MergedComparison] = field(default_factory=list)
    possible: list[MergedComparison] = field(default_factory=list)
    """The gaps that would be findings, but that their videos do not say who is in them."""
    open_subgroups: int = 0
    """How many comparisons of subgroups are neither a pass nor a fail. A pass must own to them."""
    exploratory: list[MergedComparison] = field(default_factory=list)
    """Gaps in a primary measure that are clear only where no finding is made, as on another split.

    Where no comparison is primary, gaps in any measure count.
    """
    obstacle: str = ""
    """Why there could be no finding, whatever the detector is like."""
    performance: OverallPerformance | None = None
    poorly_labelled: tuple[str, ...] = ()
    """The attributes on which the votes agree poorly."""
    adjusted_for: tuple[str, ...] = ()
    threshold: str = ""
    """In words, as in "a threshold of 0.5"."""
    breached_for: tuple[str, ...] = ()
    """The people for whom a limit on each group is breached."""
    usability: Usability = field(default_factory=Usability)
    nouns: Nouns = VIDEOS

    @classmethod
    def in_record(cls, record: Record, detector: DetectorRecord) -> Findings:
        voted = ((each.name, each.agreement) for each in record.overview.attributes)
        breaches = worst_first(detector.fitness.breaches) if detector.fitness else []
        found = cls.of(detector.comparisons, record.policy)
        return replace(
            found,
            failed=[
                replace(
                    it,
                    members=name_worse_off_side(record, it.row),
                    errs_less=_errs_less(detector, it.row),
                )
                for it in found.failed
            ],
            breached_for=tuple(
                dict.fromkeys(
                    name_members(record, each.attribute, each.group, in_full=True)
                    for each in breaches
                )
            ),
            usability=Usability.of(record, detector),
            nouns=record.nouns,
            performance=detector.fitness,
            poorly_labelled=tuple(name for name, votes in voted if votes and votes.is_poor),
            threshold=name_threshold(record, detector),
        )

    @classmethod
    def of(cls, rows: Sequence[Comparison], policy: Policy) -> Findings:
        if not rows and not policy.attributes:
            return cls(obstacle="No groups were compared")
        no_answers = (row for row in rows if row.measure == NO_ANSWER.name)
        rates = {rate for row in no_answers for rate in (row.value, row.reference_value)}
        if rates - {None} == {1}:
            return cls(obstacle="The detector gave no score")
        primary = [
            row for row in rows if row.is_decisive and not (row.is_moot and row.verdict != "pass")
        ]
        # A question that is answered by face is not also open because the body's row is.
        answered = {(row.detector, row.question) for row in primary if row.verdict == "fail"}
        elsewhere = [
            row
            for row in rows
            if not row.primary and (row.detector, row.question) not in answered
            if row.measure in policy.primary_measures or not primary
        ]
        if rows and not any(row.primary for row in rows):
            obstacle = "The policy checks nothing"
            if any(row.verdict for row in rows):
                obstacle = "No measure that makes findings was asked for"
            return cls(exploratory=merge_repeats(elsewhere, "fail"), obstacle=obstacle)
        others = [
            row
            for row in primary
            if not row.tests_scores and not row.subgroup
            if (row.detector, row.question) not in answered
        ]
        fails = [row for row in rows if row.verdict == "fail"]
        return cls(
            failed=merge_findings(primary, fails),
            inconclusive=merge_repeats(others, "inconclusive"),
            untestable=merge_repeats(others, "untestable"),
            passed=merge_repeats(others, "pass"),
            possible=merge_possible(primary),
            open_subgroups=len({(r.detector, r.question) for r in rows if _is_open_subgroup(r)}),
            exploratory=merge_repeats(elsewhere, "fail"),
            adjusted_for=policy.adjust_for if any(r.judged_among_like for r in primary) else (),
        )

    @property
    def provisional(self) -> bool:
        """Whether clips stand in for people, or the outcome turns on how faces are matched."""
        if self.failed:
            return all(item.row.provisional for item in self.failed)
        turns = self.outcome == "pass" and any(item.row.provisional for item in self.passed)
        return self.lacks_ids or turns

    @property
    def lacks_ids(self) -> bool:
        every = self.failed + self.inconclusive + self.passed + self.possible
        return any(item.row.lacks_ids for item in every)

    @property
    def incomplete(self) -> bool:
        return self.performance is not None and self.performance.incomplete

    @property
    def may_be_chance(self) -> bool:
        return self.performance is not None and self.performance.may_be_chance

    @property
    def misses_requirements(self) -> bool:
        return self.performance is not None and bool(self.performance.missed_requirements)

    @property
    def open_limits(self) -> int:
        """How many limits on groups are neither breached nor shown to be met."""
        return len(self.performance.open_limits) if self.performance else 0

    @property
    def likely(self) -> list[MergedComparison]:
        """The open gaps that are outside the limits, and would be clear if tested by themselves."""
        return [item for item in self.inconclusive if is_likely(item.row)]

    @property
    def is_open(self) -> bool:
        """Whether a question about a gap is left without an answer."""
        return bool(self.inconclusive or self.untestable or self.possible or self.incomplete)

    @property
    def is_unfit(self) -> bool:
        """Whether something other than a gap keeps the detector from being within the limits."""
        is_unusable = self.usability.is_unusable
        return self.incomplete or self.may_be_chance or self.misses_requirements or is_unusable

    @property
    def outcome(self) -> Verdict:
        """The verdict on the whole, which is `pass` only if every primary comparison has passed."""
        if self.failed or self.misses_requirements or self.breached_for:
            return "fail"
        if not self.inconclusive and not self.passed:
            return "untestable"
        return "inconclusive" if self.is_open or self.is_unfit or self.open_limits else "pass"


def _is_open_subgroup(row: Comparison) -> bool:
    is_open = row.verdict in ("inconclusive", "untestable")
    return row.primary and row.subgroup and is_open and row.videos > 0


def is_likely(row: Comparison) -> bool:
    """Whether an open gap is outside the limits and clear by itself. Without ids, none is clear."""
    shown = row.as_judged
    null = 1.0 if MEASURES[shown.measure].is_ratio else 0.0
    if shown.estimate is None or shown.band_low is None or shown.band_high is None:
        return False
    is_clear = Interval(low=shown.low, high=shown.high).excludes(null) and not row.lacks_ids
    is_outside = not shown.band_low <= shown.estimate <= shown.band_high
    return row.verdict == "inconclusive" and row.worse_off is not None and is_clear and is_outside


def order_by_rank(record: Record) -> list[DetectorRecord]:
    """List the detectors, the best first. What is cut to length is cut from the end of these."""
    order = [each.detector for each in record.ranking.standings] if record.ranking else []
    return sorted(record.detectors, key=lambda each: order.index(each.name) if order else 0)


def find_rates_behind(detector: DetectorRecord, row: Comparison) -> tuple[float, float] | None:
    """Give the error rates behind a gap in scores, that of the side that is worse off first.

    Separation establishes neither error, and one rate beside it would read as the harm.
    """
    measure = ERROR_RATE_BEHIND.get(row.harm)
    if not row.is_of_scores or row.measure == SEPARATION.name or measure is None:
        return None
    groups = (
        [row.group, row.reference] if row.worse_off == row.group else [row.reference, row.group]
    )
    sides = (
        detector.rate(str(measure.rate), row.split, row.attribute, g, row.role) for g in groups
    )
    ours, theirs = (side.figure.value if side else None for side in sides)
    return None if ours is None or theirs is None else (ours, theirs)


def _errs_less(detector: DetectorRecord, row: Comparison) -> bool:
    rates = find_rates_behind(detector, row)
    return rates is not None and rates[0] < rates[1]


def find_all(record: Record) -> dict[str, Findings]:
    return {each.name: Findings.in_record(record, each) for each in order_by_rank(record)}


def grade_finding(item: MergedComparison) -> tuple[bool, bool, bool]:
    """Put gaps in decisions before gaps in scores, then those past the limit, then wholes."""
    row = item.row
    return row.is_of_scores, not item.is_past_limit, row.subgroup


def rank_finding(item: MergedComparison) -> tuple[tuple[bool, ...], bool, float]:
    """Order findings as a reader meets them, so that a headline is about the first.

    Within a grade, gaps in errors come first, by how many videos in 100 they concern.
    """
    row = item.row
    is_error_rate = MEASURES[row.measure].followed
    size = abs((row.value or 0) - (row.reference_value or 0)) if is_error_rate else 0
    return grade_finding(item), not is_error_rate, -size


def merge_findings(
    rows: Sequence[Comparison], every_fail: Sequence[Comparison]
) -> list[MergedComparison]:
    """Merge the failing `rows`, and note for each the other splits and subgroups that show it."""
    merged = merge_repeats(drop_parts_of_findings(rows), "fail")
    parts = [item.row for item in merge_repeats([row for row in rows if row.within], "fail")]
    parts.sort(key=lambda row: row.p_value or 0)
    return [
        replace(
            item,
            also_on=_list_other_splits(item.row, every_fail),
            parts=tuple(row for row in parts if row.is_part_of(item.row)),
        )
        for item in merged
    ]


def merge_possible(rows: Sequence[Comparison]) -> list[MergedComparison]:
    """Merge the rows that would fail if each video showed another person."""
    possible = [row for row in rows if row.if_independent == "fail"]
    return _merge(drop_parts_of_findings(possible), by_side=True)


def merge_repeats(rows: Sequence[Comparison], verdict: Verdict) -> list[MergedComparison]:
    """Merge the repeats of a question across roles, splits and tests."""
    return _merge((row for row in rows if row.verdict == verdict), by_side=verdict == "fail")


def _merge(rows: Iterable[Comparison], *, by_side: bool) -> list[MergedComparison]:
    repeats: dict[tuple[object, ...], list[Comparison]] = {}
    for row in rows:
        repeats.setdefault((row.detector, row.topic, by_side and row.worse_off), []).append(row)
    merged = []
    for same in repeats.values():
        best = min(same, key=_rank_by_what_it_shows)
        strongest = min(same, key=lambda row: row.p_adjusted or 1.0)
        alike = (row for row in same if (row.split, row.measure) == (best.split, best.measure))
        merged.append(
            MergedComparison(best, strongest, tuple(dict.fromkeys(r.role for r in alike)))
        )
    return sorted(merged, key=lambda item: -_scale_gap(item.row.as_judged))


def _rank_by_what_it_shows(row: Comparison) -> tuple[bool, bool, bool, float]:
    """Errors say more than scores do, and the scores of one label more than separation."""
    return row.tests_scores, row.measure == SEPARATION.name, row.p_value is None, row.p_value or 0


def _list_other_splits(found: Comparison, fails: Sequence[Comparison]) -> tuple[str, ...]:
    same = found.question, found.worse_off
    splits = (row.split for row in fails if (row.question, row.worse_off) == same)
    return tuple(dict.fromkeys(split for split in splits if split not in (found.split, ALL)))


def _scale_gap(row: Comparison) -> float:
    """Put the gap on a common scale, on which each measure's default limit is 1."""
    if row.estimate is None or row.tests_scores:
        return 0.0
    if MEASURES[row.measure].is_ratio:
        return abs(math.log(row.estimate)) / math.log(1.25) if row.estimate else math.inf
    if row.percent_gap is not None:
        return abs(row.percent_gap) / 10
    return abs(row.estimate) / (0.2 if row.group is None else 0.05)
