"""Whether most of a gap in misses comes from one attack, and what is left without it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Literal

from audit import rule
from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import Pair, make_estimator, make_interval
from audit.inference.gap import Gap, is_inside
from audit.inference.stratified import StratifiedEstimator
from audit.inputs.measures import FNR, SEPARATION
from audit.record.comparison import CarryingAttack
from audit.record.fields import Interval
from audit.stats.arrays import Bools
from audit.stats.contrasts import Contrast, Ratio, divide
from audit.verdicts.judgement import JudgedFamily, Judgement


def find_carrying_attack(judgement: Judgement, judged: JudgedFamily) -> CarryingAttack | None:
    """Find the attack that gives most of a finding on misses, by a gap wider than the others'."""
    if judgement.verdict != "fail" or judgement.confounders or not judgement.gap.primary:
        return None
    gap, study = judgement.confirmed_by or judgement.gap, judged.family.study
    if gap.measure is not FNR or gap.attack is not None or judgement.gap.measure is SEPARATION:
        return None
    attacks = study.attacks
    if attacks is None or len(attacks.present) < 2 or attacks.column in study.policy.attributes:
        return None
    view = judged.family.view_of(gap)
    predictions = view.predictions
    worse, other = view.videos_of(gap)[:: 1 if gap.worse_off == gap.group.name else -1]
    missed, codes = ~predictions.flagged, attacks.codes[predictions.rows]
    size = max(attacks.present.values()) + 1
    own_parts, other_parts = (
        weights.sum_by(codes[side], missed[side].astype(float), size=size) / weights.total
        for side in (worse, other)
        for weights in [predictions.weights[side]]
    )
    parts = own_parts - other_parts
    attack = max(attacks.present, key=lambda name: parts[attacks.present[name]])
    code = attacks.present[attack]
    if parts.sum() <= 0 or parts[code] / parts.sum() <= rule.LEAST_CARRIED:
        return None

    is_on_it = codes == code
    estimator = make_estimator(FNR, predictions, 2 * view.codes + is_on_it)
    on_it, without = (
        (
            estimator.estimate_group(worse & part, gap.role),
            estimator.estimate_group(other & part, gap.role),
        )
        for part in (is_on_it, ~is_on_it)
    )
    if not study.policy.has_enough(*(side.support for side in (*on_it, *without))):
        return None
    if not _is_clearly_wider(on_it, without, judged.alpha / len(attacks.present)):
        return None
    left = _estimate_remainder(gap, view, ~is_on_it, without)
    ratio = make_interval(left, study.policy, *(side.support for side in without))
    if gap.adjusted and gap.worse_off != gap.group.name:
        ratio = _invert(ratio)
    return CarryingAttack(
        attack=attack,
        share_of_gap=parts[code] / parts.sum(),
        share_of_misses=own_parts[code] / own_parts.sum(),
        share_of_fakes=predictions.share(is_on_it, worse),
        misses=estimator.events(on_it[0]),
        all_misses=None if predictions.weights.is_sampled else predictions.count(worse & missed),
        rate=on_it[0].value,
        other_rate=on_it[1].value,
        rate_without=without[0].value,
        other_rate_without=without[1].value,
        ratio_without=ratio,
        remainder=_judge_remainder(ratio, gap),
    )


def _contrast(pair: Pair) -> Ratio:
    worse, other = (side.estimate for side in pair)
    assert worse is not None
    assert other is not None
    return Ratio.between(worse, other)


def _is_clearly_wider(on_it: Pair, without: Pair, alpha: float) -> bool:
    """Compare two differences by MOVER. That the same people are in both only makes it safer."""
    wide = _contrast(on_it).difference()
    rest = _contrast(without).difference()
    if wide.value < rule.LEAST_WIDER * rest.value or wide.limits(alpha)[0] <= 0:
        return False
    margin = math.hypot(wide.value - wide.limits(alpha)[0], rest.limits(alpha)[1] - rest.value)
    return wide.value - rest.value > margin


def _estimate_remainder(
    gap: Gap, view: GroupedPredictions, kept: Bools, without: Pair
) -> Contrast | None:
    """Estimate the ratio on the other attacks, within the strata that the gap was judged in."""
    if gap.adjusted is None:
        return _contrast(without)
    estimator = StratifiedEstimator(replace(view, predictions=view.predictions[kept]))
    found = estimator.estimate(gap, gap.adjusted.strata)
    return found.contrast if found else None


def _invert(ratio: Interval) -> Interval:
    ends = ratio.value, ratio.high, ratio.low
    value, low, high = (None if end is None else divide(1, end) for end in ends)
    return Interval(value=value, low=low, high=high)


def _judge_remainder(ratio: Interval, gap: Gap) -> Literal["gap", "within limit", "open"]:
    if ratio.value is None or ratio.low is None or ratio.high is None or gap.band is None:
        return "open"
    low, high = gap.band
    band = (low, high) if gap.worse_off == gap.group.name else (1 / high, 1 / low)
    if ratio.low > 1 and not is_inside(ratio.value, band):
        return "gap"
    return "within limit" if is_inside(ratio.low, band) and is_inside(ratio.high, band) else "open"
