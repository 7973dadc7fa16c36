"""Estimates of one rate on request, as a vendor's claim asks for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from audit.inference.categorical import CategoryView
from audit.inference.estimators import GroupEstimate, estimate_overall
from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import Measure
from audit.inputs.study import Study
from audit.stats.contrasts import Contrast, Difference
from audit.stats.estimates import Estimate


@dataclass(frozen=True)
class Reading:
    """Everyone's rate, a group's, or with a `reference` the group's minus that one's."""

    found: Estimate | Contrast | None
    """None with too few people."""
    group: str | None = None
    reference: str | None = None
    role: Role = "face"


@dataclass(frozen=True, eq=False)
class RateReader:
    study: Study
    detector: str
    split: str
    measure: Measure

    def overall(self) -> Reading:
        predictions = self.study.predictions(self.detector)[self.study.data.splits[self.split]]
        return Reading(self._if_testable(estimate_overall(self.measure, predictions)))

    def by_group(self, grouping: Grouping, roles: Sequence[Role]) -> Iterator[Reading]:
        for role in roles:
            for group, estimate in self._estimates(grouping, role).items():
                yield Reading(estimate, group, role=role)

    def gaps(self, grouping: Grouping, roles: Sequence[Role]) -> Iterator[Reading]:
        for role in roles:
            estimates = self._estimates(grouping, role)
            reference = estimates[grouping.reference]
            for group in grouping.compared:
                own = estimates[group]
                gap = Difference.between(own, reference) if own and reference else None
                yield Reading(gap, group, grouping.reference, role)

    def _estimates(self, grouping: Grouping, role: Role) -> dict[str, Estimate | None]:
        predictions = self.study.predictions(self.detector)[self.study.data.splits[self.split]]
        view = CategoryView(self.study, self.detector, self.split, predictions, grouping, role)
        estimator = view.estimator(self.measure)
        return {
            group: self._if_testable(estimator.estimate_group(view.members(group), role))
            for group in grouping.known
        }

    def _if_testable(self, found: GroupEstimate) -> Estimate | None:
        return found.estimate if self.study.policy.has_enough(found.support) else None
