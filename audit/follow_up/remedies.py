"""Remedies that are fitted on some people and judged on others, and which one to recommend."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.follow_up.change_tests import estimate_changes
from audit.inference.estimators import estimate_overall
from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import ACCURACY, ERROR_RATE_BEHIND, FNR, FPR, Measure
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import defined, replaced
from audit.record.comparison import Comparison
from audit.record.follow_ups import AS_AUDITED, Effect, Mitigation, Remedy, RemedyTarget
from audit.record.scales import OwnScale
from audit.stats.arrays import Bools, Floats
from audit.stats.confusion import spread

QUANTILE_KNOTS = 51


class RemedyEvaluation:
    """Fits remedies on half of each group's people, and judges them by face on the other half."""

    def __init__(self, study: Study, detector: str, grouping: Grouping, scale: OwnScale) -> None:
        self.study = study
        self.detector = detector
        self.grouping = grouping
        self._scale = scale
        predictions = study.primary_predictions(detector)
        held_out = self._hold_out(predictions)
        face_is_out = held_out[predictions.clusters.face]
        body_is_out = held_out[predictions.clusters.body]
        self.fitted = predictions[~face_is_out & ~body_is_out]
        self.judged = predictions[face_is_out & body_is_out]
        self._left_out = len(predictions) - len(self.fitted) - len(self.judged)
        for half in (self.fitted, self.judged):
            if len(self._find_large_groups(half, half.answered)) < 2:
                raise AuditError(
                    "A remedy is fitted on half of the people and judged on the rest, so "
                    f"{grouping.name} needs two groups of at least {2 * study.policy.min_people} "
                    "people. Add people."
                )

    def mitigation(self, remedies: list[Remedy]) -> Mitigation:
        fitted, judged = (
            len(np.union1d(s.clusters.face, s.clusters.body)) for s in (self.fitted, self.judged)
        )
        return Mitigation(
            detector=self.detector,
            attribute=self.grouping.name,
            fitted_people=fitted,
            judged_people=judged,
            judged_videos=len(self.judged),
            left_out_videos=self._left_out,
            remedies=[self.judge(Remedy(name=AS_AUDITED), self.judged.score), *remedies],
        )

    def try_post_processing(self) -> Iterator[Remedy]:
        remedies = [self._fit_one_threshold()]
        for rate, fake in (("FPR", False), ("TPR", True)):
            counted = self.fitted.answered & (self.fitted.fake == fake)
            if counted.any():
                remedies += [
                    self._fit_group_thresholds(rate, counted),
                    self._fit_quantile_mapping(rate, counted),
                ]
        return (self.judge(remedy, self._apply(remedy)) for remedy in remedies)

    def judge(self, remedy: Remedy, scores: Floats) -> Remedy:
        """Measure a remedy by its `scores` on the judged videos, read at the audit's threshold."""
        after = replace(self.judged, score=scores)
        by_face: list[tuple[Grouping, Role]] = [(self.grouping, "face")]
        found = []
        if remedy.name != AS_AUDITED:
            found = estimate_changes(self.detector, self.judged, after, by_face, self.study.policy)
        return replaced(
            remedy,
            fpr=estimate_overall(FPR, after).interval(self.study.policy),
            fnr=estimate_overall(FNR, after).interval(self.study.policy),
            accuracy=estimate_overall(ACCURACY, after).interval(self.study.policy),
            fpr_gap=self._measure_gap(FPR, after),
            fnr_gap=self._measure_gap(FNR, after),
            changes=found,
        )

    def _measure_gap(self, measure: Measure, predictions: Predictions) -> float | None:
        outcomes = measure.outcome(predictions)
        groups = self._find_large_groups(predictions, measure.counts(predictions))
        return defined(spread(predictions.share(outcomes, rows) for rows in groups.values()))

    def _hold_out(self, predictions: Predictions) -> Bools:
        """Mark every second person as held out, after shuffling people and sorting by group."""
        group = np.full(predictions.clusters.n_people, -1)
        for role in ("body", "face"):
            group[predictions.clusters.person(role)] = self.grouping.codes[role][predictions.rows]
        shuffled = np.random.default_rng(self.study.policy.seed).permutation(len(group))
        held_out = np.zeros(len(group), dtype=bool)
        held_out[np.lexsort((shuffled, group))[::2]] = True
        return held_out

    def _find_large_groups(self, predictions: Predictions, counted: Bools) -> dict[str, Bools]:
        large = {}
        for group in self.grouping.known:
            rows = counted & self.grouping.members(group, "face", predictions.rows)
            if self.study.policy.has_enough(predictions.clusters[rows].people):
                large[group] = rows
        return large

    def _fit_one_threshold(self) -> Remedy:
        """Find the threshold at which the worst-served group does best.

        Closing the gap alone would be no aim, since flagging nothing does that.
        """
        fitted = self.fitted
        everyone = fitted.histogram(fitted.everything)
        scores = np.unique(everyone.at_rank(np.linspace(0, everyone.total - 1, 201).round()))
        candidates = np.append((scores[1:] + scores[:-1]) / 2, fitted.threshold)
        errors = []
        for rows in self._find_large_groups(fitted, fitted.answered).values():
            fakes, reals = (fitted.histogram(rows & kind) for kind in (fitted.fake, ~fitted.fake))
            missed = [fakes.below(candidates) / fakes.total] if fakes.total else []
            accused = [1 - reals.below(candidates) / reals.total] if reals.total else []
            errors.append(np.mean(missed + accused, axis=0))
        best = np.lexsort((np.abs(candidates - fitted.threshold), np.max(errors, axis=0)))[0]
        return Remedy(name="one new threshold", thresholds={"all": self._state(candidates[best])})

    def _fit_group_thresholds(self, rate: str, counted: Bools) -> Remedy:
        """Find the thresholds that give each group the rate that all have together now."""
        fitted = self.fitted
        thresholds = {}
        target = fitted.share(fitted.flagged, counted)
        for group, rows in self._find_large_groups(fitted, counted).items():
            scores = fitted.histogram(rows)
            wanted = round(target * scores.total)
            # If the audit's threshold gives that rate already, it stays.
            if round(fitted.weights.sum(fitted.flagged & rows)) != wanted:
                flagging_all = target * scores.total >= scores.total - 0.5
                lowest = float(scores.values[0])
                share = wanted / scores.total
                thresholds[group] = self._state(
                    lowest if flagging_all else scores.threshold_for(share)
                )
        return Remedy(
            name=f"thresholds by group, for equal {rate}", needs_group=True, thresholds=thresholds
        )

    def _fit_quantile_mapping(self, rate: str, counted: Bools) -> Remedy:
        """Map each group's quantiles onto those of all: LiFT's equality of opportunity."""
        levels = np.linspace(0, 1, QUANTILE_KNOTS)
        mappings = {}
        common = self._scale.to_own_finite(self.fitted.histogram(counted).quantiles(levels))
        ends = self._scale.to_own_finite(np.array([0.0, 1.0])).tolist()
        for group, rows in self._find_large_groups(self.fitted, counted).items():
            own = self._scale.to_own_finite(self.fitted.histogram(rows).quantiles(levels))
            points = pd.Series(common).groupby(own).mean()
            line = {end: end for end in ends} | points.to_dict()
            mappings[group] = sorted(line.items())
        return Remedy(name=f"score mapping, for equal {rate}", needs_group=True, mappings=mappings)

    def _state(self, cut: float) -> float:
        scores = self.study.predictions(self.detector).score
        return self._scale.state_among(cut, scores)

    def _apply(self, remedy: Remedy) -> Floats:
        judged = self.judged
        scores = self.judged.score.copy()
        for group in (*remedy.thresholds, *remedy.mappings):
            rows = judged.answered.copy()
            if remedy.needs_group:
                rows &= self.grouping.members(group, "face", judged.rows)
            if group in remedy.mappings:
                mapped = np.interp(
                    self._scale.to_own_finite(scores[rows]), *np.transpose(remedy.mappings[group])
                )
                scores[rows] = self._scale.to_internal(mapped)
            else:
                cut = self._scale.to_internal(remedy.thresholds[group])
                scores[rows] = np.where(scores[rows] >= cut, np.inf, -np.inf)
        return scores


