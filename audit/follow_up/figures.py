"""The figures that a claim can be about: the audit's own rates, and a few made from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from audit.inputs.measures import BY_RATE, Definition, Measure
from audit.stats.confusion import Cell, Share
from audit.stats.estimates import Estimate, WeightedSum


@dataclass(frozen=True, kw_only=True)
class F1(Estimate):
    """F1 rises with one rate, TP / (TP + FP + FN), and so has that rate's limits."""

    overlap: Estimate

    @classmethod
    def of(cls, parts: Sequence[Estimate]) -> F1:
        (overlap,) = parts
        slope = 2 / (1 + overlap.value) ** 2
        return cls(
            value=_f1(overlap.value),
            variance=slope**2 * overlap.variance,
            influence=None if overlap.influence is None else overlap.influence * slope,
            shrinkage=overlap.shrinkage,
            overlap=overlap.detached(),
        )

    def limits(self, alpha: float) -> tuple[float, float]:
        low, high = self.overlap.limits(alpha)
        return _f1(low), _f1(high)


def _f1(overlap: float) -> float:
    return 2 * overlap / (1 + overlap)


@dataclass(frozen=True)
class Figure:
    title: str
    parts: tuple[Measure, ...]
    combine: Callable[[Sequence[Estimate]], Estimate] = itemgetter(0)


def _share(events: tuple[Cell, ...], *others: Cell) -> tuple[Measure]:
    definition = Definition.of_share(Share(events=events, among=(*events, *others)))
    return (replace(BY_RATE["precision"], definition=definition),)


FIGURES = {
    **{rate: Figure(measure.title, (measure,)) for rate, measure in BY_RATE.items()},
    "error_rate": Figure("error rate", _share(("fp", "fn"), "tp", "tn")),
    "npv": Figure("precision on real videos", _share(("tn",), "fn")),
    "f1": Figure("F1 score", _share(("tp",), "fp", "fn"), F1.of),
    "f1_real": Figure("F1 score on real videos", _share(("tn",), "fp", "fn"), F1.of),
    "balanced_accuracy": Figure(
        "balanced accuracy",
        (BY_RATE["tpr"], BY_RATE["tnr"]),
        lambda parts: WeightedSum.of(parts, (0.5, 0.5)),
    ),
}
