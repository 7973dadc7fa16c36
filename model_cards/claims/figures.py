"""Estimates of one figure on request, as a vendor's claim asks for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from operator import itemgetter

from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import GroupEstimate, estimate_overall
from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import BY_RATE, Definition, Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.stats.confusion import Cell, Share
from audit.stats.contrasts import Contrast, TwoGroupContrast
from audit.stats.estimates import Estimate, WeightedSum


@dataclass(frozen=True, kw_only=True)
class F1(Estimate):
    """F1, which is a rising function of the rate TP / (TP + FP + FN), and takes its limits."""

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
class Metric:
    """A figure that a claim can name, as a function of one or more measures."""

    title: str
    parts: tuple[Measure, ...]
    combine: Callable[[Sequence[Estimate]], Estimate] = itemgetter(0)


def _define_share(events: tuple[Cell, ...], *others: Cell) -> tuple[Measure]:
    definition = Definition.of_share(Share(events=events, among=(*events, *others)))
    return (replace(BY_RATE["precision"], definition=definition),)


METRICS = {
    **{rate: Metric(measure.title, (measure,)) for rate, measure in BY_RATE.items()},
    "error_rate": Metric("error rate", _define_share(("fp", "fn"), "tp", "tn")),
    "npv": Metric("precision on real videos", _define_share(("tn",), "fn")),
    "f1": Metric("F1 score", _define_share(("tp",), "fp", "fn"), F1.of),
    "f1_real": Metric("F1 score on real videos", _define_share(("tn",), "fp", "fn"), F1.of),
    "balanced_accuracy": Metric(
        "balanced accuracy",
        (BY_RATE["tpr"], BY_RATE["tnr"]),
        lambda parts: WeightedSum.of(parts, (0.5, 0.5)),
    ),
}


@dataclass(frozen=True)
class MetricEstimate:
    """Everyone's figure, a group's, or with a `reference` the group's against that one's."""

    found: Estimate | Contrast | None
    """None where it is undefined."""
    has_enough: bool
    """Whether there are enough people for its interval to mean something."""
    group: str | None = None
    reference: str | None = None
    role: Role = "face"


@dataclass(frozen=True, eq=False)
class MetricEstimator:
    study: Study
    detector: str
    split: str
    metric: Metric

    def estimate_overall(self) -> MetricEstimate:
        parts = [estimate_overall(part, self._select_predictions()) for part in self.metric.parts]
        return MetricEstimate(*self._combine(parts))

    def estimate_by_group(
        self, grouping: Grouping, roles: Sequence[Role]
    ) -> Iterator[MetricEstimate]:
        for role in roles:
            for group, estimate in self._estimate_groups(grouping, role).items():
                yield MetricEstimate(*estimate, group, role=role)

    def estimate_gaps(
        self, grouping: Grouping, roles: Sequence[Role], contrast: type[TwoGroupContrast]
    ) -> Iterator[MetricEstimate]:
        """Contrast every two groups. Two may each be near the reference, and far apart."""
        for role in roles:
            estimates = self._estimate_groups(grouping, role)
            for other, group in combinations((grouping.reference, *grouping.compared), 2):
                (own, has_enough), (theirs, have_enough) = estimates[group], estimates[other]
                gap = contrast.between(own, theirs) if own and theirs else None
                yield MetricEstimate(gap, has_enough and have_enough, group, other, role)

    def _select_predictions(self) -> Predictions:
        return self.study.predictions(self.detector, self.split, self.metric.parts[0])

    def _estimate_groups(
        self, grouping: Grouping, role: Role
    ) -> dict[str, tuple[Estimate | None, bool]]:
        predictions = self._select_predictions()
        view = GroupedPredictions(
            self.study, self.detector, self.split, predictions, grouping, role
        )
        estimators = [view.estimator(part) for part in self.metric.parts]
        return {
            group: self._combine([e.estimate_group(view.members(group), role) for e in estimators])
            for group in grouping.known
        }

    def _combine(self, parts: Sequence[GroupEstimate]) -> tuple[Estimate | None, bool]:
        estimates = [part.estimate for part in parts if part.estimate]
        if len(estimates) < len(parts):
            return None, False
        has_enough = self.study.policy.has_enough(*(part.support for part in parts))
        return self.metric.combine(estimates), has_enough
