"""All the explanations of one detector's results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from audit.explanations.drivers import Drivers, drivers
from audit.explanations.face_or_body import FaceOrBody, face_or_body
from audit.explanations.label_doubt import LabelDoubt, label_doubt
from audit.explanations.peer_measures import PeerMeasures, peer_measures
from audit.explanations.permutations import PermutationRequest, PermutationTest, permutation_tests
from audit.explanations.rates import GroupRate, group_rates, overall_rates
from audit.explanations.score_spread import ScoreSpread, score_spreads
from audit.explanations.split_shift import SplitShift, split_shift
from audit.explanations.strata import StratifiedGap, strata_columns, stratified_gaps
from audit.explanations.sweep import Sweep, sweep
from audit.inference.categorical import CategoryView, primary_views
from audit.inputs.study import Study
from audit.model import Model
from audit.record.comparison import Comparison


class Explanations(Model):
    """Those that name no split are of the primary one."""

    rates: list[GroupRate]
    spreads: list[ScoreSpread]
    sweeps: list[Sweep]
    split_shift: SplitShift | None
    face_or_body: list[FaceOrBody]
    strata: list[StratifiedGap]
    label_doubt: list[LabelDoubt]
    drivers: list[Drivers]
    peer_measures: list[PeerMeasures]
    permutation_tests: list[PermutationTest]


def explain(
    study: Study,
    detector: str,
    rows: Sequence[Comparison],
    permutations: Sequence[PermutationRequest] = (),
) -> Explanations:
    whole = study.predictions(detector)
    views = primary_views(study, detector, study.groupings + study.intersections)
    single = [view for view in views if len(view.grouping.attributes) == 1]
    rates = [
        rate
        for name, part in study.data.splits.items()
        for rate in overall_rates(study, detector, name, whole[part])
    ]
    columns = strata_columns(study)
    return Explanations(
        rates=rates + [rate for view in views for rate in group_rates(view)],
        spreads=[spread for view in single for spread in score_spreads(view)],
        sweeps=[] if study.data.score_kind(detector) == "decision" else list(map(sweep, single)),
        split_shift=split_shift(study, detector),
        face_or_body=[row for g in study.groupings for row in face_or_body(study, whole, g)],
        strata=[row for view in single for name in columns for row in stratified_gaps(view, name)],
        label_doubt=label_doubt(study, detector, rows),
        drivers=[found for view in single for found in _drivers(view, rows)],
        peer_measures=[peer_measures(view) for view in views],
        permutation_tests=[
            test
            for view in single
            for asked in permutations
            for test in permutation_tests(view, asked)
        ],
    )


def _drivers(view: CategoryView, rows: Sequence[Comparison]) -> Iterator[Drivers]:
    """For each finding, and each primary gap that the convention would flag."""
    for row in rows:
        here = row.primary and (row.attribute, row.role) == (view.grouping.name, view.role)
        notable = row.verdict == "fail" or row.flag in ("red", "yellow")
        if here and notable and (found := drivers(view, row)):
            yield found
