"""From gaps to verdicts: correct a family of comparisons together, then judge each one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from audit.inference.conventional import ROUNDING, inside
from audit.inputs.policy import Policy
from audit.model import defined
from audit.record.comparison import Comparison
from audit.stats.contrasts import Contrast
from audit.stats.multiplicity import adjust
from audit.stats.power import people_to_settle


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
    """One detector's rows, in order. Primary and exploratory rows are corrected apart.

    `advise` works out how many more people each inconclusive row needs.
    """
    families = {
        primary: _adjusted([gap for gap in gaps if gap.row.primary == primary], policy)
        for primary in (True, False)
    }
    return [_Case(gap, families[gap.row.primary], policy, advise).decide() for gap in gaps]


def _adjusted(family: Sequence[Gap], policy: Policy) -> dict[tuple[object, ...], float]:
    """Face and body rows from the same videos count once."""
    p_values = {
        gap.row.evidence: gap.p_value for gap in family if gap.band and gap.p_value is not None
    }
    adjusted = adjust(np.array(list(p_values.values())), policy.correction)
    return dict(zip(p_values, adjusted.tolist(), strict=True))


@dataclass(frozen=True)
class _Case:
    gap: Gap
    family: dict[tuple[object, ...], float]
    policy: Policy
    advise: bool

    def decide(self) -> Comparison:
        gap = self.gap
        found: dict[str, Any] = {}
        if gap.contrast:
            low, high = gap.contrast.limits(self.policy.alpha)
            found |= {"low": low, "high": high, "p_value": gap.p_value}
        if gap.band:
            band_low, band_high = map(defined, gap.band)
            found |= {"band_low": band_low, "band_high": band_high, "verdict": "untestable"}
        if gap.band and gap.contrast and gap.row.estimate is not None:
            found |= self._verdict(gap.contrast, gap.band, found["low"], found["high"])
        if gap.negligible:
            found |= {"verdict": "pass", "more_people": None, "more_reference_people": None}
        return gap.row.model_copy(update=found)

    def _verdict(
        self, contrast: Contrast, band: tuple[float, float], low: float, high: float
    ) -> dict[str, Any]:
        # A face row and a body row share a place in the family, but may differ in the last digits.
        p_adjusted = max(self.family[self.gap.row.evidence], self.gap.p_value or 0.0)
        beyond = _beyond(low, high, band)
        found: dict[str, Any] = {"p_adjusted": p_adjusted, "beyond_band": beyond}
        past_limit = (
            beyond if self.policy.fail_on == "interval" else not inside(contrast.value, band)
        )
        if past_limit and p_adjusted < self.policy.alpha:
            return found | {"verdict": "fail"}
        if inside(low, band) and inside(high, band):
            return found | {"verdict": "pass"}
        advice = self._more_people(contrast, band) if self.advise else {}
        return found | {"verdict": "inconclusive"} | advice

    def _more_people(self, contrast: Contrast, band: tuple[float, float]) -> dict[str, float]:
        alpha, row = self.policy.alpha, self.gap.row

        def settled(larger: Contrast) -> bool:
            if inside(contrast.value, band):
                return all(inside(limit, band) for limit in larger.limits(alpha))
            if self.policy.fail_on == "interval" and not _beyond(*larger.limits(alpha), band):
                return False
            # A finding must be able to stand as the only one in its family.
            return _beyond(*larger.limits(alpha / len(self.family)), (larger.null, larger.null))

        people = row.people, row.reference_people or row.people
        size = people_to_settle(contrast, people, settled)
        more = {"more_people": _round_up(size - people[0])}
        if row.reference_people is not None:
            more["more_reference_people"] = _round_up(size - people[1])
        return more


def _beyond(low: float, high: float, band: tuple[float, float]) -> bool:
    return high < band[0] - ROUNDING or low > band[1] + ROUNDING


def _round_up(people: float) -> float:
    """To two digits: it is an estimate."""
    if math.isinf(people) or people < 100:
        return float(max(people, 0))
    step = 10 ** (int(math.log10(people)) - 1)
    return float(math.ceil(people / step) * step)
