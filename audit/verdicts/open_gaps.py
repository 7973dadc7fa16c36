"""Why a gap is still open, and how many more people would settle it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.inference.gap import Gap
from audit.inference.performance import is_incomplete
from audit.inputs.data import UNKNOWN
from audit.inputs.measures import FNR, FPR
from audit.inputs.policy import Policy
from audit.planning.power import list_hurdles
from audit.planning.recruitment import count_recruits
from audit.record.comparison import Reason
from audit.record.notes import NoteCode
from audit.stats.contrasts import Gini, Ratio, TwoGroupContrast
from audit.stats.estimates import Estimate, Rate
from audit.stats.power import POWER, InconclusiveGap, detectable_ratio
from audit.verdicts.band import fails_on_interval, is_past_limit
from audit.verdicts.family import Family
from audit.verdicts.judgement import Judgement

MANY_UNLABELLED = 0.25
"""From this share of people without a label, labelling them comes before finding others."""
SMALL_DIFFERENCE = 0.01
"""Error rates that are shown to differ by less are open because errors are rare."""


@dataclass(frozen=True)
class Advice:
    reason: Reason | None
    sample_size: InconclusiveGap | None = None
    """Set if more people would settle the gap."""
    more_people: float | None = None
    more_reference_people: float | None = None
    detectable_ratio: float | None = None
    widest_difference: float | None = None


class Adviser:
    """Gives advice on the inconclusive and untestable gaps of one family."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._study = family.study

    def advise(self, judgement: Judgement) -> Advice:
        gap = judgement.gap
        if judgement.verdict not in ("inconclusive", "untestable"):
            return Advice(judgement.reason)
        reason = judgement.reason or self._find_reason(judgement)
        # More people would not answer the other sensitivity checks.
        if judgement.reason not in (None, Reason.FEW_PEOPLE):
            return Advice(reason)
        if gap.group.stands_for is not None:  # Sizes in people would assume that all are labelled.
            return Advice(Reason.FEW_LABELS if reason is Reason.FEW_PEOPLE else reason)
        advice = Advice(reason)
        if reason in (Reason.FEW_PEOPLE, Reason.UNDEFINED) and (most := self._bound_rare(gap)):
            advice = Advice(Reason.RARE_ERRORS, widest_difference=most)
        if judgement.verdict == "untestable":
            return advice
        policy = self._study.policy
        share = self._family.shares_of_alpha[gap.evidence]
        problem = _as_open_gap(gap, policy, share / policy.retests)
        if problem is None:
            return advice
        size = problem.size_to_settle()
        for_reference = count_recruits(size, gap.reference.people) if gap.reference else None
        return replace(
            advice,
            sample_size=problem,
            more_people=count_recruits(size, gap.group.people),
            more_reference_people=for_reference,
            detectable_ratio=_find_detectable_ratio(gap, policy, share),
        )

    def _bound_rare(self, gap: Gap) -> float | None:
        """Give the most by which two rates of rare errors may differ. None if that is not small."""
        is_rare = gap.measure.followed and gap.primary and not gap.is_subgroup
        if not is_rare or gap.adjusted or gap.widest_difference is None:
            return None
        return gap.widest_difference if gap.widest_difference < SMALL_DIFFERENCE else None

    def _find_reason(self, judgement: Judgement) -> Reason:
        """Say why a gap is open, by the cause that is easiest to mend."""
        gap = judgement.gap
        if self._is_incomplete:
            return Reason.FAILED_CALLS
        if self._unlabelled.get(gap.attribute, 0) >= MANY_UNLABELLED:
            return Reason.MISSING_LABELS
        if self._would_fail_alone(judgement):
            return Reason.CORRECTION
        if judgement.verdict == "untestable" and not gap.has_note(NoteCode.TOO_FEW_PEOPLE):
            return Reason.UNDEFINED
        return Reason.FEW_PEOPLE

    def _would_fail_alone(self, judgement: Judgement) -> bool:
        """Whether the gap would be a finding if it had been the only comparison."""
        gap, policy = judgement.gap, self._study.policy
        if gap.p_value is None or gap.estimate is None or gap.p_value >= policy.alpha:
            return False
        if gap.own_band is None:
            return judgement.p_adjusted is not None and judgement.p_adjusted < 1
        return is_past_limit(gap, policy)

    @cached_property
    def _is_incomplete(self) -> bool:
        return is_incomplete(self._study, self._family.detector)

    @cached_property
    def _unlabelled(self) -> dict[str, float]:
        """By attribute, the share of the primary split's faces that have no label."""
        data = self._study.data
        rows = data.splits[data.primary_split]
        lacking = {
            scale.name: np.isnan(scale.values["face"][rows])
            for scale in self._study.numeric_attributes
        }
        for grouping in self._study.groupings:
            if UNKNOWN in grouping.groups:
                lacking[grouping.name] = grouping.members(UNKNOWN, "face", rows)
        clusters = data.clusters[rows]
        everyone = clusters.people_in("face")
        return {name: clusters[each].people_in("face") / everyone for name, each in lacking.items()}