WORTHWHILE = 0.25
"""The share of a gap that must go, and the share of that which the worse-off group must gain."""
SHOWS_FROM = 1.25
"""The ratio from which a gap is there to be closed, among the people who are held out."""
NOTICEABLE = 0.05
MOST_ADDED_ERROR = 0.02
"""In the mean of the overall FPR and FNR."""


def add_recommendation(tried: Mitigation, findings: Sequence[Comparison]) -> Mitigation:
    """Judge the remedies by the first of the findings that is about errors in their attribute.

    Without such a finding nothing is recommended, since a remedy would only chase noise.
    """
    rows = [
        r for r in findings if r.attribute_of_people == tried.attribute and r.errors_in_question
    ]
    audited, *remedies = tried.remedies
    aim = next(filter(None, (_find_target(row, remedies[0]) for row in rows)), None)
    if aim is None:
        return replaced(tried, has_finding=bool(rows))
    remedies = [replaced(each, effect=_classify_effect(each, audited, aim)) for each in remedies]
    helpful = [each for each in remedies if each.effect is Effect.HELPS]
    best = min(helpful, key=lambda each: (each.needs_group, _mean_error(each)), default=None)
    return replaced(
        tried,
        remedies=[audited, *remedies],
        has_finding=True,
        aim=aim,
        recommended=best and best.name,
    )


