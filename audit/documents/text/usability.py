"""Whether a detector errs so often at its threshold that even treatment says little of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from audit.documents.text.formatting import format_shares, join_with_and
from audit.nouns import Nouns
from audit.record.fields import Interval
from audit.record.schema import DetectorRecord, Record

MOST = 0.5
"""A detector is unusable if it fails on more than this share of real videos, or of fakes."""
MANY = 0.25
"""A headline that finds no bias gives any error rate above this."""

FAILURES = {
    "fpr": "wrongly flags {} of real {}",
    "fnr": "misses {} of fakes",
    "no_answer": "gives no answer for {} of {}",
}


@dataclass(frozen=True)
class Usability:
    failures: str = ""
    """What it does too often, as in "misses 70% of fakes"."""
    is_unusable: bool = False
    is_certain: bool = False
    """Whether the whole interval of such a rate is above the limit."""
    errs_often: bool = False
    """Whether another threshold could help, as it cannot with missing answers."""

    @classmethod
    def of(cls, record: Record, detector: DetectorRecord) -> Usability:
        if "ok" not in detector.statuses or (detector.fitness and detector.fitness.incomplete):
            return cls()  # Its rates are not yet its own.
        split = record.overview.primary_split
        figures = {name: rate.figure for name in FAILURES if (rate := detector.rate(name, split))}
        return cls.of_rates(figures, record.nouns)

    @classmethod
    def of_rates(cls, figures: Mapping[str, Interval], nouns: Nouns) -> Usability:
        high = {name: each.value for name, each in figures.items() if (each.value or 0) > MANY}
        failures = [
            FAILURES[name].format(*format_shares(value or 0, significant=2), nouns.items)
            for name, value in high.items()
        ]
        return cls(
            failures=join_with_and(failures),
            is_unusable=any((each.value or 0) > MOST for each in figures.values()),
            errs_often=bool(high.keys() - {"no_answer"}),
            is_certain=any((each.low or 0) > MOST for each in figures.values()),
        )

    @property
    def verdict(self) -> str:
        return f"{'is' if self.is_certain else 'appears'} unusable at this threshold"

    def describe(self) -> str:
        if self.is_unusable:
            return f"The detector {self.verdict}: it {self.failures}."
        return f"At this threshold, the detector {self.failures}." if self.failures else ""
