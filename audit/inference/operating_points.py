"""A detector's error rates at the audited threshold, and at those that its scores set."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from audit.inference.estimators import GroupEstimate, estimate_overall, make_estimator
from audit.inputs.cells import HIGHEST, LOWEST
from audit.inputs.data import Layer, Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import FNR, FPR, Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.record.fields import Interval
from audit.record.points import (
    TARGET_FPRS,
    DetCurve,
    FalsePositives,
    OperatingPoint,
    PointName,
    PointRate,
)
from audit.record.scales import OwnScale
from audit.rule import CLUSTERING_FOR_RATE, CLUSTERING_FOR_THRESHOLD
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.estimates import Rate
from audit.stats.histogram import Histogram
from audit.stats.thresholds import ABOVE_ALL, ErrorCurve, ThresholdLuck, borrow_design_effect

MOST_PAIRS = 200
"""With more pairs of a group and an attack, only the audited point and the EER have them."""


@dataclass(frozen=True, eq=False)
class _Threshold:
    cut: float
    """From 0 to 1."""
    videos: dict[Measure, Predictions]
    """Those that count in each error rate, judged at this threshold."""
    luck: ThresholdLuck | None = None
    """None for the audited one, which is taken as fixed."""
    setters: dict[Measure, Rate] = field(default_factory=dict)
    """Everyone's rates that set it."""


