"""Remedies that are fitted on some people and judged on others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from audit.errors import AuditError
from audit.follow_up.changes import Change, changes
from audit.inference.estimators import estimator_for
from audit.inputs.groups import Grouping
from audit.inputs.measures import MEASURES
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study, threshold_for_fpr
from audit.model import Model, defined
from audit.record.interval import Interval
from audit.stats.arrays import Bools, Floats
from audit.stats.confusion import spread

AS_AUDITED = "as audited"
NEEDS_GROUP = (
    "Remedies by group need each person's group at the moment of decision. Treating people "
    "differently by it may be unlawful: ask counsel first."
)
KNOTS = 51


class Remedy(Model):
    name: str
    needs_group: bool = False
    thresholds: dict[str, float] = Field(default_factory=dict)
    """By group, or under `all`. A group that is not listed keeps the audit's threshold."""
    mappings: dict[str, list[tuple[float, float]]] = Field(default_factory=dict)
    """By group: the points of a line from the detector's score to the new one."""
    checkpoint: str | None = None
    fpr: Interval = Interval()
    fnr: Interval = Interval()
    accuracy: Interval = Interval()
    fpr_gap: float | None = None
    fnr_gap: float | None = None
    """From the lowest group's rate to the highest's, among groups with enough people."""
    changes: list[Change] = Field(default_factory=list)

    @property
    def error_gap(self) -> float | None:
        return max((gap for gap in (self.fpr_gap, self.fnr_gap) if gap is not None), default=None)


class Mitigation(Model):
    detector: str
    attribute: str
    fitted_people: int
    judged_people: int
    judged_videos: int
    left_out_videos: int
    """Swaps between a person who was fitted on and one who was judged."""
    remedies: list[Remedy]

    def results(self) -> pd.DataFrame:
        """A row for each remedy, on the people who were held out."""
        return pd.DataFrame(
            {
                "remedy": remedy.name,
                **{name: getattr(remedy, name).value for name in ("accuracy", "fpr", "fnr")},
                **remedy.model_dump(include={"fpr_gap", "fnr_gap", "needs_group", "checkpoint"}),
            }
            for remedy in self.remedies
        )


