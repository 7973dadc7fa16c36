"""A group's rate over that of everyone, of whom the group is a part."""

from __future__ import annotations

import math
from dataclasses import dataclass

from scipy import special

from audit.stats.contrasts import Contrast, Ratio, divide
from audit.stats.estimates import Estimate, t_quantile
from audit.stats.weights import Weights


@dataclass(frozen=True)
class OverEveryone(Contrast):
    """It rises with the group's ratio to all the others, and so takes its limits from that.

    Everyone is this set's mix of groups. The ratio can never exceed 1 over the group's share.
    """

    to_others: Ratio
    share: float
    """The group's share of everyone's videos."""
    share_variance: float = 0.0
    """That of the share's logit, which is an estimate where labels were sampled."""

    @classmethod
    def of(cls, group: Estimate, others: Estimate, sizes: tuple[Weights, Weights]) -> OverEveryone:
        own, rest = sizes
        variance = sum(map(_vary_log_total, sizes))
        return cls(Ratio.between(group, others), own.total / (own.total + rest.total), variance)

    @property
    def null(self) -> float:
        return 1.0

    @property
    def value(self) -> float:
        group, others = self.to_others.group.value, self.to_others.reference.value
        return divide(group, self.share * group + (1 - self.share) * others)

    def limits(self, alpha: float) -> tuple[float, float]:
        low, high = self.to_others.limits(alpha)
        shares = [self.share]
        if self.share_variance:
            # The same undrawn videos move the share and the ratio, so both go to their limits.
            margin = t_quantile(alpha, math.inf) * math.sqrt(self.share_variance)
            shares = [
                float(special.expit(special.logit(self.share) + m)) for m in (-margin, margin)
            ]
        return min(_pool(low, each) for each in shares), max(_pool(high, each) for each in shares)

    def at_worst(self, missing: float, missing_of_others: float) -> OverEveryone:
        """Count these missing shares of videos as events for the group, and as none for others."""
        ratio = self.to_others
        worst = Ratio(
            ratio.group.with_missing(missing, 1.0),
            ratio.reference.with_missing(missing_of_others, 0.0),
            ratio.correlation,
        )
        own, rest = self.share / (1 - missing), (1 - self.share) / (1 - missing_of_others)
        return OverEveryone(worst, own / (own + rest), self.share_variance)


def _pool(ratio: float, share: float) -> float:
    return divide(1, share + (1 - share) / ratio) if ratio else 0.0


def _vary_log_total(weights: Weights) -> float:
    """Give Horvitz and Thompson's variance of the videos that these stand for, as a share."""
    if not weights.is_sampled:
        return 0.0
    return max(float(weights.each_squared.sum()) - weights.total, 0.0) / weights.total**2
