"""What a record says of which detector to choose."""

from __future__ import annotations

from enum import StrEnum

import pandas as pd
from pydantic import Field

from audit.inputs.data import Role
from audit.model import Model
from audit.record.fields import Interval, Public
from audit.record.points import FalsePositives


class Grounds(StrEnum):
    """Why a detector is preferred, or why none is."""

    FEWER_MISSES = "fewer misses"
    WORST_GROUP = "the worst-served group"
    FEWER_ERRORS = "fewer errors of both kinds"
    """At the audited thresholds, where the common rate leaves the order open."""
    TOO_CLOSE = "too close"
    TRADE_OFF = "a trade-off"
    NO_ANSWERS = "no answers"
    """The lead could come from leaving real videos unanswered."""
    CROSSING = "the order depends on the rate"
    FIXED_RATES = "different fixed rates"
    """Two detectors give only decisions, and each makes less of one error."""
    CHANCE = "not shown to beat chance"
    INCOMPLETE = "incomplete"
    ONE_LABEL = "one label"
    FEW_PEOPLE = "too few people"


class RateChoice(StrEnum):
    """Why detectors are compared at the rate that they are."""

    SUPPORTED = "the strictest that the set supports"
    NONE_SUPPORTED = "the set supports none"
    """Then it is the most lenient of the usual rates."""
    COMMON_FPR = "common_fpr"
    TARGET_FPR = "target_fpr"
    FIXED = "the rate of a detector that gives only decisions"


class AtRate(Model):
    """The detectors that give scores, each set to one of the usual false positive rates."""

    fpr: float
    false_positives: FalsePositives
    """The fewest that set any detector's threshold. With enough, the set supports the rate."""
    missed: dict[Public, Interval]
    """By detector, from the fewest misses to the most."""
    is_reordered: bool
    """Whether two detectors stand the other way round than at the common rate, by the estimates."""


class GroupErrors(Model):
    """How one group fares at the common rate. A video without an answer counts as an error."""

    attribute: Public
    role: Role
    group: Public
    fpr: float
    fnr: float
    people: int

    @property
    def error(self) -> float:
        return (self.fpr + self.fnr) / 2


class Unanswered(Model):
    attribute: Public
    role: Role
    group: Public
    rate: float


class FoundGap(Model):
    """A gap that was found in some detector, as it is in this one at the common rate."""

    attribute: Public
    role: Role
    rate: Public
    group: Public
    other: Public
    value: float
    other_value: float

    @property
    def size(self) -> float:
        return abs(self.value - self.other_value)


class Lead(Model):
    """How much less the first detector errs than this one, as paired differences of rates."""

    fpr: float
    first_missed: float
    missed: float
    """The false positive rate at which the two were compared, and each one's misses there."""
    overall: Interval
    p_overall: float | None
    worst_group: Interval
    p_worst_group: float | None
    answers: Interval
    """This one's no-answer rate, minus the first's."""


class Standing(Model):
    detector: Public
    rank: int | None = None
    """By the estimates alone, so ranks can differ by chance. None if nothing can be compared."""
    fpr: float | None = None
    """The common rate, or its own for a detector that gives only decisions."""
    threshold: float | None = None
    """On the detector's own scale. It flags no more than that rate."""
    audited_fpr: float | None = None
    missed: Interval = Interval()
    """The share of fakes that are not flagged, those without an answer included."""
    no_answer: float
    worst_group: GroupErrors | None = None
    least_answered: Unanswered | None = None
    gaps: list[FoundGap] = Field(default_factory=list)
    """The same gaps for every detector, in the same order."""
    lead: Lead | None = None
    """None for the first."""
    is_behind: bool = False
    """Whether it clearly misses more than the first, with allowance for the number of pairs."""

    @property
    def widest_gap(self) -> FoundGap | None:
        return max(self.gaps, key=lambda gap: gap.size, default=None)


class Ranking(Model):
    common_fpr: float | None
    videos: int
    people: int
    provisional: bool
    standings: list[Standing]
    """The first in rank comes first."""
    preferred: Public | None
    grounds: Grounds
    fairer: Public | None = None
    """A detector that misses more than the first, and treats groups more evenly."""

    rival: Public | None = None
    """The detector that the grounds are about: the one that the first does least well against."""
    rate_choice: RateChoice | None = None
    at_rates: list[AtRate] = Field(default_factory=list)
    """At 10%, 1% and 0.1%, unless every detector gives only decisions."""
    shortlist: list[Public] = Field(default_factory=list)
    """If none is preferred, those that are not clearly behind, by rank. Empty if the detectors
    cannot be compared. These three are there from version 6 of the statistics."""

    @property
    def order_changes(self) -> bool:
        return any(each.is_reordered for each in self.at_rates)

    def standing(self, detector: str) -> Standing:
        return next(each for each in self.standings if each.detector == detector)

    def results(self) -> pd.DataFrame:
        """Return the rows of `ranking.csv`."""
        table = pd.DataFrame(map(self._make_row, self.standings))
        figures = table.columns.difference(_NOT_FIGURES)
        return table.astype({"rank": "Int64"} | dict.fromkeys(figures, "float64"))

    def _make_row(self, each: Standing) -> dict[str, object]:
        worst = each.worst_group
        lead = each.lead
        return {
            "detector": each.detector,
            "rank": each.rank,
            "preferred": each.detector == self.preferred,
            "grounds": self.grounds.value,
            "fpr": each.fpr,
            "threshold": each.threshold,
            **_spread_interval("fnr", each.missed),
            **_spread_interval("extra_fnr", lead.overall if lead else Interval()),
            "p_value": lead and lead.p_overall,
            "worst_attribute": worst and worst.attribute,
            "worst_group": worst and worst.group,
            "worst_role": worst and worst.role,
            "worst_fpr": worst and worst.fpr,
            "worst_fnr": worst and worst.fnr,
            **_spread_interval("extra_worst_error", lead.worst_group if lead else Interval()),
            "worst_p_value": lead and lead.p_worst_group,
            "widest_gap": each.widest_gap and each.widest_gap.size,
            "no_answer": each.no_answer,
            **_spread_interval("extra_no_answer", lead.answers if lead else Interval()),
            "least_answered_attribute": each.least_answered and each.least_answered.attribute,
            "least_answered_group": each.least_answered and each.least_answered.group,
            "least_answered_rate": each.least_answered and each.least_answered.rate,
            "videos": self.videos,
            "people": self.people,
        }


_NOT_FIGURES = [
    *("detector", "rank", "preferred", "grounds", "videos", "people"),
    *("worst_attribute", "worst_group", "worst_role"),
    *("least_answered_attribute", "least_answered_group"),
]


def _spread_interval(name: str, figure: Interval) -> dict[str, float | None]:
    return {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
