"""A pass holds at one threshold. A group's tail of scores may show only at a stricter one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from audit import rule
from audit.inference.categorical import GroupedPredictions
from audit.inference.gap import Gap
from audit.inference.stratified import StratifiedEstimator
from audit.inputs.measures import FPR
from audit.record.comparison import StricterGap
from audit.verdicts.band import is_past_limit
from audit.verdicts.judgement import JudgedFamily


def find_gaps_at_stricter_thresholds(judged: JudgedFamily) -> dict[Gap, StricterGap]:
    """Find, for each pass in the FPR, the clearest gap that a stricter threshold shows.

    A gap is clear if it would fail with Bonferroni's correction over all that were tried.
    """
    family = judged.family
    policy = family.study.policy
    if family.study.data.score_kind(family.detector) == "decision":
        return {}
    passed: dict[GroupedPredictions, dict[str, Gap]] = {}
    for judgement in judged.primary:
        gap = judgement.gap
        if judgement.verdict == "pass" and gap.measure is FPR and not gap.is_subgroup:
            passed.setdefault(family.view_of(gap), {})[gap.group.name] = gap
    tried = [
        (gaps[stricter.group.name], fpr, stricter)
        for view, gaps in passed.items()
        for fpr, stricter in _estimate_at_stricter_thresholds(view)
        if stricter.group.name in gaps and stricter.p_value is not None
    ]
    tests = len({(fpr, stricter.evidence) for _, fpr, stricter in tried})
    found = {}
    for gap, fpr, stricter in sorted(tried, key=lambda each: -(each[2].p_value or 0)):
        contrast = stricter.judged_contrast
        is_clear = (stricter.p_value or 0) * tests < policy.alpha
        if contrast and is_clear and is_past_limit(stricter, policy):
            low, high = contrast.limits(policy.alpha)
            found[gap] = StricterGap(
                fpr=fpr, reference=stricter.names[1], estimate=contrast.value, low=low, high=high
            )
    return found


def _estimate_at_stricter_thresholds(view: GroupedPredictions) -> Iterator[tuple[float, Gap]]:
    scored = view.study.primary_predictions(view.detector)
    reals = scored[~scored.fake]
    scores = reals.histogram(reals.everything)
    for fpr in rule.STRICTER_FPRS if scores.total else ():
        threshold = scores.threshold_for(fpr)
        if scores.below(threshold) > scores.below(reals.threshold):
            stricter = replace(view, predictions=replace(reals, threshold=threshold))
            stratified = StratifiedEstimator(stricter)
            yield from ((fpr, stratified.adjust(gap)) for gap in stricter.gaps(FPR))
