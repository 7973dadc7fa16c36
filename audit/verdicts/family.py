"""The family of one detector's comparisons, and the tiers in which they are corrected."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Literal

from audit import rule
from audit.inference.categorical import GroupedPredictions
from audit.inference.gap import Gap
from audit.inference.numeric import NumericPredictions
from audit.inference.score_shifts import estimate_score_shifts
from audit.inference.shares import classify_test, share_alpha
from audit.inference.stratified import StratifiedEstimator
from audit.inference.subgroups import view_attack, view_subgroup
from audit.inputs.data import Role
from audit.inputs.groups import Grouping
from audit.inputs.measures import ERROR_RATE_OF, FNR, GINI, Kind, Measure
from audit.inputs.study import Study
from audit.over_time.changes import Change, find_changes
from audit.over_time.periods import Periods

ByEvidence = dict[tuple[object, ...], float]
"""A figure for each distinct `Gap.evidence`."""

Scope = Literal["groups", "findings", "deciding", "all"]
"""Which gaps to estimate. Each has those before it, and adds one `Tier`."""


class Tier(Enum):
    """The gaps of a tier are corrected together, within the tier's share of alpha."""

    GROUPS = auto()
    """The primary gaps of single attributes. A detector is cleared if they all pass."""
    SUBGROUPS = auto()
    """The error rates of intersections and of single attacks, which can make a finding."""
    ELSEWHERE = auto()
    """Any other gap in a primary measure, as on another split. It can stop a pass."""
    EXPLORATORY = auto()

    @property
    def makes_findings(self) -> bool:
        return self in (Tier.GROUPS, Tier.SUBGROUPS)


class _Estimators:
    """One view's estimators. The measures that are taken on the same rows share one."""

    def __init__(self, view: GroupedPredictions) -> None:
        self._view = view
        self._by_rows = {id(view.predictions): StratifiedEstimator(view)}

    def get(self, measure: Measure) -> StratifiedEstimator:
        view = self._view.for_measure(measure)
        return self._by_rows.setdefault(id(view.predictions), StratifiedEstimator(view))

    def gaps(self, measure: Measure, *, adjusted: bool = True) -> list[Gap]:
        estimator = self.get(measure)
        gaps = estimator.view.gaps(measure)
        return list(map(estimator.adjust, gaps) if adjusted else gaps)


