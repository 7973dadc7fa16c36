"""Detectors on the same videos at the same false positive rate, alone and two at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.predictions import Predictions
from audit.record.ranking import Served
from audit.stats.arrays import Bools, Floats
from audit.stats.operating_point import Roc
from audit.stats.paired import PairedDifference, Term, paired_difference


@dataclass(frozen=True, eq=False)
class Group:
    grouping: Grouping
    role: Role
    name: str
    people: int

    def members(self, predictions: Predictions) -> Bools:
        return self.grouping.members(self.name, self.role, predictions.rows)

    @property
    def described(self) -> dict[str, str]:
        return {"attribute": self.grouping.name, "role": self.role, "group": self.name}


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    predictions: Predictions
    gives_decisions: bool
    """Its threshold cannot be moved, so others are brought to its rate."""

    @cached_property
    def roc(self) -> Roc:
        return Roc.of(self.predictions.score, self.predictions.fake)

    @cached_property
    def own_fpr(self) -> float:
        return float(self._own_flags[~self.predictions.fake].mean())

    @property
    def unanswered(self) -> Floats:
        return (~self.predictions.answered).astype(np.float64)

    def at(self, fpr: float) -> Setting:
        if self.gives_decisions and fpr == self.own_fpr:
            return Setting(self, fpr, self._own_flags, slope=0.0)
        return Setting(self, fpr, self.roc.flagged(fpr), self.roc.slope(fpr))

    @property
    def _own_flags(self) -> Floats:
        return (self.predictions.flagged & self.predictions.answered).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Setting:
    """A detector with its threshold set for one false positive rate."""

    contender: Contender
    fpr: float
    flagged: Floats
    slope: float
    """Of the ROC curve. The threshold comes from these real videos, and passes their luck on to
    the misses at this rate. It is 0 for a threshold that was not moved."""

    def rate(self, name: str, members: Bools) -> float:
        """Give the `fpr` or the `fnr` among these videos."""
        fake = self.contender.predictions.fake
        if name == "fpr":
            return float(self.flagged[members & ~fake].mean())
        return 1 - float(self.flagged[members & fake].mean())

    @property
    def missed(self) -> float:
        return self.rate("fnr", self.contender.predictions.everything)

    def served(self, group: Group) -> Served:
        members = group.members(self.contender.predictions)
        rates = {name: self.rate(name, members) for name in ("fpr", "fnr")}
        return Served.model_validate(group.described | rates | {"people": group.people})

    def worst_of(self, groups: Sequence[Group]) -> Group:
        return max(groups, key=lambda group: self.served(group).error)

    def missed_with_its_doubt(self) -> PairedDifference:
        predictions = self.contender.predictions
        terms = [(-self.flagged, predictions.fake), (self.slope * self.flagged, ~predictions.fake)]
        return paired_difference(self.missed, terms, predictions.clusters)


@dataclass(frozen=True, eq=False)
class Duel:
    """How much less `first` errs than `second`.

    Leaving hard videos unanswered must not pay. So a fake without an answer is a miss, and for
    each real video more that `first` leaves unanswered, `second` may flag one more.
    """

    first: Setting
    second: Setting
    luck_of_the_rate: Floats
    """By video, what the two thresholds pass on to the difference in misses."""

    @classmethod
    def between(cls, first: Contender, second: Contender, common_fpr: float) -> Duel:
        fixed = next((each for each in (second, first) if each.gives_decisions), None)
        fpr = fixed.own_fpr if fixed else common_fpr
        extra = first.unanswered - second.unanswered
        allowance = max(float(extra[~first.predictions.fake].mean()), 0.0)
        ours = first.at(fpr)
        theirs = second.at(min(fpr + allowance, 1.0))
        # Where the rate is a detector's own, it moves with these videos too.
        target = fixed.at(fpr).flagged if fixed else 0.0
        their_target = target + (extra if allowance else 0.0)
        luck = theirs.slope * (theirs.flagged - their_target) - ours.slope * (ours.flagged - target)
        return cls(ours, theirs, luck)

    def overall(self) -> PairedDifference:
        fake = self._predictions.fake
        terms = [(self.first.flagged - self.second.flagged, fake), (self.luck_of_the_rate, ~fake)]
        return self._difference(self.second.missed - self.first.missed, terms)

    def worst_groups(self, groups: Sequence[Group]) -> PairedDifference:
        """Compare each detector's mean of FPR and FNR in the group that it serves worst."""
        fake = self._predictions.fake
        value = 0.0
        terms: list[Term] = []
        for setting, sign in ((self.second, 1), (self.first, -1)):
            group = setting.worst_of(groups)
            members = group.members(self._predictions)
            half = sign * setting.flagged / 2
            value += sign * setting.served(group).error
            terms += [(half, members & ~fake), (-half, members & fake)]
            if setting.slope:
                # A threshold that came out too high lowers the group's FPR and raises its FNR.
                terms.append(((setting.slope - 1) * half, ~fake))
        return self._difference(value, terms)

    def answers(self) -> PairedDifference:
        extra = self.second.contender.unanswered - self.first.contender.unanswered
        return self._difference(float(extra.mean()), [(extra, self._predictions.everything)])

    @property
    def _predictions(self) -> Predictions:
        return self.first.contender.predictions

    def _difference(self, value: float, terms: Sequence[Term]) -> PairedDifference:
        return paired_difference(round(value, 12), terms, self._predictions.clusters)