def _find_detectable_ratio(gap: Gap, policy: Policy, share_of_alpha: float) -> float | None:
    """Find the smallest true ratio of an error rate that these people would have shown."""
    if gap.measure not in (FPR, FNR) or not gap.primary or gap.is_subgroup:
        return None
    contrast, choices = gap.before_selection
    assert isinstance(contrast, Ratio)
    group, reference = map(_as_rate, (contrast.group, contrast.reference))
    hurdles = list_hurdles(policy, gap.attribute, share_of_alpha / choices)
    return detectable_ratio(group, reference, hurdles=hurdles, power=POWER)


def _as_rate(side: Estimate) -> Rate:
    """Take a side as one rate. Half an event keeps one without any, or with nothing else, in."""
    size = _effective_size(side)
    value = (side.value * size + 0.5) / (size + 1)
    df = side.df if isinstance(side, Rate) else math.inf
    return Rate(value=value, variance=side.variance, size=size, df=df)


def _as_open_gap(gap: Gap, policy: Policy, share_of_alpha: float) -> InconclusiveGap | None:
    """Put an inconclusive gap on the scale on which sample sizes are worked out."""
    contrast, choices = gap.before_selection
    alpha = policy.alpha / choices
    alpha_to_fail = alpha * share_of_alpha
    if gap.band is None or gap.tests_scores:
        return None
    people = gap.group.people, (gap.reference or gap.group).people
    low, high = gap.band
    levels = alpha, alpha_to_fail, fails_on_interval(gap, policy)
    if isinstance(contrast, Gini):
        variances = 4 * contrast.auc.variance, 0.0
        return InconclusiveGap(contrast.value, (-high, high), variances, people, *levels)
    if isinstance(contrast, Ratio):
        estimate, variances = _log_ratio(contrast)
        band = math.log(low), math.log(high)
        return InconclusiveGap(estimate, band, variances, people, *levels)
    if isinstance(contrast, TwoGroupContrast):
        variances = contrast.group.variance, contrast.reference.variance
        if sum(variances) > 0:
            return InconclusiveGap(contrast.value, gap.band, variances, people, *levels)
    return None


def _log_ratio(ratio: Ratio) -> tuple[float, tuple[float, float]]:
    """Give the log ratio, and each side's variance at the rate that both have together."""
    sides = [_as_rate(side) for side in (ratio.group, ratio.reference)]
    sizes, rates = [side.size for side in sides], [side.value for side in sides]
    common = float(np.average(rates, weights=sizes))
    group, reference = ((1 - common) / (common * size) for size in sizes)
    return math.log(rates[0] / rates[1]), (group, reference)


def _effective_size(side: Estimate) -> float:
    if isinstance(side, Rate):
        return side.size
    spread = side.value * (1 - side.value)
    return spread / side.variance if spread and side.variance else 1.0
