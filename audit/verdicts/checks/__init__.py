"""The sensitivity checks that a primary verdict must withstand. See docs/methods/verdicts.md."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from audit.verdicts.checks.consistency import check_error_rates, check_ranges, check_strata
from audit.verdicts.checks.hidden_harm import (
    check_elsewhere,
    check_missing_answers,
    check_over_time,
)
from audit.verdicts.checks.person_means import check_equal_weights, check_unequal_variance
from audit.verdicts.checks.site_effects import check_site_effects
from audit.verdicts.judgement import JudgedFamily, Judgement, Withdrawal


@dataclass(frozen=True)
class SensitivityCheck:
    """A check can withdraw a verdict, and never give one."""

    verdict: Literal["fail", "pass"]
    run: Callable[[Judgement, JudgedFamily], Withdrawal | None]
    of_trends: bool = False
    """Whether it is for the trends of numeric attributes, instead of the gaps between groups."""

    def applies_to(self, judgement: Judgement) -> bool:
        gap = judgement.gap
        if gap.is_subgroup and self.verdict == "pass":
            return False  # It clears nothing.
        return gap.primary and judgement.verdict == self.verdict and gap.is_trend == self.of_trends


# They run in this order, and each sees what those before it have withdrawn.
SENSITIVITY_CHECKS = (
    # A small group whose people differ widely must fail on its own variance.
    SensitivityCheck("fail", check_unequal_variance),
    # A fail must be larger than what the groups' different sites of filming give by chance.
    SensitivityCheck("fail", check_site_effects),
    # A group does not pass while it has a gap in a subgroup or on another split.
    SensitivityCheck("pass", check_elsewhere),
    SensitivityCheck("pass", check_elsewhere, of_trends=True),
    # Nor while it has one before or after a change in its rate.
    SensitivityCheck("pass", check_over_time),
    # A pass must hold whatever the missing answers would have been.
    SensitivityCheck("pass", check_missing_answers),
    # A pass must hold within the strata of every column.
    SensitivityCheck("pass", check_strata),
    # A pass must hold when each person has the same weight.
    SensitivityCheck("pass", check_equal_weights),
    # The lack of a trend is no pass while the ranges of the attribute differ.
    SensitivityCheck("pass", check_ranges, of_trends=True),
    # A test of scores passes with its error rates, so it loses its pass with them.
    SensitivityCheck("pass", check_error_rates),
)
