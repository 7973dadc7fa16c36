"""Gathering all the explanations of one detector's results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from audit.causes.diagnosis import diagnose
from audit.causes.slices_and_trends import find_slices, find_trends
from audit.errors import AuditError
from audit.explanations.breakdowns import compare_face_and_body, find_drivers, stratify_gaps
from audit.explanations.label_uncertainty import measure_label_uncertainty
from audit.explanations.peer_measures import compute_peer_measures
from audit.explanations.permutations import PermutationRequest, run_permutations
from audit.explanations.rates import (
    describe_distributions,
    estimate_group_rates,
    estimate_misses_by_attack,
    estimate_overall_rates,
    sweep_thresholds,
)
from audit.explanations.split_shift import compare_splits
from audit.explanations.standards import measure_by_standards
from audit.inference.categorical import GroupedPredictions, group_primary_predictions
from audit.inputs.cells import CellData
from audit.inputs.data import ALL
from audit.inputs.groups import EVERYONE_ELSE
from audit.inputs.measures import FNR
from audit.inputs.study import Study, pair_predictions
from audit.record.causes import Cause
from audit.record.comparison import Comparison, drop_parts_of_findings
from audit.record.explanations import Drivers, Explanations


def explain(
    study: Study, detector: str, rows: list[Comparison], permutations: Sequence[PermutationRequest]
) -> Explanations:
    views = group_primary_predictions(study, detector, study.groupings + study.intersections)
    single = [view for view in views if not view.grouping.is_intersection]
    rates = [
        r for split in study.data.splits for r in estimate_overall_rates(study, detector, split)
    ]
    ranges = group_primary_predictions(study, detector, study.ranges)
    rated = chain(views, ranges, _list_views_of_other_splits(study, detector))
    findings = [
        row for row in drop_parts_of_findings(rows) if row.primary and row.verdict == "fail"
    ]
    data = study.data
    has_plain_rows = not (data.is_reduced or data.weights.is_sampled)
    misses = study.predictions(detector, ALL, FNR)
    searched = _choose_rows_to_search(study)
    has_scores = study.data.score_kind(detector) != "decision"
    return Explanations(
        rates=rates + [rate for view in rated for rate in estimate_group_rates(view)],
        attacks=list(estimate_misses_by_attack(study, detector)),
        spreads=[spread for view in single for spread in describe_distributions(view)],
        sweeps=list(map(sweep_thresholds, single)) if has_scores else [],
        split_shift=compare_splits(study, detector),
        face_or_body=[
            row for g in study.groupings for row in compare_face_and_body(study, misses, g)
        ],
        strata=[
            row
            for view in single
            for strata in view.stratifications
            for row in stratify_gaps(view, strata)
        ],
        label_doubt=measure_label_uncertainty(study, detector, rows),
        drivers=list(_find_all_drivers(study, detector, rows, findings)) if has_plain_rows else [],
        causes=list(_find_causes(searched, detector, findings)) if searched else [],
        trends=find_trends(searched, detector) if searched else [],
        slices=find_slices(searched, detector, rows) if searched else None,
        peer_measures=[compute_peer_measures(view) for view in views],
        standards=measure_by_standards(study, detector),
        permutation_tests=[
            test
            for view in single
            for asked in (permutations if has_plain_rows else ())
            for test in run_permutations(view, asked)
        ],
    )


def _choose_rows_to_search(study: Study) -> Study | None:
    """Give the rows in which causes and slices are looked for. The search cannot use weights."""
    data = study.data
    if data.weights.is_sampled:
        return None
    if not isinstance(data, CellData):
        return study
    if data.sample is None or data.sample.primary_split != data.primary_split:
        return None
    thresholds = {name: study.threshold(name)[0] for name in data.detectors}
    try:
        return Study(data.sample, study.pin_references(), thresholds)
    except AuditError:  # A reference group is too small to be in the sample.
        return None


def _view_findings(
    study: Study, detector: str, findings: Sequence[Comparison]
) -> list[GroupedPredictions]:
    """View each attribute, and the intersections that have a finding."""
    failing = {row.attribute for row in findings}
    crossed = [grouping for grouping in study.intersections if grouping.name in failing]
    return group_primary_predictions(study, detector, [*study.groupings, *study.ranges, *crossed])


def _find_causes(study: Study, detector: str, findings: Sequence[Comparison]) -> Iterator[Cause]:
    edits = list(pair_predictions(study, detector))
    for view in _view_findings(study, detector, findings):
        # A sample may lack a small group, and has ranges of its own.
        present = {*view.grouping.groups, EVERYONE_ELSE, None}
        here = [row for row in findings if {row.group, row.reference} <= present]
        yield from diagnose(view, here, edits)


def _find_all_drivers(
    study: Study, detector: str, rows: list[Comparison], findings: list[Comparison]
) -> Iterator[Drivers]:
    for view in _view_findings(study, detector, findings):
        yield from _find_notable_drivers(view, findings if view.grouping.is_intersection else rows)


def _list_views_of_other_splits(study: Study, detector: str) -> Iterator[GroupedPredictions]:
    for split in study.data.splits:
        if split != study.data.primary_split:
            predictions = study.predictions(detector, split)
            for grouping, role in study.single_groupings():
                yield GroupedPredictions(study, detector, split, predictions, grouping, role)


def _find_notable_drivers(view: GroupedPredictions, rows: list[Comparison]) -> Iterator[Drivers]:
    """Find who drives each finding, and each primary gap that the battery colours."""
    for row in rows:
        here = row.primary and (row.attribute, row.role) == (view.grouping.name, view.role)
        notable = row.verdict == "fail" or row.flag in ("red", "yellow")
        if here and notable and (found := find_drivers(view, row)):
            yield found
