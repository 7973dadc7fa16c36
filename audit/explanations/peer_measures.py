"""The figures that LiFT and the fairness benchmarks report, so that results can be compared.

They describe these videos. None has an interval, and none enters a verdict.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from audit.description.overview import measure_distance
from audit.inference.categorical import GroupedPredictions
from audit.inputs.policy import Policy
from audit.model import defined
from audit.record.explanations import Inequality, PairGap, PeerMeasures
from audit.stats import lift_indices
from audit.stats.arrays import Floats
from audit.stats.confusion import Confusion, benchmark_gaps, pairwise_gaps

BENEFITS = ("tpr", "tnr", "accuracy", "precision")


def compute_peer_measures(view: GroupedPredictions) -> PeerMeasures:
    predictions = view.predictions
    counts = {}
    for group in view.grouping.known:
        rows = view.members(group) & predictions.decided
        counts[group] = Confusion.of(
            predictions.fake[rows], predictions.flagged[rows], predictions.weights[rows]
        )
    gaps = benchmark_gaps(list(counts.values()))
    return PeerMeasures(
        attribute=view.grouping.name,
        role=view.role,
        benchmark_gaps={name: defined(gap) for name, gap in gaps.items()},
        # An intersection of 20 by 20 groups would have 79,800 pairs.
        pair_gaps=_compute_pair_gaps(counts) if not view.grouping.is_intersection else [],
        inequality=[_compute_inequality(counts, name, view.study.policy) for name in BENEFITS],
        flagged_against_scored=measure_distance(
            {group: count.tp + count.fp for group, count in counts.items()},
            {group: count.videos for group, count in counts.items()},
        ),
    )


def _compute_rates(counts: Mapping[str, Confusion], name: str) -> dict[str, float]:
    return {group: count.rate(name) for group, count in counts.items()}


def _compute_pair_gaps(counts: Mapping[str, Confusion]) -> list[PairGap]:
    parity, tpr, fpr = (
        pairwise_gaps(_compute_rates(counts, name)) for name in ("flagged", "tpr", "fpr")
    )
    return [
        PairGap(
            first=pair[0],
            second=pair[1],
            demographic_parity=defined(parity[pair]),
            tpr_gap=defined(tpr[pair]),
            fpr_gap=defined(fpr[pair]),
        )
        for pair in parity
    ]


def _compute_inequality(counts: Mapping[str, Confusion], name: str, policy: Policy) -> Inequality:
    alpha, epsilon = policy.entropy_alpha, policy.atkinson_epsilon
    known = [rate for rate in _compute_rates(counts, name).values() if not math.isnan(rate)]
    benefits: Floats = np.array(known if len(known) > 1 else [], dtype=np.float64)
    return Inequality(
        benefit=name,
        generalized_entropy=defined(lift_indices.generalized_entropy(benefits, alpha)),
        theil_t=defined(lift_indices.theil_t(benefits)),
        theil_l=defined(lift_indices.theil_l(benefits)),
        atkinson=defined(lift_indices.atkinson(benefits, epsilon)),
        coefficient_of_variation=defined(lift_indices.coefficient_of_variation(benefits)),
    )
