"""Every group of a categorical attribute against its reference."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from audit.inference.conventional import FOUR_FIFTHS, conventional_flag, inside
from audit.inference.estimators import Estimator, GroupEstimate, estimator_for
from audit.inference.gap import Gap
from audit.inputs.data import UNKNOWN, Role
from audit.inputs.groups import EVERYONE_ELSE, Grouping
from audit.inputs.measures import (
    AIR,
    AIR_STANDARDIZED,
    Harm,
    Kind,
    Measure,
    flagging_harm,
)
from audit.inputs.policy import Policy, Tolerance
from audit.inputs.predictions import Predictions
from audit.inputs.study import Study
from audit.model import defined, replaced
from audit.record.comparison import Comparison
from audit.stats.arrays import Bools, Ints
from audit.stats.contrasts import Contrast, Ratio, Selected, TwoGroupContrast, divide

NOT_CHECKED = "not checked under this policy"
BY_ORIGINAL = "provisional: no person ids, so each original was taken for another person"
PROVISIONAL = "provisional: no person ids, so videos were taken as independent"


def provisional_note(study: Study, row: Comparison) -> str:
    if not row.provisional:
        return ""
    return BY_ORIGINAL if study.data.has_originals else PROVISIONAL


class TooFewPeople(str):
    """An obstacle to a test that more people would remove."""

    __slots__ = ()


def too_few_people(what: str, people: int, policy: Policy) -> TooFewPeople:
    needed = policy.min_people
    return TooFewPeople(f"too few people: {what} rests on {people}, and {needed} are needed")


@dataclass(frozen=True, eq=False)
class Pairing:
    group: str
    reference: str
    sides: tuple[GroupEstimate, GroupEstimate]
    choices: float = 1.0


@dataclass(frozen=True, eq=False)
class CategoryView:
    """One detector's answers in one split, grouped by one attribute in one role."""

    study: Study
    detector: str
    split: str
    predictions: Predictions
    grouping: Grouping
    role: Role

    @cached_property
    def codes(self) -> Ints:
        """The number of each video's group."""
        return self.grouping.codes[self.role][self.predictions.rows]

    def members(self, group: str) -> Bools:
        members: Bools = self.codes == self.grouping.groups.index(group)
        return members

    def reference_members(self, group: str, reference: str) -> Bools:
        if reference in self.grouping.groups:
            return self.members(reference)
        labelled = self.codes < len(self.grouping.known)
        return labelled & ~self.members(group)

    def estimator(self, measure: Measure) -> Estimator:
        return estimator_for(measure, self.predictions, self.codes)

    def estimate_pair(
        self, estimator: Estimator, group: str, reference: str
    ) -> tuple[GroupEstimate, GroupEstimate]:
        return (
            estimator.estimate_group(self.members(group), self.role),
            estimator.estimate_group(self.reference_members(group, reference), self.role),
        )

    def is_primary(self, measure: Measure) -> bool:
        return not self.grouping.is_intersection and self.study.is_primary(self.split, measure)

    def standing(self, row: Comparison) -> str:
        """Note that a row is not checked, or is provisional."""
        return provisional_note(self.study, row) if self._tolerance.checked else NOT_CHECKED

    def gaps(self, measure: Measure) -> Iterator[Gap]:
        estimator = self.estimator(measure)
        for pairing in self._pairings(estimator):
            yield self._gap(estimator, pairing)

    @cached_property
    def _tolerance(self) -> Tolerance:
        return self.study.policy.tolerance(*self.grouping.attributes)

    def _pairings(self, estimator: Estimator) -> Iterator[Pairing]:
        grouping = self.grouping
        policy = self.study.policy
        sides = {
            group: estimator.estimate_group(self.members(group), self.role)
            for group in grouping.groups
        }
        # With two groups, everyone else is the other one, and the mirrored row would count twice.
        if policy.compare_with == "rest" and len(grouping.known) > 2:
            for group, side in sides.items():
                rest = estimator.estimate_group(
                    self.reference_members(group, EVERYONE_ELSE), self.role
                )
                yield Pairing(group, EVERYONE_ELSE, (side, rest))
            return
        reference = grouping.reference
        choices = 1.0
        rivals = [group for group in grouping.known if policy.has_enough(sides[group].support)]
        if policy.compare_with == "highest" and rivals:
            reference = max(rivals, key=lambda group: sides[group].value)
            # Looking for the highest amounts to trying all k (k - 1) / 2 pairs and showing k - 1.
            choices = max(len(rivals) / 2, 1.0)
        for group, side in sides.items():
            if group != reference:
                yield Pairing(group, reference, (side, sides[reference]), choices)

    def _gap(self, estimator: Estimator, pairing: Pairing) -> Gap:
        measure = estimator.measure
        group, reference = pairing.sides
        contrast = estimator.contrast(group, reference)
        row = self._figures(estimator, pairing, contrast)
        is_judged = pairing.group != UNKNOWN and self._tolerance.checked
        obstacle = self._too_little(pairing)
        negligible = is_judged and not obstacle and self._negligible(contrast, pairing.choices)
        obstacle = obstacle or self._no_spread(estimator, contrast)
        ratio_at_same_mix = self._ratio_at_same_mix(row, pairing) if measure is AIR else None
        notes = [
            "people without a label get no verdict" if pairing.group == UNKNOWN else "",
            "" if self._tolerance.checked else NOT_CHECKED,
            obstacle,
            f"the gap is under {self._tolerance.negligible_gap:g}" if negligible else "",
            _mix_note(ratio_at_same_mix),
            provisional_note(self.study, row) if is_judged else "",
        ]
        worse_off = None
        harm = None
        if is_judged and row.estimate is not None:
            worse_off, harm = self._harm(measure, pairing)
        row = replaced(
            row,
            flag=conventional_flag(row),
            note="; ".join(filter(None, notes)),
            primary=is_judged and self.is_primary(measure),
            worse_off=worse_off,
            harm=harm,
            ratio_at_same_mix=ratio_at_same_mix,
        )
        tested: Contrast | None = None if obstacle else contrast
        if tested and pairing.choices > 1:
            tested = Selected(tested, pairing.choices)
        band = self._band(measure, reference.value) if is_judged else None
        return Gap(row, tested, band, negligible, lacks_people=isinstance(obstacle, TooFewPeople))

    def _figures(
        self, estimator: Estimator, pairing: Pairing, contrast: TwoGroupContrast | None
    ) -> Comparison:
        group, reference = pairing.sides
        estimate = contrast.value if contrast else math.nan
        relative = estimator.measure.is_mean
        return Comparison(
            detector=self.detector,
            split=self.split,
            role=self.role,
            attribute=self.grouping.name,
            group=pairing.group,
            reference=pairing.reference,
            end=self.grouping.end_of(pairing.group),
            measure=estimator.measure.name,
            value=defined(group.value),
            reference_value=defined(reference.value),
            estimate=defined(estimate),
            p_per_video=None
            if math.isnan(estimate)
            else defined(estimator.per_video_p(*pairing.sides)),
            videos=len(group.rows),
            people=group.people,
            provisional=any(
                self.study.data.lacks_ids(self.predictions.rows[side.rows])
                for side in pairing.sides
            ),
            events=estimator.events(group),
            reference_events=estimator.events(reference),
            reference_videos=len(reference.rows),
            reference_people=reference.people,
            percent_gap=defined(100 * divide(estimate, reference.value)) if relative else None,
        )

    def _too_little(self, pairing: Pairing) -> str:
        named = list(zip((pairing.group, pairing.reference), pairing.sides, strict=True))
        for name, side in named:
            if side.estimate is None:
                lacks = (
                    "lacks real or fake videos" if len(side.rows) else "has no videos that count"
                )
                return f"undefined: {name} {lacks}"
        policy = self.study.policy
        for name, side in named:
            if not policy.has_enough(side.support):
                return too_few_people(name, side.support, policy)
        return ""

    @staticmethod
    def _no_spread(estimator: Estimator, contrast: TwoGroupContrast | None) -> str:
        if contrast is None:
            return ""
        if math.isnan(contrast.value):
            return f"undefined: the {estimator.measure.title} is 0 in both groups"
        no_variance = contrast.group.variance + contrast.reference.variance == 0
        if no_variance and estimator.measure.is_mean:
            return "the scores do not vary within either group"
        return ""

    def _negligible(self, contrast: TwoGroupContrast | None, choices: float) -> bool:
        size = self._tolerance.negligible_gap
        if size is None or not isinstance(contrast, Ratio):
            return False
        limits = contrast.difference().limits(self.study.policy.alpha / choices)
        return max(map(abs, limits)) < size

    def _band(self, measure: Measure, reference_value: float) -> tuple[float, float]:
        if measure.is_ratio:
            return self._tolerance.band
        if measure.kind is Kind.AUC:
            return -self._tolerance.auc_gap, self._tolerance.auc_gap
        reach = self._tolerance.score_gap * reference_value
        return -reach, reach

    def _flagging_gaps(self, pairing: Pairing) -> tuple[float, float]:
        """Split a gap in the share flagged into its parts from real videos and from fakes."""
        predictions = self.predictions

        def gap_among(label: Bools) -> float:
            parts = [side.rows[label[side.rows]] for side in pairing.sides]
            if not all(map(len, parts)):
                return 0.0
            group, reference = (float(predictions.flagged[rows].mean()) for rows in parts)
            return float(label[predictions.decided].mean()) * (group - reference)

        return gap_among(~predictions.fake), gap_among(predictions.fake)

    def _harm(self, measure: Measure, pairing: Pairing) -> tuple[str | None, Harm | None]:
        """Say who is worse off, going by the estimate, and in which way."""
        group, reference = pairing.sides
        harm = measure.harm
        excess = group.value - reference.value
        if harm is None:
            parts = self._flagging_gaps(pairing)
            if excess * sum(parts) <= excess**2 / 2:
                # Mostly the groups' shares of fakes, which is no error of the detector.
                return None, None
            harm, excess = flagging_harm(*parts)
        elif not measure.higher_is_worse:
            excess = -excess
        if excess == 0:
            return None, None
        return pairing.group if excess > 0 else pairing.reference, harm

    def _ratio_at_same_mix(self, row: Comparison, pairing: Pairing) -> float | None:
        """Give the standardized ratio, if it meets the four-fifths rule and the plain one fails."""
        if row.estimate is None or inside(row.estimate, FOUR_FIFTHS):
            return None
        group, reference = self.estimate_pair(self._standardized, pairing.group, pairing.reference)
        ratio = divide(group.value, reference.value)
        return round(ratio, 2) if inside(ratio, FOUR_FIFTHS) else None

    @cached_property
    def _standardized(self) -> Estimator:
        return self.estimator(AIR_STANDARDIZED)


def _mix_note(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"explained by the groups' shares of fakes: at the same mix it is {ratio:.2f}"


def primary_views(study: Study, detector: str, groupings: Sequence[Grouping]) -> list[CategoryView]:
    """View each grouping in each role, on the split that findings come from."""
    split = study.data.primary_split
    predictions = study.primary_predictions(detector)
    return [
        CategoryView(study, detector, split, predictions, grouping, role)
        for grouping in groupings
        for role in study.roles
    ]
