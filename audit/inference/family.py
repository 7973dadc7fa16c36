"""All the comparisons of one detector."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from audit.inference.categorical import CategoryView
from audit.inference.numeric import NumberView
from audit.inference.verdicts import Gap, judge
from audit.inputs.groups import Grouping
from audit.inputs.measures import Kind, Measure
from audit.inputs.study import Study
from audit.record.comparison import Comparison


def all_comparisons(study: Study, detector: str, *, advise: bool = True) -> list[Comparison]:
    groupings = study.groupings + study.intersections
    gaps = [
        gap
        for split in study.data.splits
        for gap in _gaps(study, detector, split, groupings, study.measures_for(detector))
    ]
    return judge(gaps, study.policy, advise=advise)


def primary_verdicts(study: Study, detector: str, *, advise: bool = True) -> list[Comparison]:
    """Judge only the rows that make findings. They come out as they do from `all_comparisons`."""
    split = study.data.primary_split
    measures = [m for m in study.measures_for(detector) if study.is_primary(split, m)]
    gaps = _gaps(study, detector, split, study.groupings, measures)
    return judge([gap for gap in gaps if gap.row.primary], study.policy, advise=advise)


def _gaps(
    study: Study,
    detector: str,
    split: str,
    groupings: Sequence[Grouping],
    measures: Sequence[Measure],
) -> Iterator[Gap]:
    predictions = study.predictions(detector)[study.data.splits[split]]
    for role in study.roles:
        for grouping in groupings:
            categories = CategoryView(study, detector, split, predictions, grouping, role)
            for measure in measures:
                if measure.kind is not Kind.GINI:
                    yield from categories.gaps(measure)
        for scale in study.scales:
            numbers = NumberView(study, detector, split, predictions, scale, role)
            yield from (numbers.gap(measure) for measure in measures if measure.kind is Kind.GINI)
