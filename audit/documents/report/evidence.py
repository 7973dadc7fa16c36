"""One detector's rates and verdicts, as the report's tables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from audit.documents.blocks import Forest, ForestLine
from audit.documents.context import DocumentContext
from audit.documents.text import terms
from audit.documents.text.comparison_sentences import format_estimate, format_interval, name_attack
from audit.documents.text.disparities import Disparity
from audit.documents.text.findings import is_likely
from audit.documents.text.formatting import (
    UNDEFINED,
    capitalize_first,
    count_units,
    format_apart,
    format_p_value,
    format_percent,
    format_value,
    humanize,
)
from audit.documents.text.open_comparisons import SHORT_REASONS
from audit.documents.text.tables import Cell, TextTable, make_interval_cell
from audit.inputs.data import UNKNOWN, Role, distinct_roles
from audit.inputs.groups import intersection_name
from audit.inputs.measures import BY_RATE, FNR, FPR, MEASURES, NO_ANSWER
from audit.record.comparison import Comparison
from audit.record.explanations import GroupRate
from audit.record.schema import DetectorRecord, Record
from audit.text import plural


def _format_auc(value: float | None) -> str:
    return UNDEFINED if value is None else format_apart(value, [1.0])


def _make_rate_cell(found: GroupRate | None) -> str:
    if found is None:
        return UNDEFINED
    return make_interval_cell(
        found.figure, format_percent if BY_RATE[found.rate].is_ratio else _format_auc
    )


@dataclass(frozen=True, eq=False)
class AuditCells:
    """Makes the cells that name a finding, which is numbered through the whole audit."""

    context: DocumentContext

    def find_finding(self, row: Comparison) -> Disparity | None:
        """Find the finding that a row is part of. Only a row that fails is part of one."""
        if not row.primary or row.verdict != "fail":
            return None
        found = self._findings.get((row.detector, row.topic, row.worse_off))
        return found or next((g for g in self.context.numbered if row.is_part_of(g.row)), None)

    def make_verdict_cell(self, row: Comparison) -> Cell:
        """Give a row's verdict in the reader's words, and the reason where it could surprise."""
        if found := self.find_finding(row):
            return Cell(f"finding {found.number}", tone="fail", link=found.anchor)
        if row.verdict == "fail":
            return Cell("a lead", "not fixed in advance")
        why = self.context.record.nouns.adapt(SHORT_REASONS.get(row.reason, ""))
        if row.if_independent == "fail":
            return Cell("possible bias", why, tone="inconclusive")
        why = why if row.verdict == "inconclusive" else ""
        text = "likely" if is_likely(row) and row.primary else terms.VERDICTS[row.verdict]
        return Cell(text, why, tone=row.verdict or "")

    @cached_property
    def _findings(self) -> dict[object, Disparity]:
        return {
            (g.detector.name, g.item.row.topic, g.row.worse_off): g for g in self.context.numbered
        }


REACH = 32
"""A forest plot shows ratios from 1 / REACH to REACH."""
_TICKS = {1 / 16: "1/16", 1 / 4: "1/4", 1: "equal", 4: "4\u00d7", 16: "16\u00d7"}


def _locate(ratio: float | None) -> float:
    """Say how far across a forest plot a ratio lies, in percent."""
    return round(
        50 + 50 * math.log(min(max(1 if ratio is None else ratio, 1 / REACH), REACH), REACH), 2
    )


@dataclass(frozen=True, eq=False)
class Evidence:
    detector: DetectorRecord
    cells: AuditCells

    @property
    def record(self) -> Record:
        return self.cells.context.record

    def tabulate_overall(self) -> TextTable:
        rates = [rate for rate in self.detector.explanations.rates if rate.attribute is None]
        return self._tabulate_rates("Videos", rates, "split")

    def tabulate_groups(self, attribute: str) -> TextTable:
        """Give each group's rates by face, and its misses by body too."""
        wanted = attribute, self.record.overview.primary_split
        rates = [
            rate
            for rate in self.detector.explanations.rates
            if (rate.attribute, rate.split) == wanted
            if rate.role == "face" or rate.rate == FNR.rate
        ]
        return self._tabulate_rates("Group", rates, "group")

    def make_forest(self, attribute: str) -> Forest:
        """Plot an attribute's tested ratios under their measures. Equal roles share a line."""
        same: dict[object, list[Comparison]] = {}
        for row in self.detector.primary:
            is_tested = row.low is not None and not row.is_moot
            if row.attribute == attribute and MEASURES[row.measure].is_ratio and is_tested:
                same.setdefault(row.evidence, []).append(row)
        order = sorted(MEASURES, key=lambda name: not MEASURES[name].followed)
        panels: dict[str, list[ForestLine]] = {}
        for rows in sorted(same.values(), key=lambda r: (order.index(r[0].measure), r[0].group)):
            row = rows[0].as_judged
            role = terms.name_role(self.record, row.role if len(rows) == 1 else None)
            line = ForestLine(
                name=f"{row.group}{role}",
                figure=f"{format_estimate(row)} ({format_interval(row)})",
                verdict=self.cells.make_verdict_cell(rows[0]),
                band=(_locate(row.band_low), _locate(row.band_high)),
                interval=(_locate(row.low), _locate(row.high)),
                estimate=_locate(row.estimate),
            )
            panels.setdefault(capitalize_first(terms.name_measure(row.measure)), []).append(line)
        ticks = [(_locate(ratio), text) for ratio, text in _TICKS.items()]
        return Forest(ticks, list(panels.items()))

    def tabulate_other_gaps(self, attribute: str) -> TextTable:
        """Lay out the tested primary comparisons that are no ratios, and findings in scores."""
        return self.tabulate_comparisons(
            row
            for row in self.detector.primary
            if row.attribute == attribute and row.low is not None
            if not MEASURES[row.measure].is_ratio
            if not row.tests_scores or row.verdict == "fail"
        )

    def describe_untested(self, attribute: str) -> str:
        found = self.cells.context.findings[self.detector.name]
        rows = [item.row for item in found.untestable if item.row.attribute == attribute]
        notes = (row.word_notes(self.record.nouns) for row in rows)
        why = [capitalize_first(note) for note in dict.fromkeys(notes)]
        if not rows:
            return ""
        return f"Not tested: {plural(len(rows), 'comparison')}. {'. '.join(why[:4])}."

    def tabulate_comparisons(
        self, rows: Iterable[Comparison], *, with_tests: bool = False
    ) -> TextTable:
        def line(row: Comparison) -> list[str]:
            sides = [format_value(row.measure, v) for v in (row.value, row.reference_value)]
            gap = row.as_judged
            tests = [format_p_value(p) for p in (row.p_adjusted, row.p_per_video)]
            return [
                terms.name_subject(self.record, row.attribute_of_people, row.group, row.role)
                + name_attack(row),
                self.record.nouns.adapt(terms.name_measure(row.measure))
                + (" (Gini)" if row.group is None else ""),
                " against ".join(sides) if row.group else "",
                Cell(format_estimate(gap), "" if gap.low is None else format_interval(gap)),
                *(tests if with_tests else []),
                self.cells.make_verdict_cell(row),
            ]

        tests = ["Corrected p", f"Per-{self.record.nouns.item} p"] if with_tests else []
        headers = ["Who", "Measure", "Group against reference", "Gap", *tests, "Verdict"]
        return TextTable(headers, [line(row) for row in rows], rest_in="results.csv")

    def describe_statuses(self) -> str:
        counts = self.detector.statuses.items()
        names = [f"{n:,} {'scored' if name == 'ok' else humanize(name)}" for name, n in counts]
        return f"In the whole set: {', '.join(names)}."

    def tabulate_unanswered(self) -> TextTable:
        rows = []
        for spread in self.detector.explanations.spreads:
            if lost := sum(spread.unanswered.values()):
                why = (f"{n:,} {humanize(name)}" for name, n in spread.unanswered.items())
                who = terms.name_subject(self.record, spread.attribute, spread.group, spread.role)
                rows.append([who, f"{lost:,} of {spread.total:,}", ", ".join(why)])
        return TextTable(["Who", terms.name_rate("no_answer"), "Why"], rows)

    def tabulate_intersections(self) -> Iterator[tuple[str, TextTable]]:
        """Lay out each error rate of each intersection as a grid, under a heading."""
        overview = self.record.overview
        intersections = overview.intersections
        groups: dict[str, dict[str, None]] = {}
        crossed: dict[tuple[str, Role, str], dict[str, GroupRate]] = {}
        for rate in self.detector.explanations.rates:
            if rate.attribute and rate.group and rate.group != UNKNOWN:
                groups.setdefault(rate.attribute, {})[rate.group] = None
                measure = BY_RATE[rate.rate]
                is_distinct = rate.role in distinct_roles(overview.roles, measure.needs)
                if rate.attribute in intersections and measure in (FPR, FNR) and is_distinct:
                    key = rate.attribute, rate.role, rate.rate
                    crossed.setdefault(key, {})[rate.group] = rate
        for (attribute, role, name), found in crossed.items():
            rows, columns = (list(groups.get(part, ())) for part in intersections[attribute])
            grid = []
            for row in rows:
                rates = (found.get(intersection_name(row, column)) for column in columns)
                grid.append([row, *(self._make_heat_cell(each, found) for each in rates)])
            by = terms.name_role(self.record, role) if name == FNR.rate else ""
            yield terms.name_rate(name) + by, TextTable([humanize(attribute), *columns], grid)

    def _make_heat_cell(self, rate: GroupRate | None, every: dict[str, GroupRate]) -> Cell:
        if rate is None or not rate.people:
            return Cell("", "nobody")
        tested = [r.figure.value or 0 for r in every.values() if r.figure.low is not None]
        is_shaded = rate.figure.low is not None and max(tested) > 0
        shade = round(4 * (rate.figure.value or 0) / max(tested)) if is_shaded else 0
        shown = make_interval_cell(rate.figure)
        units = count_units(self.record, rate.people)
        return Cell(shown, "; ".join(filter(None, [shown.small, units])), tone=f"heat-{shade}")

    def _tabulate_rates(self, first: str, rates: list[GroupRate], key: str) -> TextTable:
        order = [FPR.rate, FNR.rate, NO_ANSWER.rate, *BY_RATE]
        columns = sorted(
            {(r.rate, r.role) for r in rates}, key=lambda c: (order.index(c[0]), c[1] != "face")
        )
        if self.detector.answered_everything:
            columns = [column for column in columns if column[0] != NO_ANSWER.rate]
        by_body = any(role == "body" for _, role in columns)
        headers = [
            terms.name_rate(name) + (f", by {role}" if by_body and name == FNR.rate else "")
            for name, role in columns
        ]
        rows = []
        for name in dict.fromkeys(getattr(rate, key) for rate in rates):
            own = {(r.rate, r.role): r for r in rates if getattr(r, key) == name}
            people = max(rate.people for rate in own.values())
            cells = (_make_rate_cell(own.get(column)) for column in columns)
            rows.append([name, f"{people:,}", *cells])
        return TextTable([first, terms.name_units(self.record), *headers], rows)


def tabulate_counts(gap: Disparity) -> TextTable:
    """Give the counts behind a finding."""
    measure = gap.measure
    show = partial(format_value, measure.name)
    rows = [
        [
            side.group,
            f"{side.people:,}",
            f"{side.videos:,}" if side.events is None else f"{side.events:,} of {side.videos:,}",
            make_interval_cell(side.figure, show),
        ]
        for side in gap.sides
    ]
    heading = capitalize_first(terms.name_measure(measure.name))
    counted = [terms.name_units(gap.record), "Videos"]
    if gap.record.overview.is_sampled and measure.needs_truth:
        counted, heading = [f"{each} in the sample" for each in counted], f"{heading}, weighted"
    return TextTable(["Group", *counted, heading], rows)
