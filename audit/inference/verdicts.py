"""From gaps to verdicts: correct a family of comparisons together, then judge each one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.inference.conventional import ROUNDING, inside
from audit.inputs.policy import Policy
from audit.model import defined, replaced
from audit.record.comparison import Comparison, Verdict
from audit.stats.contrasts import Contrast
from audit.stats.multiplicity import adjust
from audit.stats.power import people_to_settle

Bounds = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Gap:
    """A comparison that has its figures but not yet its verdict."""

    row: Comparison
    contrast: Contrast | None = None
    """None if it cannot be tested."""
    band: tuple[float, float] | None = None
    """None if it gets no verdict."""
    negligible: bool = False
    """The absolute gap is shown to be smaller than the policy cares about."""

    @cached_property
    def p_value(self) -> float | None:
        return self.contrast.p_value() if self.contrast else None


def judge(gaps: Sequence[Gap], policy: Policy, *, advise: bool = True) -> list[Comparison]:
    """Judge one detector's rows, in order. Primary and exploratory rows are corrected apart.

    `advise` works out how many more people each inconclusive row needs.
    """
    families = {
        primary: _adjusted([gap for gap in gaps if gap.row.primary == primary], policy)
        for primary in (True, False)
    }
    return [_Case(gap, families[gap.row.primary], policy, advise).decide() for gap in gaps]


def _adjusted(family: Sequence[Gap], policy: Policy) -> dict[tuple[object, ...], float]:
    """Correct a family's p-values. Face and body rows from the same videos count once."""
    p_values = {
        gap.row.evidence: gap.p_value for gap in family if gap.band and gap.p_value is not None
    }
    adjusted = adjust(np.array(list(p_values.values())), policy.correction)
    return dict(zip(p_values, adjusted.tolist(), strict=True))


@dataclass(frozen=True, kw_only=True)
class _Judgement:
    """The fields of a comparison that judging fills in."""

    verdict: Verdict | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    band_low: float | None = None
    band_high: float | None = None
    beyond_band: bool = False
    more_people: float | None = None
    more_reference_people: float | None = None


@dataclass(frozen=True)
class _Case:
    """One gap, with the corrected p-values of its family."""

    gap: Gap
    family: dict[tuple[object, ...], float]
    policy: Policy
    advise: bool

    def decide(self) -> Comparison:
        gap = self.gap
        found = _Judgement()
        if gap.band:
            found = _Judgement(
                verdict="untestable", band_low=defined(gap.band[0]), band_high=defined(gap.band[1])
            )
        if gap.contrast:
            low, high = gap.contrast.limits(self.policy.alpha)
            found = replace(found, low=low, high=high, p_value=gap.p_value)
            if gap.band and gap.row.estimate is not None:
                found = self._tested(found, gap.contrast, gap.band, (low, high))
        if gap.negligible:
            found = replace(found, verdict="pass", more_people=None, more_reference_people=None)
        return replaced(gap.row, **vars(found))

    def _tested(
        self, found: _Judgement, contrast: Contrast, band: Bounds, interval: Bounds
    ) -> _Judgement:
        # A face row and a body row share a place in the family, but may differ in the last digits.
        p_adjusted = max(self.family[self.gap.row.evidence], self.gap.p_value or 0.0)
        found = replace(found, p_adjusted=p_adjusted, beyond_band=_beyond(*interval, band))
        if self.policy.fail_on == "interval":
            past_limit = found.beyond_band
        else:
            past_limit = not inside(contrast.value, band)
        if past_limit and p_adjusted < self.policy.alpha:
            return replace(found, verdict="fail")
        if all(inside(limit, band) for limit in interval):
            return replace(found, verdict="pass")
        found = replace(found, verdict="inconclusive")
        return self._with_advice(found, contrast, band) if self.advise else found

    def _with_advice(self, found: _Judgement, contrast: Contrast, band: Bounds) -> _Judgement:
        """Add about how many more people would settle the comparison."""
        alpha = self.policy.alpha
        row = self.gap.row

        def settled(larger: Contrast) -> bool:
            if inside(contrast.value, band):
                return all(inside(limit, band) for limit in larger.limits(alpha))
            if self.policy.fail_on == "interval" and not _beyond(*larger.limits(alpha), band):
                return False
            # A finding must be able to stand as the only one in its family.
            return _beyond(*larger.limits(alpha / len(self.family)), (larger.null, larger.null))

        reference_people = row.reference_people or row.people
        size = people_to_settle(contrast, (row.people, reference_people), settled)
        found = replace(found, more_people=_round_up(size - row.people))
        if row.reference_people is None:
            return found
        return replace(found, more_reference_people=_round_up(size - reference_people))


def _beyond(low: float, high: float, band: tuple[float, float]) -> bool:
    return high < band[0] - ROUNDING or low > band[1] + ROUNDING


def _round_up(people: float) -> float:
    """Round a number of people up to two digits, since it is an estimate."""
    if math.isinf(people) or people < 100:
        return float(max(people, 0))
    step = 10 ** (int(math.log10(people)) - 1)
    return float(math.ceil(people / step) * step)
