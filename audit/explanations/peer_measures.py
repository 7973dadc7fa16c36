"""The figures that LiFT and the fairness benchmarks report, so that results can be compared.

They describe these videos. None has an interval, and none enters a verdict.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from audit.explanations.distance import Distance
from audit.inference.categorical import CategoryView
from audit.inputs.data import Role
from audit.model import Model, defined
from audit.stats import inequality
from audit.stats.arrays import Floats
from audit.stats.confusion import Confusion, benchmark_gaps, pairwise_gaps

BENEFITS = ("tpr", "tnr", "accuracy", "precision")


class PairGap(Model):
    first: str
    second: str
    demographic_parity: float | None
    tpr_gap: float | None
    fpr_gap: float | None


class Inequality(Model):
    benefit: str
    generalized_entropy: float | None
    theil_t: float | None
    theil_l: float | None
    atkinson: float | None
    coefficient_of_variation: float | None


class PeerMeasures(Model):
    attribute: str
    role: Role
    benchmark_gaps: dict[str, float | None]
    pair_gaps: list[PairGap]
    inequality: list[Inequality]
    flagged_against_scored: Distance | None
    """Who is flagged, against who was scored."""


def peer_measures(view: CategoryView) -> PeerMeasures:
    predictions, policy = view.predictions, view.study.policy
    counts = {}
    for group in view.grouping.known:
        rows = view.members(group) & predictions.decided
        counts[group] = Confusion.of(predictions.fake[rows], predictions.flagged[rows])
    gaps = benchmark_gaps(list(counts.values()))
    return PeerMeasures(
        attribute=view.grouping.name,
        role=view.role,
        benchmark_gaps={name: defined(gap) for name, gap in gaps.items()},
        # An intersection of 20 by 20 groups would have 79,800 pairs.
        pair_gaps=_pair_gaps(counts) if len(view.grouping.attributes) == 1 else [],
        inequality=[
            _inequality(name, _rates(counts, name), policy.entropy_alpha, policy.atkinson_epsilon)
            for name in BENEFITS
        ],
        flagged_against_scored=Distance.between(
            {group: count.tp + count.fp for group, count in counts.items()},
            {group: count.videos for group, count in counts.items()},
        ),
    )


def _rates(counts: Mapping[str, Confusion], name: str) -> dict[str, float]:
    return {group: getattr(count, name) for group, count in counts.items()}


def _pair_gaps(counts: Mapping[str, Confusion]) -> list[PairGap]:
    parity, tpr, fpr = (pairwise_gaps(_rates(counts, name)) for name in ("flagged", "tpr", "fpr"))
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


def _inequality(name: str, rates: Mapping[str, float], alpha: float, epsilon: float) -> Inequality:
    known = [rate for rate in rates.values() if not math.isnan(rate)]
    benefits: Floats = np.array(known if len(known) > 1 else [], dtype=np.float64)
    return Inequality(
        benefit=name,
        generalized_entropy=defined(inequality.generalized_entropy(benefits, alpha)),
        theil_t=defined(inequality.theil_t(benefits)),
        theil_l=defined(inequality.theil_l(benefits)),
        atkinson=defined(inequality.atkinson(benefits, epsilon)),
        coefficient_of_variation=defined(inequality.coefficient_of_variation(benefits)),
    )
