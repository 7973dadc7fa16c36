"""When a rate changed, and for whom. docs/methods/logs.md describes the rule."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from audit.inference.estimators import make_estimator, make_interval
from audit.inference.gap import is_inside
from audit.inference.stratified import mantel_haenszel
from audit.inputs.groups import Grouping
from audit.inputs.measures import NO_ANSWER, Measure
from audit.inputs.strata import MAX_STRATA
from audit.over_time.periods import Periods
from audit.record.timeline import RateChange
from audit.stats.arrays import Bools
from audit.stats.change_points import Step, compute_likelihoods, find_steps
from audit.stats.contrasts import Ratio
from audit.stats.estimates import t_quantile


@dataclass(frozen=True, eq=False)
class Subject:
    """A group, or without a grouping everyone."""

    grouping: Grouping | None
    group: str | None
    members: Bools


@dataclass(frozen=True, eq=False)
class Change:
    subject: Subject
    step: Step
    record: RateChange


def list_followed_measures(periods: Periods) -> list[Measure]:
    """List the rates that are tested. The share flagged is none: it moves with the fakes."""
    study = periods.study
    lacks_answers = not periods.predictions(NO_ANSWER).answered.all()
    followed = (each for each in study.supported_measures if each.followed)
    return [each for each in followed if each is not NO_ANSWER or lacks_answers]


def find_changes(periods: Periods) -> list[Change]:
    if len(periods.starts) < 2:
        return []
    searches = [_Search(periods, measure) for measure in list_followed_measures(periods)]
    # A rate may change and change back, so every stretch of periods is a test.
    tests = sum(len(each.subjects) for each in searches) * math.comb(len(periods.starts), 2)
    found = [change for each in searches for change in each.run(periods.study.policy.alpha / tests)]
    return sorted(found, key=lambda change: -change.step.gain)


class _Search:
    """Looks for the steps of one rate."""

    def __init__(self, periods: Periods, measure: Measure) -> None:
        self._periods = periods
        self._policy = periods.study.policy
        whole = periods.predictions(measure)
        self._predictions = predictions = whole[measure.counts(whole)]
        self._numbers = periods.numbers[predictions.rows]
        profiles = periods.study.encode_profiles(predictions.rows)
        by_size = np.argsort(np.argsort(-predictions.weights.sum_by(profiles), kind="stable"))
        self._strata = np.minimum(by_size, MAX_STRATA - 1)[profiles]  # The smallest are pooled.
        self._estimator = make_estimator(measure, predictions, self._strata)
        self.subjects = [Subject(None, None, predictions.everything)] + [
            Subject(grouping, group, grouping.members(group, "face", predictions.rows))
            for grouping in [*periods.study.groupings, *periods.study.ranges]
            if self._policy.tolerance(grouping.name).checked
            for group in grouping.known
        ]

    def run(self, alpha: float) -> list[Change]:
        """Keep the clearest changes, and those that are more than an echo of them.

        If one country's rate doubles, that of women rises too, and says nothing of women.
        """
        found = [change for subject in self.subjects for change in self._find(subject, alpha)]
        found.sort(key=lambda change: (change.subject.grouping is None, -change.step.gain))
        kept: list[Change] = []
        for change in found:
            rests = self._list_rests(change, kept)
            if all(self._test(change.subject, rest, change.step, alpha) for rest in rests):
                kept.append(change)
        return kept

    def _find(self, subject: Subject, alpha: float) -> Iterator[Change]:
        members = subject.members
        events = self._estimator.values[members]
        if not len(events) or np.ptp(events) == 0:
            return
        likelihoods = compute_likelihoods(
            events,
            self._predictions.weights[members],
            self._numbers[members],
            np.unique(self._strata[members], return_inverse=True)[1],
            len(self._periods.starts),
        )
        ratios: dict[Step, Ratio | None] = {}

        def stands(step: Step) -> bool:
            # The likelihood knows of no people, and intervals over small strata err far in a tail.
            if 2 * step.gain < t_quantile(alpha, math.inf) ** 2:
                return False
            ratios[step] = self._test(subject, members, step, alpha)
            return ratios[step] is not None

        for step in find_steps(likelihoods, stands):
            yield Change(subject, step, self._describe(subject, step, ratios[step]))

    def _test(self, subject: Subject, members: Bools, step: Step, alpha: float) -> Ratio | None:
        """Give the ratio of after to before, if it is significant and outside the policy's band."""
        names = [subject.grouping.name] if subject.grouping else []
        band = self._policy.tolerance(*names).band
        # Odds move further than rates do, so this only saves time.
        if is_inside(math.exp(2 * step.shift), band):
            return None
        after, before = self._split(members, step)
        pairs = [
            (
                self._estimator.estimate_group(after & stratum, "face"),
                self._estimator.estimate_group(before & stratum, "face"),
            )
            for code in np.intersect1d(self._strata[after], self._strata[before])
            for stratum in [self._strata == code]
        ]
        clusters = self._predictions.clusters
        if not pairs or not self._policy.has_enough(
            clusters[after].people, clusters[before].people
        ):
            return None
        ratio = Ratio.between(*mantel_haenszel(pairs))
        if math.isnan(ratio.value) or is_inside(ratio.value, band):
            return None
        return ratio if ratio.p_value() < alpha else None

    def _split(self, members: Bools, step: Step) -> tuple[Bools, Bools]:
        within = members & (self._numbers >= step.start) & (self._numbers < step.end)
        return within & (self._numbers >= step.at), within & (self._numbers < step.at)

    def _list_rests(self, change: Change, kept: Sequence[Change]) -> Iterator[Bools]:
        """For each other attribute, mark the members outside its groups that changed likewise."""
        step, own = change.step, change.subject
        alike = [
            other.subject
            for other in kept
            if other.subject.grouping not in (None, own.grouping)
            if step.start < other.step.at < step.end and other.step.shift * step.shift > 0
        ]
        for grouping in dict.fromkeys(each.grouping for each in alike):
            assert grouping is not None
            changed = [each.members for each in alike if each.grouping is grouping]
            if len(changed) < len(grouping.known):
                yield own.members & ~np.any(changed, axis=0)

    def _describe(self, subject: Subject, step: Step, ratio: Ratio | None) -> RateChange:
        predictions, values = self._predictions, self._estimator.values
        after, before = self._split(subject.members, step)
        return RateChange(
            attribute=subject.grouping.name if subject.grouping else None,
            group=subject.group,
            rate=str(self._estimator.measure.rate),
            period=self._periods.starts[step.at],
            before=predictions.share(values, before),
            after=predictions.share(values, after),
            ratio=make_interval(ratio, self._policy, self._policy.min_people),
            provisional=self._periods.study.data.lacks_ids(predictions.rows[subject.members]),
        )
