"""The four counts of a set of decisions, and the rates and gaps that follow from them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations
from typing import Literal

from audit.stats.arrays import Bools, Floats
from audit.stats.contrasts import divide
from audit.stats.weights import Weights

Cell = Literal["tn", "fp", "fn", "tp"]
CELLS: tuple[Cell, ...] = ("tn", "fp", "fn", "tp")
"""A video's index in this tuple is 2 if it is fake, plus 1 if it is flagged."""


@dataclass(frozen=True)
class Share:
    """A rate, as cells of the confusion matrix."""

    events: tuple[Cell, ...]
    among: tuple[Cell, ...]


RATES = {
    "flagged": Share(("tp", "fp"), among=CELLS),
    "fpr": Share(("fp",), among=("fp", "tn")),
    "fnr": Share(("fn",), among=("tp", "fn")),
    "tpr": Share(("tp",), among=("tp", "fn")),
    "tnr": Share(("tn",), among=("fp", "tn")),
    "accuracy": Share(("tp", "tn"), among=CELLS),
    "precision": Share(("tp",), among=("tp", "fp")),
}


@dataclass(frozen=True)
class Confusion:
    """The four counts of a set of decisions. A rate with an empty denominator is NaN."""

    tp: float
    fp: float
    tn: float
    fn: float

    @classmethod
    def of(cls, fake: Bools, flagged: Bools | Floats, weights: Weights | None = None) -> Confusion:
        """Count decisions. Given scores in place of decisions, the counts are expected counts."""
        weights = weights or Weights(len(fake))
        flags = weights.weigh(flagged)
        tp, fp = float(flags[fake].sum()), float(flags[~fake].sum())
        fakes, reals = float(weights.each[fake].sum()), float(weights.each[~fake].sum())
        return cls(tp, fp, reals - fp, fakes - tp)

    def __add__(self, other: Confusion) -> Confusion:
        return Confusion(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def videos(self) -> float:
        return self.tp + self.fp + self.tn + self.fn

    def rate(self, name: str) -> float:
        """Work out one of `RATES`."""
        share = RATES[name]
        events = sum(getattr(self, cell) for cell in share.events)
        return divide(events, sum(getattr(self, cell) for cell in share.among))


def pairwise_gaps(rates: Mapping[str, float]) -> dict[tuple[str, str], float]:
    """Give the absolute gap of each pair of groups: LiFT's parity and equalized-odds measures."""
    return {(a, b): abs(rates[a] - rates[b]) for a, b in combinations(rates, 2)}


def spread(values: Iterable[float]) -> float:
    """Give the range of the values that are defined, or NaN with fewer than two."""
    known = [value for value in values if not math.isnan(value)]
    return max(known) - min(known) if len(known) > 1 else math.nan


def benchmark_gaps(groups: Sequence[Confusion]) -> dict[str, float]:
    """Compute the gaps of AI-Face-FairnessBench, all as fractions.

    A group is left out of each term for which its rate is undefined.
    """
    pooled = sum(groups, Confusion(0, 0, 0, 0))

    def rates(name: str) -> list[float]:
        return [rate for group in groups if not math.isnan(rate := group.rate(name))]

    def off_pooled(name: str) -> float:
        gaps = [abs(rate - pooled.rate(name)) for rate in rates(name)]
        return sum(gaps) if len(gaps) > 1 else math.nan

    odds = spread(rates("fpr")), spread(rates("tpr"))
    return {
        "F_FPR": off_pooled("fpr"),
        "F_EO": off_pooled("fpr") + off_pooled("tpr"),
        "F_OAE": spread(rates("accuracy")),
        "F_DP": spread(rates("flagged")),
        "F_MEO": math.nan if any(map(math.isnan, odds)) else max(odds),
    }
