"""The data seen through a policy: its attributes, its measurements and each detector's answers."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.inputs.attacks import Attacks, find_attacks
from audit.inputs.data import (
    AFTER,
    ALL,
    BEFORE,
    DATE,
    HAS_SHAM,
    ROLES,
    SHAM_SCORE,
    AuditData,
    Layer,
    MeasurementInfo,
    Role,
    as_floats,
    distinct_roles,
)
from audit.inputs.groups import (
    Grouping,
    NumericAttribute,
    build_bands,
    build_grouping,
    build_intersection,
    build_numeric_attribute,
    build_ranges,
    determines_label,
    find_bandings,
)
from audit.inputs.measures import FNR, FPR, MEASURES, Kind, Measure
from audit.inputs.policy import DEFAULT_THRESHOLD, Policy
from audit.inputs.predictions import Predictions
from audit.inputs.strata import Stratification, build_stratifications
from audit.model import replaced
from audit.stats.arrays import Bools, Floats, Ints
from audit.stats.histogram import Histogram

LEAST_DESCRIBED = 0.5
"""Unless real videos can describe this share of the fakes, all fakes keep their own values."""


class MeasurementValues:
    """The measurements' values: an array for each, with NaN for a video that has none."""

    def __init__(self, data: AuditData) -> None:
        self._data = data
        self._own: dict[str, Floats] = {}

    def own(self, measurement: MeasurementInfo) -> Floats:
        column = measurement.column
        if column not in self._own:
            self._own[column] = np.asarray(as_floats(self._data.videos[column]), np.float64)
        return self._own[column]

    def flagged(self, measurement: MeasurementInfo) -> int:
        """Count the videos whose value is over the measurement's warning level."""
        over = self.own(measurement) > measurement.flagged_over
        return int(over.sum()) if measurement.flags else 0

    def impute_from_real_videos(self, measurement: MeasurementInfo, role: Role) -> Floats:
        """Return the values, with each fake's replaced by the mean of its person's real videos.

        Swaps are smoother than real faces, so a fake's own texture tells of how it was made.
        """
        own = self.own(measurement)
        fake = self._data.fake
        if not measurement.altered_by_forgery or not fake.any():
            return own
        clusters = self._data.clusters
        reals = ~fake & ~np.isnan(own)
        sums, counts = (
            np.bincount(clusters.face[reals], weights, clusters.n_people)
            for weights in (own[reals], None)
        )
        by_person = np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
        borrowed = by_person[clusters.person(role)]
        if (~np.isnan(borrowed[fake])).mean() < LEAST_DESCRIBED:
            return own
        return np.where(fake, borrowed, own)


def log_if_skewed(measurement: MeasurementInfo, values: Floats) -> Floats:
    """Take the logarithm of a skewed measurement, so that scores can follow it linearly."""
    if not measurement.is_skewed:
        return values
    return np.log(values, out=np.full(len(values), np.nan), where=values > 0)


ThresholdSource = Literal["default", "stated", "target_fpr"]


