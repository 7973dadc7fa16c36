"""Detectors' errors at a common false positive rate, alone and in paired comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.predictions import Predictions
from audit.record.ranking import GroupErrors
from audit.stats.arrays import Bools, Floats
from audit.stats.contrasts import PairedDifference, Term, estimate_paired_difference
from audit.stats.roc import Roc


@dataclass(frozen=True, eq=False)
class Group:
    grouping: Grouping
    role: Role
    name: str
    people: int

    def members(self, predictions: Predictions) -> Bools:
        return self.grouping.members(self.name, self.role, predictions.rows)

    @property
    def record_fields(self) -> dict[str, str]:
        return {"attribute": self.grouping.name, "role": self.role, "group": self.name}


@dataclass(frozen=True, eq=False)
class RankedDetector:
    name: str
    predictions: Predictions
    gives_decisions: bool
    """The detector gives no scores, so its threshold cannot be moved."""

    @cached_property
    def roc(self) -> Roc:
        predictions = self.predictions
        scores = predictions.score
        if predictions.no_answer == "fake":
            scores = np.where(predictions.answered, scores, np.inf)
        return Roc.of(scores, predictions.fake, predictions.weights)

    @property
    def unanswered(self) -> Floats:
        return (~self.predictions.answered).astype(np.float64)

    @property
    def share_unanswered(self) -> float:
        return self.predictions.weights.mean(self.unanswered)

    @property
    def share_abstained(self) -> float:
        return self.predictions.share(self.abstained, ~self.predictions.fake)

    def term(self, values: Floats, among: Bools, reach: float = 0.0) -> Term:
        """Make a term of a difference. `reach` is how far one more error would move a value."""
        predictions = self.predictions
        return Term(values, among, predictions.clusters, reach * predictions.find_heaviest(among))

    @cached_property
    def abstained(self) -> Bools:
        """Marks the real videos that the detector neither flags nor clears."""
        abstained: Bools = np.isnan(self.roc.scores) & ~self.predictions.fake
        return abstained

    @cached_property
    def audited_point(self) -> OperatingPoint:
        flagged = self.predictions.flagged.astype(np.float64)
        judged = ~self.predictions.fake & ~self.abstained
        fpr = self.predictions.share(flagged, judged) if judged.any() else 0.0
        return OperatingPoint(self, fpr, flagged, slope=0.0)

    def set_fpr(self, fpr: float) -> OperatingPoint:
        """Give the operating point at this rate, or the audited one if the threshold is fixed."""
        if self.gives_decisions:
            return self.audited_point
        return OperatingPoint(self, fpr, self.roc.flagged(fpr), self.roc.slope(fpr))


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """A detector with its threshold set for one false positive rate."""

    detector: RankedDetector
    fpr: float
    flagged: Floats
    slope: float
    """The slope of the ROC curve, or 0 if the threshold was not moved. The threshold is estimated
    from the real videos, and this carries its sampling error into the miss rate."""

    @cached_property
    def wrong(self) -> Floats:
        """Each video's chance of not getting the right answer. No answer is never the right one."""
        detector = self.detector
        on_reals = self.flagged + detector.abstained
        return np.where(detector.predictions.fake, 1 - self.flagged, on_reals)

    @cached_property
    def excess(self) -> Floats:
        """Each real video's contribution to the false positive rate beyond the target rate."""
        abstained = self.detector.abstained
        judged = 1 - self.detector.share_abstained
        return np.where(abstained, 0.0, (self.flagged - self.fpr) / (judged or 1.0))

    @cached_property
    def people_flagged(self) -> float:
        """The effective number of people among the false positives."""
        predictions = self.detector.predictions
        flagged = (self.flagged > 0) & ~predictions.fake
        return predictions.clusters[flagged].effective_people if flagged.any() else 0.0

    def rate(self, name: str, members: Bools) -> float:
        """Give the `fpr` or the `fnr` among these videos, with those that got no answer."""
        predictions = self.detector.predictions
        return predictions.share(self.wrong, members & (predictions.fake == (name == "fnr")))

    @property
    def missed(self) -> float:
        return self.rate("fnr", self.detector.predictions.everything)

    def measure_group(self, group: Group) -> GroupErrors:
        members = group.members(self.detector.predictions)
        rates = {name: self.rate(name, members) for name in ("fpr", "fnr")}
        return GroupErrors.model_validate(group.record_fields | rates | {"people": group.people})

    def find_worst_group(self, groups: Sequence[Group]) -> Group:
        return max(groups, key=lambda group: self.measure_group(group).error)

    def estimate_miss_rate(self) -> PairedDifference:
        terms = [self.of_fakes(self.wrong, reach=1), self.of_reals(self.slope * self.excess)]
        return estimate_paired_difference(self.missed, terms)

    def of_fakes(self, values: Floats, reach: float = 0.0) -> Term:
        return self.detector.term(values, self.detector.predictions.fake, reach)

    def of_reals(self, values: Floats) -> Term:
        return self.detector.term(values, ~self.detector.predictions.fake)


