"""Gathering all the explanations of one detector's results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from audit.causes.diagnosis import diagnose
from audit.causes.slices_and_trends import find_slices, find_trends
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
from audit.inference.categorical import GroupedPredictions, group_primary_predictions
from audit.inputs.study import Study, pair_predictions
from audit.record.comparison import Comparison, drop_parts_of_findings
from audit.record.explanations import Drivers, Explanations


def explain(
    study: Study, detector: str, rows: list[Comparison], permutations: Sequence[PermutationRequest]
) -> Explanations:
    whole = study.predictions(detector)
    views = group_primary_predictions(study, detector, study.groupings + study.intersections)
    single = [view for view in views if not view.grouping.is_intersection]
    rates = [
        rate
        for name, part in study.data.splits.items()
        for rate in estimate_overall_rates(study, detector, name, whole[part])
    ]
    ranges = group_primary_predictions(study, detector, study.ranges)
    rated = chain(views, ranges, _list_views_of_other_splits(study, detector))
    findings = [
        row for row in drop_parts_of_findings(rows) if row.primary and row.verdict == "fail"
    ]
    failing = {row.attribute for row in findings}
    crossed = [v for v in views if v.grouping.is_intersection and v.attribute in failing]
    edits = list(pair_predictions(study, detector))
    has_scores = study.data.score_kind(detector) != "decision"
    return Explanations(
        rates=rates + [rate for view in rated for rate in estimate_group_rates(view)],
        attacks=list(estimate_misses_by_attack(study, detector)),
        spreads=[spread for view in single for spread in describe_distributions(view)],
        sweeps=list(map(sweep_thresholds, single)) if has_scores else [],
        split_shift=compare_splits(study, detector),
        face_or_body=[
            row for g in study.groupings for row in compare_face_and_body(study, whole, g)
        ],
        strata=[
            row
            for view in single
            for strata in view.stratifications
            for row in stratify_gaps(view, strata)
        ],
        label_doubt=measure_label_uncertainty(study, detector, rows),
        drivers=[
            *(found for view in single + ranges for found in _find_notable_drivers(view, rows)),
            *(found for view in crossed for found in _find_notable_drivers(view, findings)),
        ],
        causes=[
            found for view in single + ranges + crossed for found in diagnose(view, findings, edits)
        ],
        trends=find_trends(study, detector),
        slices=find_slices(study, detector, rows),
        peer_measures=[compute_peer_measures(view) for view in views],
        permutation_tests=[
            test
            for view in single
            for asked in permutations
            for test in run_permutations(view, asked)
        ],
    )


def _list_views_of_other_splits(study: Study, detector: str) -> Iterator[GroupedPredictions]:
    for split, rows in study.data.splits.items():
        if split != study.data.primary_split:
            predictions = study.predictions(detector)[rows]
            for grouping, role in study.single_groupings():
                yield GroupedPredictions(study, detector, split, predictions, grouping, role)


def _find_notable_drivers(view: GroupedPredictions, rows: list[Comparison]) -> Iterator[Drivers]:
    """Find who drives each finding, and each primary gap that the battery colours."""
    for row in rows:
        here = row.primary and (row.attribute, row.role) == (view.grouping.name, view.role)
        notable = row.verdict == "fail" or row.flag in ("red", "yellow")
        if here and notable and (found := find_drivers(view, row)):
            yield found
