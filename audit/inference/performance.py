"""Whether a detector's run is complete, and whether the detector works at all."""

from __future__ import annotations

from functools import partial

from audit.inference.estimators import estimate_overall
from audit.inference.group_limits import judge_group_limits
from audit.inputs.data import ALL
from audit.inputs.measures import BY_RATE, NO_ANSWER
from audit.inputs.study import Study
from audit.record.fields import Interval
from audit.record.performance import MinimumRequirement, OverallPerformance


def assess_performance(study: Study, detector: str) -> OverallPerformance:
    """Count a detector's failures, and hold its rates to chance and to the policy's limits."""
    policy = study.policy
    predictions = study.primary_predictions(detector)
    has_both_labels = predictions.fake.any() and not predictions.fake.all()
    everything = study.predictions(detector, ALL, NO_ANSWER)
    estimate = partial(estimate_overall_rate, study, detector)
    limits = [(rate, limit, False) for rate, limit in policy.at_least.items()]
    limits += [(rate, limit, True) for rate, limit in policy.at_most.items()]
    return OverallPerformance(
        videos=everything.weights.videos,
        errors=everything.count(study.data.failed(detector)[everything.rows]),
        incomplete=is_incomplete(study, detector),
        auc=estimate("auc") if has_both_labels and everything.answered.any() else None,
        floors=[
            MinimumRequirement(rate=rate, limit=limit, is_upper=upper, figure=estimate(rate))
            for rate, limit, upper in limits
        ],
        group_limits=judge_group_limits(study, detector),
    )


def estimate_overall_rate(study: Study, detector: str, rate: str) -> Interval:
    measure = BY_RATE[rate]
    found = estimate_overall(measure, study.primary_predictions(detector, measure))
    return found.interval(study.policy)


def is_incomplete(study: Study, detector: str) -> bool:
    """Whether too many calls failed, in the whole set or in the split that findings come from."""
    failed = study.data.failed(detector)
    parts = (study.predictions(detector, s, NO_ANSWER) for s in (ALL, study.data.primary_split))
    shares = (part.weights.mean(failed[part.rows]) for part in parts)
    return max(shares) > study.policy.max_error_share