def _find_target(row: Comparison, remedy: Remedy) -> RemedyTarget | None:
    """Name a finding's two sides, if both have errors of its kind among the people held out."""
    assert row.errors_in_question is not None
    rate = str(row.errors_in_question.rate)
    before = {
        change.group: change.before
        for change in remedy.changes
        if change.measure == rate and change.reference is None
        if change.group is not None and change.before is not None
    }
    if row.worse_off not in before or len(before) < 2:
        return None
    other = row.reference if row.worse_off == row.group else row.group
    if other not in before:  # Everyone else.
        other = min(before.keys() - {row.worse_off}, key=lambda group: (before[group], group))
    shows = before[row.worse_off] > SHOWS_FROM * before[other]
    return RemedyTarget(rate=rate, worse_off=row.worse_off, other=other, shows=shows)


def _classify_effect(remedy: Remedy, audited: Remedy, aim: RemedyTarget) -> Effect:
    worse, better = (
        _get_before_and_after(remedy, aim, side) for side in (aim.worse_off, aim.other)
    )
    gap = worse[0] - better[0]
    narrowing = gap - abs(worse[1] - better[1])
    widening = max(
        (remedy.fpr_gap or 0) - (audited.fpr_gap or 0),
        (remedy.fnr_gap or 0) - (audited.fnr_gap or 0),
    )
    if not aim.shows or narrowing < WORTHWHILE * gap or not _ratio_falls(worse, better):
        return Effect.WIDENS if widening > NOTICEABLE else Effect.LITTLE
    if worse[0] - worse[1] < WORTHWHILE * narrowing:
        return Effect.LEVELS_DOWN
    if widening > max(NOTICEABLE, narrowing / 2):
        return Effect.MOVES
    if _mean_error(remedy) - _mean_error(audited) > MOST_ADDED_ERROR:
        return Effect.COSTS
    changes = [remedy.change(str(each.rate), aim.other) for each in ERROR_RATE_BEHIND.values()]
    if sum(change.change or 0 for change in changes if change) > 2 * NOTICEABLE:
        return Effect.SHIFTS
    relief = remedy.change(aim.rate, aim.worse_off)
    return Effect.HELPS if relief and relief.verdict == "better" else Effect.MAY_HELP


def _get_before_and_after(remedy: Remedy, aim: RemedyTarget, group: str) -> tuple[float, float]:
    change = remedy.change(aim.rate, group)
    return (change.before or 0.0, change.after or 0.0) if change else (0.0, 0.0)


def _ratio_falls(worse: tuple[float, float], better: tuple[float, float]) -> bool:
    """Whether the ratio falls. Findings are ratios, so scaling both sides alike mends none."""
    if min(better) == 0:
        return True
    return bool(worse[1] / better[1] <= (worse[0] / better[0]) ** (1 - WORTHWHILE))


def _mean_error(remedy: Remedy) -> float:
    rates = [rate.value for rate in (remedy.fpr, remedy.fnr) if rate.value is not None]
    return sum(rates) / len(rates)