class Family:
    """Estimates a detector's gaps."""

    def __init__(self, study: Study, detector: str, scope: Scope = "all") -> None:
        self.study = study
        self.detector = detector
        self._stratified: dict[tuple[str, Role, str | None], _Estimators] = {}
        self.gaps = list(self._estimate_gaps(scope))

    def stratified_estimator(self, gap: Gap) -> StratifiedEstimator:
        """Give the estimator of a primary gap between groups."""
        key = gap.attribute, gap.role, gap.attack
        if key not in self._stratified:  # Subgroups are many, so theirs are made when needed.
            self._stratified[key] = _Estimators(view_subgroup(self.study, self.detector, *key))
        return self._stratified[key].get(gap.measure)

    def view_of(self, gap: Gap) -> GroupedPredictions:
        """Give the videos behind a primary gap between groups."""
        return self.stratified_estimator(gap).view

    @cached_property
    def periods(self) -> Periods | None:
        return Periods.of(self.study, self.detector)

    @cached_property
    def changes(self) -> list[Change]:
        return find_changes(self.periods) if self.periods else []

    def tier_of(self, gap: Gap) -> Tier:
        if gap.primary:
            return Tier.SUBGROUPS if gap.is_subgroup else Tier.GROUPS
        is_checked = gap.measure.name in self.study.policy.primary_measures
        return Tier.ELSEWHERE if is_checked else Tier.EXPLORATORY

    @cached_property
    def shares_of_alpha(self) -> ByEvidence:
        """Each test's share of alpha. Gaps from the same videos count once."""
        tiers: defaultdict[Tier, dict[tuple[object, ...], str]] = defaultdict(dict)
        for gap in self.gaps:
            if gap.band and gap.contrast:
                tiers[self.tier_of(gap)][gap.evidence] = classify_test(gap.measure)
        kinds = tiers.pop(Tier.GROUPS, {})
        has_scores = self.study.data.score_kind(self.detector) != "decision"
        of_kind = share_alpha(self.study, Counter(kinds.values()), has_scores=has_scores)
        shares = {evidence: of_kind[kind] for evidence, kind in kinds.items()}
        for tier, tests in tiers.items():
            whole = rule.SHARE_OF_SUBGROUPS if tier is Tier.SUBGROUPS else 1.0
            shares |= dict.fromkeys(tests, whole / len(tests))
        return shares

    def _estimate_gaps(self, scope: Scope) -> Iterator[Gap]:
        study = self.study
        measures = study.measures_for(self.detector)
        if scope != "all":
            measures = [each for each in measures if each.name in study.policy.primary_measures]
        groupings = study.groupings + ([] if scope == "groups" else study.intersections)
        is_wide = scope in ("deciding", "all")
        for split in study.data.splits if is_wide else [study.data.primary_split]:
            gaps = self._gaps_in(split, groupings, measures, primary_only=not is_wide)
            yield from (gap for gap in gaps if gap.primary or is_wide)
        for attack in [] if scope == "groups" else study.compared_attacks:
            for view in view_attack(study, self.detector, attack):
                gaps = map(StratifiedEstimator(view).adjust, view.gaps(FNR))
                yield from (gap for gap in gaps if gap.primary and gap.group.videos)

    def _gaps_in(
        self,
        split: str,
        groupings: Sequence[Grouping],
        measures: Sequence[Measure],
        *,
        primary_only: bool,
    ) -> Iterator[Gap]:
        study = self.study
        predictions = study.predictions(self.detector, split)
        ranges = study.ranges if split == study.data.primary_split else []
        for role in study.roles:
            for grouping in [*groupings, *ranges]:
                view = GroupedPredictions(study, self.detector, split, predictions, grouping, role)
                wanted = [each for each in measures if view.is_primary(each) or not primary_only]
                yield from self._gaps_between_groups(view, wanted)
            for attribute in study.numeric_attributes:
                decisions = study.predictions(self.detector, split, GINI)
                numbers = NumericPredictions(
                    study, self.detector, split, decisions, attribute, role
                )
                yield from (numbers.gap(each) for each in measures if each.kind is Kind.GINI)

    def _gaps_between_groups(
        self, view: GroupedPredictions, measures: Sequence[Measure]
    ) -> Iterator[Gap]:
        grouping = view.grouping
        plain = [each for each in measures if each.kind not in (Kind.GINI, Kind.SCORE_SHIFT)]
        if grouping.has_ranges:
            plain = [each for each in plain if each.followed]
        estimators = _Estimators(view)
        if view.split != self.study.data.primary_split or grouping.is_intersection:
            # These can make a finding or stop a pass, so `adjust_for` holds for them too.
            for measure in plain:
                is_checked = measure.name in self.study.policy.primary_measures
                yield from estimators.gaps(measure, adjusted=is_checked)
            return
        self._stratified[grouping.name, view.role, None] = estimators
        found = {measure: estimators.gaps(measure) for measure in plain}
        for gaps in found.values():
            yield from gaps
        # Against the highest group, the two error rates may have different references.
        if grouping.has_ranges or self.study.policy.compare_with == "highest":
            return
        tests = [each for each in measures if each.kind is Kind.SCORE_SHIFT]
        error_rates = {
            label: found.get(rate) or estimators.gaps(rate)
            for label, rate in ERROR_RATE_OF.items()
            if any(label in test.needs for test in tests)
        }
        for gap in estimate_score_shifts(view, tests, error_rates):
            yield estimators.get(gap.measure).adjust(gap)
