"""A detector's primary comparisons, sorted into what a reader needs first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from audit.documents.wording import plural
from audit.inputs.data import ALL, Role
from audit.inputs.measures import (
    MEASURES,
    NO_ANSWER,
)
from audit.record.comparison import Comparison, Verdict


@dataclass(frozen=True)
class Folded:
    """One question with one verdict, and the roles in which it has that verdict."""

    row: Comparison
    roles: tuple[Role, ...]
    also_on: tuple[str, ...] = ()
    """The other splits on which a finding fails too."""

    @property
    def by(self) -> str:
        return " and ".join(self.roles)


@dataclass(frozen=True)
class Findings:
    """A detector's comparisons by verdict. Each list has the largest gap first."""

    failed: list[Folded]
    inconclusive: list[Folded]
    untestable: list[Folded]
    passed: list[Folded]
    exploratory: list[Folded]
    """Gaps of a primary kind that are clear only in another split or in an intersection. Where
    nothing is primary, gaps of any kind."""
    obstacle: str = ""
    """Why there could be no finding, whatever the detector is like."""

    @classmethod
    def of(cls, rows: Sequence[Comparison], primary_measures: Sequence[str]) -> Findings:
        no_answers = (row for row in rows if row.measure == NO_ANSWER.name)
        rates = {rate for row in no_answers for rate in (row.value, row.reference_value)}
        if rates - {None} == {1}:
            return cls([], [], [], [], [], "The detector gave no score")
        primary = [
            row for row in rows if row.primary and not (row.is_moot and row.verdict != "pass")
        ]
        found = {row.question for row in primary if row.verdict == "fail"}
        elsewhere = [
            row
            for row in rows
            if not row.primary and row.question not in found
            if row.measure in primary_measures or not primary
        ]
        if rows and not any(row.primary for row in rows):
            checked = any(row.verdict for row in rows)
            obstacle = (
                "No measure that makes findings was asked for"
                if checked
                else "The policy checks nothing"
            )
            return cls([], [], [], [], fold(elsewhere, "fail"), obstacle)
        return cls(
            failed=[_with_repeats(item, rows) for item in fold(primary, "fail")],
            inconclusive=fold(primary, "inconclusive"),
            untestable=fold(primary, "untestable"),
            passed=fold(primary, "pass"),
            exploratory=fold(elsewhere, "fail"),
        )

    @property
    def provisional(self) -> bool:
        return any(item.row.provisional for item in self.failed + self.inconclusive + self.passed)

    @property
    def outcome(self) -> Verdict:
        """The verdict on the whole, which is `pass` only if every primary comparison has passed."""
        if self.failed:
            return "fail"
        if not self.inconclusive and not self.passed:
            return "untestable"
        return "inconclusive" if self.inconclusive or self.untestable else "pass"

    @property
    def conclusion(self) -> str:
        obstacle = self.obstacle or "Nothing could be tested"
        sentence = {
            "fail": f"Bias found: {plural(len(self.failed), 'gap')} past the limit.",
            "inconclusive": "No bias is established, and it is not ruled out either.",
            "untestable": f"{obstacle}, so this audit makes no finding either way.",
            "pass": "Every gap that was checked is within the limits.",
        }[self.outcome]
        return f"Provisional. {sentence}" if self.provisional else sentence


def fold(rows: Sequence[Comparison], verdict: Verdict) -> list[Folded]:
    """Merge the repeats of a question across roles and splits, each shown by its strongest row."""
    repeats: dict[tuple[object, ...], list[Comparison]] = {}
    for row in rows:
        if row.verdict == verdict:
            side = row.worse_off if verdict == "fail" else None
            repeats.setdefault((row.detector, row.question, side), []).append(row)
    folded = []
    for same in repeats.values():
        best = min(same, key=lambda row: (row.p_value is None, row.p_value or 0.0))
        roles = dict.fromkeys(row.role for row in same if row.split == best.split)
        folded.append(Folded(best, tuple(roles)))
    return sorted(folded, key=lambda item: -_size(item.row))


def _with_repeats(item: Folded, rows: Sequence[Comparison]) -> Folded:
    same = item.row.question, item.row.worse_off, "fail"
    splits = (row.split for row in rows if (row.question, row.worse_off, row.verdict) == same)
    others = (split for split in splits if split not in (item.row.split, ALL))
    return replace(item, also_on=tuple(dict.fromkeys(others)))


def _size(row: Comparison) -> float:
    """Put the gap on a common scale, on which each measure's default limit is 1."""
    if row.estimate is None:
        return 0.0
    if MEASURES[row.measure].is_ratio:
        return abs(math.log(row.estimate)) / math.log(1.25) if row.estimate else math.inf
    if row.percent_gap is not None:
        return abs(row.percent_gap) / 10
    return abs(row.estimate) / (0.2 if row.group is None else 0.05)