class Trial:
    """One detector and one attribute, by face, with each group's people dealt into two halves."""

    def __init__(self, study: Study, detector: str, grouping: Grouping) -> None:
        self.study, self.detector, self.grouping = study, detector, grouping
        data = study.data
        predictions = study.predictions(detector)[data.splits[data.primary_split]]
        held_out, clusters = self._held_out(predictions), predictions.clusters
        self.fitted = predictions[~held_out[clusters.face] & ~held_out[clusters.body]]
        self.judged = predictions[held_out[clusters.face] & held_out[clusters.body]]
        self._left_out = len(predictions) - len(self.fitted) - len(self.judged)
        if (
            min(len(self._large_groups(half, half.answered)) for half in (self.fitted, self.judged))
            < 2
        ):
            raise AuditError(
                "A remedy is fitted on half of the people and judged on the rest, so "
                f"{grouping.name} "
                f"needs two groups of at least {2 * study.policy.min_people} people. Add people."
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

    def without_retraining(self) -> Iterator[Remedy]:
        remedies = [self._one_threshold()]
        for rate, fake in (("FPR", False), ("TPR", True)):
            counted = self.fitted.answered & (self.fitted.fake == fake)
            if counted.any():
                remedies += [self._thresholds(rate, counted), self._mapping(rate, counted)]
        return (self.judge(remedy, self._applied(remedy)) for remedy in remedies)

    def judge(self, remedy: Remedy, scores: Floats) -> Remedy:
        """`scores` are the remedy's on the judged videos, to be read at the audit's threshold."""
        after, policy = replace(self.judged, score=scores), self.study.policy
        found: dict[str, object] = {}
        for name in ("fpr", "fnr", "accuracy"):
            estimator = estimator_for(
                MEASURES[f"{name}_ratio"], after, np.zeros(len(after), dtype=np.int64)
            )
            side = estimator.estimate_group(after.everything, "face")
            found[name] = Interval.of(
                side.estimate, policy.alpha, testable=side.support >= policy.min_people
            )
            if name != "accuracy":
                groups = self._large_groups(after, estimator.counted).values()
                found[f"{name}_gap"] = defined(
                    spread(float(estimator.values[g].mean()) for g in groups)
                )
        if remedy.name != AS_AUDITED:
            found["changes"] = changes(
                self.detector, self.judged, after, [(self.grouping, "face")], policy
            )
        return remedy.model_copy(update=found)

    def _held_out(self, predictions: Predictions) -> Bools:
        """By person number. People are shuffled, put in order of group, and take turns."""
        group = np.full(predictions.clusters.n_people, -1)
        for role in ("body", "face"):
            group[getattr(predictions.clusters, role)] = self.grouping.codes[role][predictions.rows]
        luck = np.random.default_rng(self.study.policy.seed).permutation(len(group))
        held_out = np.zeros(len(group), dtype=bool)
        held_out[np.lexsort((luck, group))[::2]] = True
        return held_out

    def _large_groups(self, predictions: Predictions, counted: Bools) -> dict[str, Bools]:
        members = {
            g: counted & self.grouping.members(g, "face", predictions.rows)
            for g in self.grouping.known
        }
        needed = self.study.policy.min_people
        return {
            g: rows for g, rows in members.items() if predictions.clusters[rows].people >= needed
        }

    def _one_threshold(self) -> Remedy:
        """The one at which the worst-served group does best. Closing the gap alone would be no
        aim, since flagging nothing does that."""
        fitted = self.fitted
        scores = np.unique(
            np.quantile(fitted.score[fitted.answered], np.linspace(0, 1, 201), method="nearest")
        )
        candidates = np.append((scores[1:] + scores[:-1]) / 2, fitted.threshold)
        errors = []
        for rows in self._large_groups(fitted, fitted.answered).values():
            fakes, reals = (
                np.sort(fitted.score[rows & kind]) for kind in (fitted.fake, ~fitted.fake)
            )
            missed = [fakes.searchsorted(candidates) / len(fakes)] if len(fakes) else []
            accused = [1 - reals.searchsorted(candidates) / len(reals)] if len(reals) else []
            errors.append(np.mean(missed + accused, axis=0))
        best = np.lexsort((np.abs(candidates - fitted.threshold), np.max(errors, axis=0)))[0]
        return Remedy(name="one new threshold", thresholds={"all": float(candidates[best])})

    def _thresholds(self, rate: str, counted: Bools) -> Remedy:
        """Each group is given the rate that all have together now."""
        fitted, thresholds = self.fitted, {}
        target = float(fitted.flagged[counted].mean())
        for group, rows in self._large_groups(fitted, counted).items():
            scores = fitted.score[rows]
            # If the audit's threshold gives that rate already, it stays.
            if fitted.flagged[rows].sum() != round(target * len(scores)):
                flagging_all = target * len(scores) >= len(scores) - 0.5
                share = round(target * len(scores)) / len(scores)
                thresholds[group] = (
                    float(scores.min()) if flagging_all else threshold_for_fpr(scores, share)
                )
        return Remedy(
            name=f"thresholds by group, for equal {rate}", needs_group=True, thresholds=thresholds
        )

    def _mapping(self, rate: str, counted: Bools) -> Remedy:
        """LiFT's equality of opportunity: each group's quantiles become those of all together."""
        levels, mappings = np.linspace(0, 1, KNOTS), {}
        common = np.quantile(self.fitted.score[counted], levels)
        for group, rows in self._large_groups(self.fitted, counted).items():
            own = np.quantile(self.fitted.score[rows], levels)
            points = pd.Series(common).groupby(own).mean()
            line = {0.0: 0.0, 1.0: 1.0} | dict(
                zip(points.index.tolist(), points.tolist(), strict=True)
            )
            mappings[group] = sorted(line.items())
        return Remedy(name=f"score mapping, for equal {rate}", needs_group=True, mappings=mappings)

    def _applied(self, remedy: Remedy) -> Floats:
        judged, scores = self.judged, self.judged.score.copy()
        for group in (*remedy.thresholds, *remedy.mappings):
            rows = judged.answered.copy()
            if remedy.needs_group:
                rows &= self.grouping.members(group, "face", judged.rows)
            if group in remedy.mappings:
                scores[rows] = np.interp(scores[rows], *np.transpose(remedy.mappings[group]))
            else:
                scores[rows] = np.where(scores[rows] >= remedy.thresholds[group], np.inf, -np.inf)
        return scores
