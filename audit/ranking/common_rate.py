"""The false positive rate at which detectors are compared, and their order at the usual ones."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import permutations

from audit.inputs.policy import Policy
from audit.ranking.operating_points import RankedDetector
from audit.record.points import FalsePositives
from audit.record.ranking import RateChoice
from audit.rule import COMMON_FPRS
from audit.stats.histogram import ROUNDING


def choose_common_fpr(
    policy: Policy, detectors: Sequence[RankedDetector]
) -> tuple[float, RateChoice | None]:
    """Choose the rate, and say why. There is no reason where no threshold can be moved."""
    fixed = [each.audited_point.fpr for each in detectors if each.gives_decisions]
    movable = [each for each in detectors if not each.gives_decisions]
    if len(detectors) == 2 and len(fixed) == 1:
        return fixed[0], RateChoice.FIXED
    if policy.common_fpr is not None:
        return policy.common_fpr, RateChoice.COMMON_FPR
    if policy.target_fpr is not None:
        return policy.target_fpr, RateChoice.TARGET_FPR
    if not movable:
        return max(COMMON_FPRS), None
    for fpr in sorted(COMMON_FPRS):
        if count_fewest_false_positives(movable, fpr).are_enough:
            return fpr, RateChoice.SUPPORTED
    return max(COMMON_FPRS), RateChoice.NONE_SUPPORTED


def count_fewest_false_positives(detectors: Sequence[RankedDetector], fpr: float) -> FalsePositives:
    """One that scored no real video has no threshold to set, and so holds no other back."""
    found = [_count_false_positives(each, fpr) for each in detectors if each.roc.observed_reals]
    return FalsePositives(
        videos=min((each.videos for each in found), default=0),
        people=min((each.people for each in found), default=0),
    )


def _count_false_positives(detector: RankedDetector, fpr: float) -> FalsePositives:
    predictions = detector.predictions
    chances = detector.roc.flagged(fpr) * ~predictions.fake
    videos = math.floor(predictions.weights.unweighted().sum(chances) + ROUNDING)
    # Those that tie at the threshold count only if they make up a whole false positive.
    flagged = chances > 0 if videos > predictions.count(chances == 1) else chances == 1
    return FalsePositives(videos=videos, people=min(predictions.clusters[flagged].people, videos))


def is_reordered(missed: Mapping[str, float], at_common: Mapping[str, float]) -> bool:
    return any(
        missed[one] < missed[other] - ROUNDING and at_common[one] > at_common[other] + ROUNDING
        for one, other in permutations(missed, 2)
    )
