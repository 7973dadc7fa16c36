"""The four counts of a set of decisions, and the rates and gaps that follow from them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations

from audit.stats.arrays import Bools, Floats
from audit.stats.contrasts import divide


@dataclass(frozen=True)
class Confusion:
    """A rate with an empty denominator is NaN."""

    tp: float
    fp: float
    tn: float
    fn: float

    @classmethod
    def of(cls, fake: Bools, flagged: Bools | Floats) -> Confusion:
        """Given scores in place of decisions, the counts are expected counts."""
        tp, fp = float(flagged[fake].sum()), float(flagged[~fake].sum())
        fakes = int(fake.sum())
        return cls(tp, fp, len(fake) - fakes - fp, fakes - tp)

    def __add__(self, other: Confusion) -> Confusion:
        return Confusion(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def videos(self) -> float:
        return self.tp + self.fp + self.tn + self.fn

    @property
    def tpr(self) -> float:
        return divide(self.tp, self.tp + self.fn)

    @property
    def fnr(self) -> float:
        return divide(self.fn, self.tp + self.fn)

    @property
    def fpr(self) -> float:
        return divide(self.fp, self.fp + self.tn)

    @property
    def tnr(self) -> float:
        return divide(self.tn, self.fp + self.tn)

    @property
    def precision(self) -> float:
        return divide(self.tp, self.tp + self.fp)

    @property
    def accuracy(self) -> float:
        return divide(self.tp + self.tn, self.videos)

    @property
    def flagged(self) -> float:
        return divide(self.tp + self.fp, self.videos)


RATES = ("flagged", "fpr", "fnr", "tpr", "tnr", "accuracy", "precision")


def pairwise_gaps(rates: Mapping[str, float]) -> dict[tuple[str, str], float]:
    """The absolute gap of each pair of groups: LiFT's parity and equalized-odds measures."""
    return {(a, b): abs(rates[a] - rates[b]) for a, b in combinations(rates, 2)}


def spread(values: Iterable[float]) -> float:
    """The largest minus the smallest of those defined; NaN with fewer than two."""
    known = [value for value in values if not math.isnan(value)]
    return max(known) - min(known) if len(known) > 1 else math.nan


def benchmark_gaps(groups: Sequence[Confusion]) -> dict[str, float]:
    """The gaps of AI-Face-FairnessBench, all as fractions.

    A group is left out of each term for which its rate is undefined.
    """
    pooled = sum(groups, Confusion(0, 0, 0, 0))

    def rates(name: str) -> list[float]:
        return [rate for group in groups if not math.isnan(rate := getattr(group, name))]

    def off_pooled(name: str) -> float:
        gaps = [abs(rate - getattr(pooled, name)) for rate in rates(name)]
        return sum(gaps) if len(gaps) > 1 else math.nan

    odds = spread(rates("fpr")), spread(rates("tpr"))
    return {
        "F_FPR": off_pooled("fpr"),
        "F_EO": off_pooled("fpr") + off_pooled("tpr"),
        "F_OAE": spread(rates("accuracy")),
        "F_DP": spread(rates("flagged")),
        "F_MEO": math.nan if any(map(math.isnan, odds)) else max(odds),
    }