@dataclass(frozen=True, eq=False)
class PairedComparison:
    """How much less `first` errs than `second` on the same videos. An unanswered fake is missed."""

    first: OperatingPoint
    second: OperatingPoint

    @classmethod
    def between(cls, first: RankedDetector, second: RankedDetector, fpr: float) -> PairedComparison:
        """Compare two detectors at this rate or, if one has a fixed threshold, at its rate."""
        fixed = next((each for each in (first, second) if each.gives_decisions), None)
        fpr = fixed.audited_point.fpr if fixed else fpr
        return cls(first.set_fpr(fpr), second.set_fpr(fpr))

    @property
    def gain(self) -> float:
        return round(self.second.missed - self.first.missed, 12)

    @property
    def is_comparable(self) -> bool:
        """Whether the gain is not bought with more false positives, as fixed thresholds allow."""
        return self.gain * (self.second.fpr - self.first.fpr) >= -1e-12

    def count_abstentions_as_alarms(self) -> PairedComparison | None:
        """Compare again with abstentions as false positives. None unless `first` abstains more.

        A detector that withholds its answer on the hardest real videos would otherwise gain.
        """
        ours, theirs = (each.detector.share_abstained for each in (self.first, self.second))
        if ours <= theirs:
            return None
        if self.second.detector.gives_decisions:  # Then the first must flag as many fewer.
            fpr = 1 - (1 - theirs) * (1 - self.second.fpr) / (1 - ours) if ours < 1 else 0.0
            return PairedComparison(self.first.detector.set_fpr(max(fpr, 0.0)), self.second)
        fpr = 1 - (1 - ours) * (1 - self.first.fpr) / (1 - theirs)
        return PairedComparison(self.first, self.second.detector.set_fpr(fpr))

    def overall(self) -> PairedDifference:
        first, second = self.first, self.second
        terms = [first.of_fakes(-first.wrong, reach=1), second.of_fakes(second.wrong)]
        luck = [point.of_reals(sign * point.slope * point.excess) for point, sign in self._signed]
        # Where the rate is one detector's own, it moves with these videos too.
        if fixed := next((p for p in (first, second) if p.detector.gives_decisions), None):
            luck.append(fixed.of_reals((first.slope - second.slope) * fixed.excess))
        return self._estimate_with_luck(self.gain, terms, luck)

    def false_alarms(self) -> PairedDifference:
        """Compare the real videos that are not cleared, at thresholds that were not moved."""
        terms = [point.of_reals(sign * point.wrong) for point, sign in self._signed]
        rates = (
            sign * p.rate("fpr", p.detector.predictions.everything) for p, sign in self._signed
        )
        return _estimate_difference(sum(rates), terms)

    def compare_worst_groups(self, groups: Sequence[Group]) -> PairedDifference:
        """Compare each detector's mean of FPR and FNR in the group that it serves worst."""
        value = 0.0
        terms: list[Term] = []
        luck: list[Term] = []
        for point, sign in self._signed:
            detector = point.detector
            group = point.find_worst_group(groups)
            members, fake = group.members(detector.predictions), detector.predictions.fake
            half = sign * point.wrong / 2
            value += sign * point.measure_group(group).error
            terms += [
                detector.term(half, members & ~fake),
                detector.term(half, members & fake, 0.5),
            ]
            if point.slope:
                # A threshold that came out too high lowers the group's FPR and raises its FNR.
                luck.append(point.of_reals(sign * (point.slope - 1) / 2 * point.excess))
        return self._estimate_with_luck(value, terms, luck)

    def answers(self) -> PairedDifference:
        signed = [(point.detector, sign) for point, sign in self._signed]
        terms = [d.term(sign * d.unanswered, d.predictions.everything) for d, sign in signed]
        return _estimate_difference(sum(sign * d.share_unanswered for d, sign in signed), terms)

    def _estimate_with_luck(
        self, value: float, terms: Sequence[Term], luck: Sequence[Term]
    ) -> PairedDifference:
        """Add the thresholds' terms, whose variance is known only from the people who are flagged.

        At a strict rate those are few. So they bound the degrees of freedom, the more tightly the
        larger the thresholds' share of the variance is.
        """
        found = _estimate_difference(value, [*terms, *luck])
        of_luck = _estimate_difference(0.0, luck).variance if luck else 0.0
        if not (of_luck and found.variance):
            return found
        flagged = max(self.first.people_flagged + self.second.people_flagged - 2, 1.0)
        return replace(found, df=min(found.df, flagged / min(of_luck / found.variance, 1.0)))

    @property
    def _signed(self) -> tuple[tuple[OperatingPoint, int], ...]:
        return (self.second, 1), (self.first, -1)


def _estimate_difference(value: float, terms: Sequence[Term]) -> PairedDifference:
    return estimate_paired_difference(round(value, 12), terms)