class Study:
    """An audit's data under its policy: the attributes, the measures and the predictions.

    `fitted` has the thresholds that `target_fpr` has already set, by detector.
    """

    def __init__(
        self, data: AuditData, policy: Policy, fitted: Mapping[str, float] | None = None
    ) -> None:
        _check_names(data, policy)
        self._fitted = {**data.thresholds, **(fitted or {})}
        self._predictions: dict[tuple[str, str, Layer, bool], Predictions] = {}
        self.data = data
        self.policy = policy
        self.measured = MeasurementValues(data)
        self.groupings: list[Grouping] = []
        self.numeric_attributes: list[NumericAttribute] = []
        self.label_proxies: list[str] = []
        """The attributes that determine the label, and so are not compared."""
        self.bandings = find_bandings(policy.attributes)
        for name, attribute in policy.attributes.items():
            scale = build_numeric_attribute(data, name) if attribute.kind == "number" else None
            self.numeric_attributes += filter(None, [scale])
            if name in self.bandings:
                grouping = build_bands(data, self.bandings[name], attribute.reference, scale)
            elif scale is None:
                grouping = build_grouping(data, name, attribute.reference, attribute.groups or ())
            else:
                continue
            if determines_label(data, grouping):
                self.label_proxies.append(name)
            else:
                self.groupings.append(grouping)

    def recluster(self, data: AuditData) -> Study:
        """Return a copy with the same groups and bands, and the clusters of other data."""
        other = copy.copy(self)
        other.ranges = self.ranges
        other.roles = self.roles
        other.data = data
        other._predictions = {}
        return other

    def pin_references(self) -> Policy:
        """Give the policy with these reference groups, for data in which others may be larger."""
        pinned = dict(self.policy.attributes)
        for grouping in self.groupings:
            pinned[grouping.name] = replaced(pinned[grouping.name], reference=grouping.reference)
        return replaced(self.policy, attributes=pinned)

    @cached_property
    def intersections(self) -> list[Grouping]:
        crossed = (build_intersection(self.data, *pair) for pair in combinations(self.groupings, 2))
        return [grouping for grouping in crossed if grouping is not None]

    @property
    def unbanded_numbers(self) -> list[NumericAttribute]:
        return [scale for scale in self.numeric_attributes if scale.name not in self.bandings]

    @cached_property
    def ranges(self) -> list[Grouping]:
        """The numeric attributes as groups. One with bands is among the `groupings` instead."""
        found = (build_ranges(self.data, scale) for scale in self.unbanded_numbers)
        return [grouping for grouping in found if grouping is not None]

    @cached_property
    def strata(self) -> list[Stratification]:
        return build_stratifications(self.data, self.policy)

    @cached_property
    def attacks(self) -> Attacks | None:
        return find_attacks(self.data, self.strata)

    @property
    def compared_attacks(self) -> list[str]:
        """The kinds of fake on each of which groups are compared. There are none, or several."""
        if self.attacks is None or self.attacks.column in self.policy.attributes:
            return []
        is_wanted = len(self.attacks.present) > 1 and FNR in self.subgroup_measures
        return list(self.attacks.present) if is_wanted else []

    @property
    def subgroup_measures(self) -> list[Measure]:
        """The measures in which an intersection, or a group on one attack, can make a finding."""
        return [each for each in self.error_rates if each.name in self.policy.primary]

    @property
    def has_subgroups(self) -> bool:
        checked = [each for each in self.groupings if self.policy.tolerance(each.name).checked]
        if len(checked) > 1 and self.subgroup_measures:
            return True
        return bool(checked and self.compared_attacks)

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        """The roles to compare by. Body is one only where it can differ from face."""
        if self.data.is_estimated and not self._knows_bodies():
            return ("face",)
        differ = self.data.clusters.n_couples > 0 or any(
            not np.array_equal(by_role["face"], by_role["body"], equal_nan=True)
            for by_role in [g.codes for g in self.groupings]
            + [s.values for s in self.numeric_attributes]
        )
        return ROLES if differ else ("face",)

    def _knows_bodies(self) -> bool:
        """Whether the body of any fake has a person or a label."""
        known: list[Bools] = [self.data.person("body").notna().to_numpy()]
        known += [g.codes["body"] < len(g.known) for g in self.groupings]
        known += [~np.isnan(s.values["body"]) for s in self.numeric_attributes]
        return bool(np.any(known, axis=0)[self.data.fake].any())

    def roles_for(self, measure: Measure) -> tuple[Role, ...]:
        """List the roles in which a measure can come out differently."""
        return distinct_roles(self.roles, measure.needs)

    @cached_property
    def supported_measures(self) -> list[Measure]:
        labels, is_sampled = self.data.labels, self.data.weights.is_sampled
        return [
            measure
            for measure in MEASURES.values()
            if labels.issuperset(measure.needs) and (labels or not measure.needs_truth)
            # The model of scores takes each person's videos for a fair sample of theirs.
            if not (is_sampled and measure.kind is Kind.SCORE_SHIFT)
        ]

    @cached_property
    def measures(self) -> list[Measure]:
        asked = self.policy.measures or MEASURES
        return [measure for measure in self.supported_measures if measure.name in asked]

    def measures_for(self, detector: str) -> list[Measure]:
        kind = self.data.score_kind(detector)
        return [measure for measure in self.measures if measure.works_on(kind)]

    @property
    def error_rates(self) -> list[Measure]:
        return [measure for measure in self.measures if measure in (FPR, FNR)]

    def encode_profiles(self, rows: Ints) -> Ints:
        """Number the combinations of the faces' groups in these rows."""
        codes = np.zeros(len(rows), dtype=np.int64)
        for grouping in self.groupings:
            codes = pd.factorize(codes * len(grouping.groups) + grouping.codes["face"][rows])[0]
        return codes

    def is_primary(self, split: str, measure: Measure) -> bool:
        return split == self.data.primary_split and measure.name in self.policy.primary_measures

    def single_groupings(self) -> Iterator[tuple[Grouping, Role]]:
        return ((grouping, role) for grouping in self.groupings for role in self.roles)

    def predictions(
        self,
        detector: str,
        split: str = ALL,
        measure: Measure | None = None,
        layer: Layer | None = None,
    ) -> Predictions:
        """Give a detector's answers on the videos of a split that can count in a measure.

        Without a measure, those are the labelled ones, with their scores.
        """
        data = self.data
        layer = layer or (measure.layer if measure else "scores")
        with_truth = measure is None or measure.needs_truth or bool(data.labelled.all())
        key = detector, split, layer if data.is_reduced else "scores", with_truth
        if key not in self._predictions:
            self._predictions[key] = self._select(*key)
        return self._predictions[key]

    def primary_predictions(self, detector: str, measure: Measure | None = None) -> Predictions:
        """Give the detector's answers on the split that findings come from."""
        return self.predictions(detector, self.data.primary_split, measure)

    def _select(self, detector: str, split: str, layer: Layer, with_truth: bool) -> Predictions:
        data = self.data
        scores = data.detector_column(detector, "score").to_numpy(dtype=np.float64)
        everything = np.arange(len(scores)), data.fake, scores, data.clusters
        rows = data.select(detector, split, layer)
        found = Predictions(*everything, self.threshold(detector)[0], self.policy.no_answer)
        if not with_truth:  # These are all the videos, so none stands for another.
            found = found[rows]
            clusters = replace(found.clusters, weights=found.weights.unweighted())
            return replace(found, clusters=clusters, has_truth=False)
        found = found[rows[data.labelled[rows]]]
        if not found.weights.is_sampled:
            return found
        return found.with_heaviest(self.encode_profiles(found.rows))

    def threshold(self, detector: str) -> tuple[float, ThresholdSource]:
        """Return a detector's threshold, and where it came from."""
        stated = self.policy.thresholds.get(detector, self.policy.threshold)
        if stated is not None:
            return stated, "stated"
        if self.policy.target_fpr is None:
            return DEFAULT_THRESHOLD, "default"
        if detector not in self._fitted:
            self._fitted[detector] = self._fit_threshold(detector, self.policy.target_fpr)
        return self._fitted[detector], "target_fpr"

    def _fit_threshold(self, detector: str, fpr: float) -> float:
        """Fit it on the split that findings come from. A detector may have memorised another."""
        data = self.data
        scores = data.detector_column(detector, "score").to_numpy(dtype=np.float64)
        rows = data.select(detector, data.primary_split)
        rows = rows[(data.labelled & ~data.fake & ~np.isnan(scores))[rows]]
        reals = Histogram.of(scores[rows], data.weights[rows])
        if not reals.total:
            raise AuditError(
                f"target_fpr needs real videos with a score, and {detector} has none among "
                f"{self.data.primary_split} videos. State a threshold instead."
            )
        return reals.threshold_for(fpr)


