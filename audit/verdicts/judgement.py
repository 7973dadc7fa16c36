"""What is concluded about a gap, and what a sensitivity check is given and gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from audit.inference.gap import Gap, StratifiedEstimate
from audit.inputs.data import Role
from audit.inputs.measures import Measure
from audit.record.comparison import Reason, Verdict
from audit.record.notes import Note
from audit.verdicts.band import seems_outside
from audit.verdicts.family import Family, Tier


@dataclass(frozen=True)
class Withdrawal:
    """A sensitivity check's reason why a pass or a fail does not stand."""

    reason: Reason
    note: Note | None = None
    clears_beyond_band: bool = False
    """Set where the check finds the gap less certain than its interval says."""


@dataclass(frozen=True)
class StratifiedAnalysis:
    """What becomes of a gap within the strata of each column."""

    decisive: StratifiedEstimate | None = None
    """The largest of those estimates for a pass, and otherwise the smallest."""
    confounders: tuple[StratifiedEstimate, ...] = ()
    """For a fail, those in which most of the gap is gone."""
    without_overlap: tuple[str, ...] = ()
    """For a fail, the columns in which the groups hardly overlap."""


@dataclass(frozen=True)
class Judgement:
    """A gap with its verdict."""

    gap: Gap
    verdict: Verdict | None
    """None if the policy does not judge the gap."""
    p_adjusted: float | None = None
    beyond_band: bool = False
    confirmed_by: Gap | None = None
    """For a test of scores that fails, the error rate that confirms it."""
    stratified: StratifiedAnalysis = StratifiedAnalysis()
    reason: Reason | None = None
    """Set where a verdict was withdrawn, or the columns to adjust for allowed none."""
    notes: tuple[Note, ...] = ()
    """Those beyond the gap's own."""
    if_independent: Verdict | None = None
    """Without ids, the verdict that it would have if each video showed another person."""

    @property
    def would_fail(self) -> bool:
        """Whether it fails, or would if its videos said who is in them."""
        return "fail" in (self.verdict, self.if_independent)

    @property
    def confounders(self) -> tuple[StratifiedEstimate, ...]:
        """The stratified estimates that explain a fail which stands."""
        return self.stratified.confounders if self.verdict == "fail" else ()

    def adjusted_alpha(self, alpha: float) -> float:
        """Give the level to which the correction held this gap's own p-value."""
        p_value = self.gap.p_value
        return alpha * p_value / self.p_adjusted if p_value and self.p_adjusted else alpha


@dataclass(frozen=True)
class JudgedFamily:
    """A family with its verdicts so far, for the checks that look at other gaps."""

    family: Family
    judgements: list[Judgement]

    @property
    def alpha(self) -> float:
        return self.family.study.policy.alpha

    @cached_property
    def primary(self) -> list[Judgement]:
        return [each for each in self.judgements if each.gap.primary]

    def ranges_of(self, trend: Gap) -> list[Judgement]:
        """List the primary gaps between the ranges of a trend's attribute."""
        same = (each for each in self.primary if each.gap.attribute == trend.attribute)
        return [each for each in same if not each.gap.is_trend]

    def list_wholes(self, gap: Gap, measure: Measure, role: Role) -> list[Judgement]:
        """List the same group's gap in a measure, or those of the groups that a subgroup is in."""
        keys = ((gap.split, role, *group, measure.name) for group in _list_groups(gap))
        return [self._by_subject[key] for key in keys if key in self._by_subject]

    @cached_property
    def gaps_elsewhere(self) -> dict[tuple[str, str, str], Gap]:
        """By attribute, group and measure, a gap that speaks against that group's pass.

        It is in a subgroup or on another split.
        A gap by race shows in every intersection with gender, and says nothing against gender.
        """
        clear = [each.gap for each in self.judgements if self._speaks_against_a_pass(each)]
        of_wholes = {key for gap in clear if not gap.is_subgroup for key in _list_keys(gap)}
        return {
            key[1:]: gap
            for gap in clear
            if self.family.tier_of(gap) in (Tier.SUBGROUPS, Tier.ELSEWHERE)
            if len(gap.within) < 2 or of_wholes.isdisjoint(_list_keys(gap))
            for key in _list_keys(gap)
        }

    def _speaks_against_a_pass(self, judgement: Judgement) -> bool:
        """Less stops a pass than makes a finding, most of all in a subgroup, which may be thin."""
        gap = judgement.gap
        if gap.negligible:
            return False
        is_suspect = gap.primary and gap.is_subgroup and seems_outside(gap, self.alpha)
        return judgement.verdict == "fail" or judgement.beyond_band or is_suspect

    @cached_property
    def _by_subject(self) -> Mapping[tuple[str, ...], Judgement]:
        return {
            (gap.split, gap.role, gap.attribute, gap.group.name, gap.measure.name): each
            for each in self.judgements
            for gap in [each.gap]
            if not gap.is_subgroup
        }


def _list_keys(gap: Gap) -> list[tuple[str, str, str, str]]:
    return [(gap.split, *group, gap.measure.name) for group in _list_groups(gap)]


def _list_groups(gap: Gap) -> list[tuple[str, str]]:
    """List a gap's attribute and group, or for a subgroup all in which its two sides differ."""
    if not gap.is_subgroup:
        return [(gap.attribute, gap.group.name)]
    return [(attribute, group) for attribute, *groups in gap.within for group in groups]