class DetectorPoints:
    """One detector's operating points and DET curves, on the primary split."""

    def __init__(self, study: Study, detector: str, scale: OwnScale) -> None:
        self._study = study
        self._detector = detector
        self._scale = scale
        self._has_scores = study.data.score_kind(detector) != "decision"
        self._groupings = [*study.groupings, *study.ranges]

    def estimate(self) -> list[OperatingPoint]:
        """Estimate the points that the labels and the scores give."""
        audited = self._select("decisions")
        if not audited:
            return []
        points = [
            self._build("audited", _Threshold(self._study.threshold(self._detector)[0], audited))
        ]
        if not self._can_move(FPR):
            return points
        if self._can_move(FNR):
            points.append(self._build("eer", *self._set_equal_rates()))
        return points + [self._build(name, self._set_fpr(fpr)) for name, fpr in TARGET_FPRS.items()]

    def estimate_misses(self, fpr: float) -> Interval:
        """Estimate everyone's miss rate at any false positive rate."""
        if not (self._can_move(FPR) and self._can_move(FNR)):
            return Interval()
        threshold = self._set_fpr(fpr)
        return next(self._estimate_rates(threshold, FNR, threshold.videos[FNR])).figure

    def estimate_at(self, cut: float) -> list[PointRate]:
        """Estimate the error rates at a threshold that is taken as fixed."""
        threshold = _Threshold(cut, self._judge_at(cut))
        return list(self._list_rates(threshold, with_pairs=False))

    def find_equal_threshold(self) -> float | None:
        is_possible = self._can_move(FPR) and self._can_move(FNR)
        return self.state(self._curve.find_equal_cut()) if is_possible else None

    def state(self, cut: float) -> float | None:
        """Give a threshold on the detector's own scale, so that it flags the same videos."""
        if not self._has_scores or cut >= ABOVE_ALL:
            return None
        data, videos = self._study.data, self._study.predictions(self._detector)
        if LOWEST not in data.scores:
            return self._scale.state_among(cut, videos.score)
        # A bin is flagged as a whole, so the threshold must lie between two bins' videos.
        ends = data.scores.iloc[videos.rows]
        spared = ends[HIGHEST].to_numpy()[videos.score < cut].max(initial=-math.inf)
        flagged = ends[LOWEST].to_numpy()[videos.score >= cut].min(initial=math.inf)
        cut = min(max(cut, math.nextafter(spared, math.inf)), flagged)
        return None if cut >= ABOVE_ALL else self._scale.state_between(cut, spared, flagged)

    def trace_det_curves(self) -> Iterator[DetCurve]:
        if not (self._can_move(FPR) and self._can_move(FNR)):
            return
        yield DetCurve(points=self._curve.trace())
        for grouping in self._groupings:
            for role in self._study.roles:
                for group in grouping.groups:
                    sides = [
                        _make_histogram(side, grouping.members(group, role, side.rows))
                        for side in self._scored.values()
                    ]
                    if all(side.total for side in sides):
                        points = ErrorCurve(*sides).trace()
                        yield DetCurve(
                            attribute=grouping.name, group=group, role=role, points=points
                        )

    def _select(self, layer: Layer) -> dict[Measure, Predictions]:
        study = self._study
        found = study.predictions(self._detector, study.data.primary_split, layer=layer)
        counted = {measure: measure.counts(found) for measure in (FPR, FNR)}
        return {measure: found[rows] for measure, rows in counted.items() if rows.any()}

    @cached_property
    def _scored(self) -> dict[Measure, Predictions]:
        return self._select("scores")

    def _can_move(self, measure: Measure) -> bool:
        videos = self._scored.get(measure) if self._has_scores else None
        return videos is not None and bool(videos.answered.any())

    @cached_property
    def _curve(self) -> ErrorCurve:
        reals = self._scored[FPR]
        fakes = self._scored.get(FNR, reals[~reals.everything])
        return ErrorCurve(*(_make_histogram(side, side.everything) for side in (reals, fakes)))

    def _judge_at(self, cut: float) -> dict[Measure, Predictions]:
        moved = {measure: replace(each, threshold=cut) for measure, each in self._scored.items()}
        if not self._study.data.weights.is_sampled:
            return moved
        profiles = self._study.encode_profiles
        return {measure: each.with_heaviest(profiles(each.rows)) for measure, each in moved.items()}

    def _set_fpr(self, target: float) -> _Threshold:
        cut = self._curve.find_cut(target)
        videos = self._judge_at(cut)
        fpr = _estimate_rate(FPR, videos)
        setter = self._allow_for_clustering(FPR, fpr, CLUSTERING_FOR_THRESHOLD * target)
        luck = ThresholdLuck.at_fpr(self._curve, target, setter, self._study.policy.alpha)
        shown = self._allow_for_clustering(FPR, fpr, CLUSTERING_FOR_RATE * target)
        return _Threshold(cut, videos, luck, {FPR: shown})

    def _set_equal_rates(self) -> tuple[_Threshold, Interval]:
        policy, cut = self._study.policy, self._curve.find_equal_cut()
        videos = self._judge_at(cut)
        rates = {measure: _estimate_rate(measure, videos) for measure in (FPR, FNR)}
        luck = ThresholdLuck.at_equal_rates(self._curve, rates[FPR], rates[FNR], policy.alpha)
        value = (rates[FPR].value + rates[FNR].value) / 2
        shown = {
            measure: self._allow_for_clustering(measure, rate, CLUSTERING_FOR_RATE * value)
            for measure, rate in rates.items()
        }
        eer = Interval(value=value)
        if policy.has_enough(*(each.clusters.people for each in videos.values())):
            found = luck.estimate_equal_rate(self._curve, shown[FPR], shown[FNR])
            low, high = found.limits(policy.alpha)
            eer = Interval(value=value, low=min(low, value), high=max(high, value))
        return _Threshold(cut, videos, luck, shown), eer

    def _allow_for_clustering(self, measure: Measure, rate: Rate, commoner: float) -> Rate:
        find = self._curve.find_cut if measure is FPR else self._curve.find_cut_for_misses
        videos = self._judge_at(find(min(commoner, 0.5)))
        return borrow_design_effect(rate, _estimate_rate(measure, videos))

    def _build(
        self, name: PointName, threshold: _Threshold, eer: Interval | None = None
    ) -> OperatingPoint:
        reals = threshold.videos.get(FPR)
        with_pairs = name in ("audited", "eer") or self._pairs <= MOST_PAIRS
        return OperatingPoint(
            name=name,
            threshold=self._state_audited() if name == "audited" else self.state(threshold.cut),
            false_positives=None if reals is None else count_false_positives(reals, reals.flagged),
            eer=eer,
            rates=list(self._list_rates(threshold, with_pairs=with_pairs)),
        )

    def _state_audited(self) -> float | None:
        cut, source = self._study.threshold(self._detector)
        is_stated = self._has_scores and source != "target_fpr"
        return self._scale.state(cut) if is_stated else self.state(cut)

    @cached_property
    def _pairs(self) -> int:
        study = self._study
        groups = sum(len(each.groups) for each in self._groupings) * len(study.roles)
        return groups * len(study.attacks.present) if study.attacks else 0

    def _list_rates(self, threshold: _Threshold, *, with_pairs: bool) -> Iterator[PointRate]:
        for measure, videos in threshold.videos.items():
            yield from self._estimate_rates(threshold, measure, videos)
        for measure, videos in threshold.videos.items():
            for grouping in self._groupings:
                for role in self._study.roles_for(measure):
                    yield from self._estimate_groups(threshold, measure, videos, grouping, role)
        attacks, fakes = self._study.attacks, threshold.videos.get(FNR)
        if attacks is None or fakes is None:
            return
        codes = attacks.codes[fakes.rows]
        rows = {code: {"method": attack} for attack, code in attacks.present.items()}
        yield from self._estimate_rates(threshold, FNR, fakes, codes, rows)
        crossed = [each for each in self._groupings if with_pairs and each.name != attacks.column]
        for attack, code in attacks.present.items():
            own = fakes[codes == code]
            for grouping in crossed:
                for role in self._study.roles:
                    yield from self._estimate_groups(threshold, FNR, own, grouping, role, attack)

    def _estimate_groups(
        self,
        threshold: _Threshold,
        measure: Measure,
        videos: Predictions,
        grouping: Grouping,
        role: Role,
        attack: str | None = None,
    ) -> Iterator[PointRate]:
        names = {"attribute": grouping.name, "role": role, "method": attack}
        rows = {code: names | {"group": group} for code, group in enumerate(grouping.groups)}
        codes = grouping.codes[role][videos.rows]
        found = self._estimate_rates(threshold, measure, videos, codes, rows, role)
        return (row for row in found if row.videos or attack is None)

    def _estimate_rates(
        self,
        threshold: _Threshold,
        measure: Measure,
        videos: Predictions,
        codes: Ints | None = None,
        rows: Mapping[int, Mapping[str, str | None]] | None = None,
        role: Role = "face",
    ) -> Iterator[PointRate]:
        """Estimate a rate for the videos of each code in `rows`, or else for all of them."""
        codes = np.zeros(len(videos), dtype=np.int64) if codes is None else codes
        estimator = make_estimator(measure, videos, codes)
        luck = threshold.luck
        cuts = (luck.lenient, luck.strict) if luck else ()
        errors = [measure.outcome(replace(videos, threshold=cut)) for cut in cuts]
        for code, names in (rows or {0: {}}).items():
            found = estimator.estimate_group(codes == code, role)
            if not names and measure in threshold.setters:
                found = replace(found, estimate=threshold.setters[measure])
            yield PointRate.model_validate(
                {**names}
                | {
                    "rate": measure.rate,
                    "figure": self._make_interval(found, measure, luck, errors),
                    "events": estimator.events(found),
                    "videos": found.videos,
                    "people": found.people,
                }
            )

    def _make_interval(
        self,
        found: GroupEstimate,
        measure: Measure,
        luck: ThresholdLuck | None,
        errors: list[Bools | Floats],
    ) -> Interval:
        """`errors` marks them at the most lenient and at the strictest likely threshold."""
        policy = self._study.policy
        if luck is None or found.estimate is None or not policy.has_enough(found.support):
            return found.interval(policy)
        lenient, strict = (found.weights.mean(each[found.rows]) for each in errors)
        low, high = luck.widen(found.estimate, (lenient, strict), rises=measure is FNR)
        return Interval(value=found.value, low=low, high=high)


def count_false_positives(predictions: Predictions, flagged: Bools) -> FalsePositives:
    marked = flagged & ~predictions.fake
    return FalsePositives(
        videos=predictions.count(marked), people=predictions.clusters[marked].people
    )


def _estimate_rate(measure: Measure, videos: dict[Measure, Predictions]) -> Rate:
    rate = estimate_overall(measure, videos[measure]).estimate
    assert isinstance(rate, Rate)
    return rate


def _make_histogram(videos: Predictions, among: Bools) -> Histogram:
    """A video without an answer stays on its side of every threshold."""
    silence = math.inf if videos.no_answer == "fake" else -math.inf
    scores = np.where(videos.answered[among], videos.score[among], silence)
    return Histogram.of(scores, videos.weights[among])
