"""Estimates of one figure on request, as a vendor's claim asks for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from audit.follow_up.figures import Figure
from audit.inference.categorical import CategoryView
from audit.inference.estimators import GroupEstimate, estimate_overall
from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.stats.contrasts import Contrast, TwoGroupContrast
from audit.stats.estimates import Estimate


@dataclass(frozen=True)
class Reading:
    """Everyone's figure, a group's, or with a `reference` the group's against that one's."""

    found: Estimate | Contrast | None
    """None where it is undefined."""
    has_enough: bool
    """There are enough people for its interval to mean something."""
    group: str | None = None
    reference: str | None = None
    role: Role = "face"


@dataclass(frozen=True, eq=False)
class RateReader:
    study: Study
    detector: str
    split: str
    figure: Figure

    def overall(self) -> Reading:
        parts = [estimate_overall(part, self._predictions()) for part in self.figure.parts]
        return Reading(*self._combined(parts))

    def by_group(self, grouping: Grouping, roles: Sequence[Role]) -> Iterator[Reading]:
        for role in roles:
            for group, estimate in self._estimates(grouping, role).items():
                yield Reading(*estimate, group, role=role)

    def gaps(
        self, grouping: Grouping, roles: Sequence[Role], contrast: type[TwoGroupContrast]
    ) -> Iterator[Reading]:
        """Contrast every two groups. Two may each be near the reference, and far apart."""
        for role in roles:
            estimates = self._estimates(grouping, role)
            for other, group in combinations((grouping.reference, *grouping.compared), 2):
                (own, has_enough), (theirs, have_enough) = estimates[group], estimates[other]
                gap = contrast.between(own, theirs) if own and theirs else None
                yield Reading(gap, has_enough and have_enough, group, other, role)

    def _predictions(self) -> Predictions:
        return self.study.predictions(self.detector)[self.study.data.splits[self.split]]

    def _estimates(self, grouping: Grouping, role: Role) -> dict[str, tuple[Estimate | None, bool]]:
        predictions = self._predictions()
        view = CategoryView(self.study, self.detector, self.split, predictions, grouping, role)
        estimators = [view.estimator(part) for part in self.figure.parts]
        return {
            group: self._combined([e.estimate_group(view.members(group), role) for e in estimators])
            for group in grouping.known
        }

    def _combined(self, parts: Sequence[GroupEstimate]) -> tuple[Estimate | None, bool]:
        estimates = [part.estimate for part in parts if part.estimate]
        if len(estimates) < len(parts):
            return None, False
        has_enough = self.study.policy.has_enough(*(part.support for part in parts))
        return self.figure.combine(estimates), has_enough
