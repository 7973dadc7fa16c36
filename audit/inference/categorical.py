"""Every group of a categorical attribute against its reference."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from audit.inference.estimators import Estimator, GroupEstimate, Pair, make_estimator
from audit.inference.gap import FOUR_FIFTHS, Gap, Side, is_inside
from audit.inputs.data import UNKNOWN, Role
from audit.inputs.groups import EVERYONE_ELSE, Grouping, intersection_name
from audit.inputs.measures import AIR, AIR_STANDARDIZED, Harm, Kind, Measure, classify_flagging
from audit.inputs.policy import Policy, Tolerance
from audit.inputs.predictions import Predictions
from audit.inputs.strata import Stratification
from audit.inputs.study import Study
from audit.model import defined
from audit.record.comparison import Whole
from audit.record.notes import Note, NoteCode
from audit.stats.arrays import Bools, Ints
from audit.stats.contrasts import Contrast, Ratio, SelectedContrast, TwoGroupContrast, divide

NOT_CHECKED = Note.of(NoteCode.NOT_CHECKED)
_UNLABELLED = Note.of(NoteCode.UNLABELLED)
_VIDEOS_AS_PEOPLE = Note.of(NoteCode.VIDEOS_AS_PEOPLE)
_ORIGINALS_AS_PEOPLE = Note.of(NoteCode.ORIGINALS_AS_PEOPLE)


def note_missing_ids(study: Study) -> Note:
    """Say what stands in for people where ids are missing."""
    return _ORIGINALS_AS_PEOPLE if study.data.has_originals else _VIDEOS_AS_PEOPLE


def note_too_few_people(side: str, people: int, policy: Policy) -> Note:
    return Note.of(NoteCode.TOO_FEW_PEOPLE, side=side, people=people, needed=policy.min_people)


@dataclass(frozen=True, eq=False)
class Pairing:
    """A group and its reference, with the estimate of each."""

    group: str
    reference: str
    sides: Pair
    choices: float = 1.0
    """How many comparisons this one was picked from, after looking at the estimates."""

    @property
    def names(self) -> tuple[str, str]:
        return self.group, self.reference


@dataclass(frozen=True, eq=False)
class GroupedPredictions:
    """One detector's answers in one split, grouped by one attribute in one role."""

    study: Study
    detector: str
    split: str
    predictions: Predictions
    grouping: Grouping
    role: Role
    attack: str | None = None
    """Set if the predictions are only those on the fakes of this kind."""

    def for_measure(self, measure: Measure) -> GroupedPredictions:
        """View the rows that a measure is taken on. They differ only in a platform's log."""
        data = self.study.data
        if not data.is_reduced and data.labelled.all():
            return self
        predictions = self.study.predictions(self.detector, self.split, measure)
        if self.attack is not None and self.study.attacks:
            predictions = predictions[self.study.attacks.mark(self.attack)[predictions.rows]]
        return self if predictions is self.predictions else replace(self, predictions=predictions)

    @property
    def attribute(self) -> str:
        return intersection_name(*self._columns)

    @property
    def _columns(self) -> tuple[str, ...]:
        if self.attack is None or self.study.attacks is None:
            return self.grouping.attributes
        return *self.grouping.attributes, self.study.attacks.column

    @property
    def stratifications(self) -> list[Stratification]:
        """The columns within which these groups can be compared."""
        return [each for each in self.study.strata if each.name not in self._columns]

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
        return make_estimator(measure, self.predictions, self.codes)

    def estimate_pair(self, estimator: Estimator, group: str, reference: str) -> Pair:
        return (
            estimator.estimate_group(self.members(group), self.role),
            estimator.estimate_group(self.reference_members(group, reference), self.role),
        )

    def contrast(self, measure: Measure, group: str, reference: str) -> TwoGroupContrast | None:
        view = self.for_measure(measure)
        estimator = view.estimator(measure)
        return estimator.contrast(*view.estimate_pair(estimator, group, reference))

    def is_primary(self, measure: Measure) -> bool:
        if len(self._columns) > 1 and measure not in self.study.subgroup_measures:
            return False
        return self.study.is_primary(self.split, measure)

    def videos_of(self, gap: Gap) -> tuple[Bools, Bools]:
        """Mark the videos of a gap's group and of its reference that count in its measure."""
        counted = gap.measure.counts(self.predictions)
        return self.members(gap.group.name) & counted, self.reference_members(*gap.names) & counted

    def gaps(self, measure: Measure) -> Iterator[Gap]:
        estimator = self.estimator(measure)
        for pairing in self._pairings(estimator):
            yield self._gap(estimator, pairing)

    @cached_property
    def tolerance(self) -> Tolerance:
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
        measure, tolerance = estimator.measure, self.tolerance
        group, reference = pairing.sides
        contrast = estimator.contrast(group, reference)
        value = contrast.value if contrast else math.nan
        estimate = defined(value)
        is_judged = pairing.group != UNKNOWN and tolerance.checked
        obstacle = self._lack_of_data(pairing)
        widest = None if obstacle else self._bound_difference(contrast, pairing.choices)
        negligible = is_judged and widest is not None and widest < (tolerance.negligible_gap or 0)
        obstacle = obstacle or _lack_of_variance(measure, contrast)
        tested: Contrast | None = None if obstacle else contrast
        if tested and pairing.choices > 1:
            tested = SelectedContrast(tested, pairing.choices)
        same_mix = self._ratio_at_same_mix(estimate, pairing) if measure is AIR else None
        data, rows = self.study.data, self.predictions.rows
        provisional = any(data.lacks_ids(rows[side.rows]) for side in pairing.sides)
        notes = [
            _UNLABELLED if pairing.group == UNKNOWN else None,
            None if tolerance.checked else NOT_CHECKED,
            obstacle,
            Note.of(NoteCode.NEGLIGIBLE, size=tolerance.negligible_gap or 0)
            if negligible
            else None,
            None if same_mix is None else Note.of(NoteCode.SHARE_OF_FAKES, ratio=same_mix),
            note_missing_ids(self.study) if is_judged and provisional else None,
        ]
        has_side = is_judged and estimate is not None
        worse_off, harm = self._harm(measure, pairing) if has_side else (None, None)
        p_per_video = math.nan if estimate is None else estimator.per_video_p(group, reference)
        return Gap(
            detector=self.detector,
            split=self.split,
            role=self.role,
            attribute=self.attribute,
            attack=self.attack,
            within=self._list_wholes(pairing),
            measure=measure,
            group=_side(pairing.group, group, estimator),
            reference=_side(pairing.reference, reference, estimator),
            end=self.grouping.end_of(pairing.group),
            estimate=estimate,
            contrast=tested,
            p_per_video=defined(p_per_video),
            percent_gap=defined(100 * divide(value, reference.value)) if measure.is_mean else None,
            ratio_at_same_mix=same_mix,
            worse_off=worse_off,
            harm=harm,
            notes=tuple(filter(None, notes)),
            band=self._band(measure, reference.value) if is_judged else None,
            primary=is_judged and self.is_primary(measure),
            provisional=provisional,
            negligible=negligible,
            widest_difference=widest,
        )

    def _list_wholes(self, pairing: Pairing) -> tuple[Whole, ...]:
        """List the comparisons of single attributes that a subgroup's is a part of."""
        if len(self._columns) == 1:
            return ()
        attributes = self.grouping.attributes
        own, other = (
            self.grouping.parts.get(name, (name,) * len(attributes))
            for name in (pairing.group, pairing.reference)
        )
        return tuple(
            each for each in zip(attributes, own, other, strict=True) if each[1] != each[2]
        )

    def _lack_of_data(self, pairing: Pairing) -> Note | None:
        """Say why a gap cannot be tested, if a side has too few videos or people."""
        named = list(zip((pairing.group, pairing.reference), pairing.sides, strict=True))
        for name, side in named:
            if side.estimate is None:
                code = NoteCode.ONE_LABEL if len(side.rows) else NoteCode.NO_VIDEOS
                return Note.of(code, side=name)
        policy = self.study.policy
        for name, side in named:
            if not policy.has_enough(side.support):
                return note_too_few_people(name, side.support, policy)
        return None

    def _bound_difference(self, contrast: TwoGroupContrast | None, choices: float) -> float | None:
        if not isinstance(contrast, Ratio):
            return None
        return max(map(abs, contrast.difference().limits(self.study.policy.alpha / choices)))

    def _band(self, measure: Measure, reference_value: float) -> tuple[float, float]:
        if measure.is_ratio:
            return self.tolerance.band
        if measure.kind is Kind.AUC:
            return -self.tolerance.auc_gap, self.tolerance.auc_gap
        reach = self.tolerance.score_gap * reference_value
        return -reach, reach

    def _flagging_gaps(self, pairing: Pairing) -> tuple[float, float]:
        """Split a gap in the share flagged into its parts from real videos and from fakes."""
        view = self._labelled
        predictions = view.predictions
        sides = view.members(pairing.group), view.reference_members(*pairing.names)

        def gap_among(label: Bools) -> float:
            parts = [side & label & predictions.decided for side in sides]
            if not all(part.any() for part in parts):
                return 0.0
            group, reference = (predictions.share(predictions.flagged, rows) for rows in parts)
            return predictions.share(label, predictions.decided) * (group - reference)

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
            harm, excess = classify_flagging(*parts)
        elif not measure.higher_is_worse:
            excess = -excess
        if excess == 0:
            return None, None
        return pairing.group if excess > 0 else pairing.reference, harm

    def _ratio_at_same_mix(self, ratio: float | None, pairing: Pairing) -> float | None:
        """Give the standardized ratio, if it meets the four-fifths rule and the plain one fails."""
        if ratio is None or is_inside(ratio, FOUR_FIFTHS):
            return None
        group, reference = self._labelled.estimate_pair(self._standardized, *pairing.names)
        standardized = divide(group.value, reference.value)
        return round(standardized, 2) if is_inside(standardized, FOUR_FIFTHS) else None

    @cached_property
    def _standardized(self) -> Estimator:
        return self._labelled.estimator(AIR_STANDARDIZED)

    @property
    def _labelled(self) -> GroupedPredictions:
        return self if self.predictions.has_truth else self.for_measure(AIR_STANDARDIZED)


def _side(name: str, estimate: GroupEstimate, estimator: Estimator) -> Side:
    value, events = defined(estimate.value), estimator.events(estimate)
    return Side(name, value, estimate.videos, estimate.people, events, estimate.weights.stands_for)


def _lack_of_variance(measure: Measure, contrast: TwoGroupContrast | None) -> Note | None:
    """Say why a gap cannot be tested, if its outcome never varies."""
    if contrast is None:
        return None
    if math.isnan(contrast.value):
        return Note.of(NoteCode.ZERO_IN_BOTH, rate=measure.title)
    if measure.is_mean and contrast.group.variance + contrast.reference.variance == 0:
        return Note.of(NoteCode.CONSTANT_WITHIN_GROUPS)
    return None


def group_primary_predictions(
    study: Study, detector: str, groupings: Sequence[Grouping]
) -> list[GroupedPredictions]:
    """View each grouping in each role, on the split that findings come from."""
    split = study.data.primary_split
    predictions = study.primary_predictions(detector)
    return [
        GroupedPredictions(study, detector, split, predictions, grouping, role)
        for grouping in groupings
        for role in study.roles
    ]