def _check_names(data: AuditData, policy: Policy) -> None:
    """Refuse a policy that names what the audit does not have.

    A limit or a threshold under a misspelt name would be ignored, and could open a gate.
    """
    for use, stated in policy.uses.items():
        strays = sorted(stated.attributes.keys() - policy.attributes.keys())
        if strays:
            raise AuditError(
                f"The use {use!r} sets limits for {strays[0]!r}, which is not audited. Add "
                f"[attributes.{strays[0]}], or use one of: {', '.join(policy.attributes)}."
            )
    if policy.every and data.detectors and DATE not in data.videos:
        raise AuditError(
            f"Rates are wanted for every {policy.every}, and no video has a date. Add a column "
            "date, or map one to it, as in --column date=NAME."
        )
    if policy.thresholds or policy.trained_on_train:
        check_detector_names(policy, data.detectors)


def check_detector_names(policy: Policy, detectors: Collection[str]) -> None:
    """Refuse a policy that names another detector. With no detector yet, there is no telling."""
    strays = sorted({*policy.thresholds, *policy.trained_on_train} - set(detectors))
    if detectors and strays:
        raise AuditError(
            f"The policy names the detector {strays[0]!r}, and the audit has only "
            f"{', '.join(detectors)}. Correct the name."
        )


@dataclass(frozen=True, eq=False)
class PairedPredictions:
    """The answers before and after one condition. Every array covers the primary split."""

    condition: str
    has_sham: bool
    tried: Bools
    before: Predictions
    after: Predictions
    values: dict[MeasurementInfo, tuple[Floats, Floats]]
    """Before and after, of the measurements that the condition aims at."""

    def moved(self, measurement: MeasurementInfo) -> Floats:
        """Return how far the condition moved a measurement in each video."""
        before, after = (log_if_skewed(measurement, each) for each in self.values[measurement])
        return after - before


def pair_predictions(study: Study, detector: str) -> Iterator[PairedPredictions]:
    stressed = study.data.stressed[study.data.stressed["detector"] == detector]
    for condition, rows in stressed.groupby("condition", sort=False):
        yield _pair_condition(study, study.primary_predictions(detector), str(condition), rows)


def _pair_condition(
    study: Study, plain: Predictions, condition: str, rows: pd.DataFrame
) -> PairedPredictions:
    table = rows.set_index("video").reindex(study.data.videos["video"].iloc[plain.rows])

    def numbers(column: str) -> Floats:
        return table[column].to_numpy(np.float64)

    has_sham = HAS_SHAM in rows and bool(rows[HAS_SHAM].any())
    return PairedPredictions(
        condition,
        has_sham,
        tried=table["status"].notna().to_numpy(dtype=bool),
        before=replace(plain, score=numbers(SHAM_SCORE)) if has_sham else plain,
        after=replace(plain, score=numbers("score")),
        values={
            each: (numbers(BEFORE + each.column), numbers(AFTER + each.column))
            for each in study.data.measurements
            if AFTER + each.column in rows and rows[AFTER + each.column].notna().any()
        },
    )
