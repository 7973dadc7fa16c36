"""Each group's rates, and their ratios to the reference group's, period by period."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from audit.inference.categorical import GroupedPredictions
from audit.inference.estimators import estimate_overall, make_interval
from audit.inputs.measures import AIR, Measure
from audit.inputs.predictions import Predictions
from audit.over_time.changes import Change, list_followed_measures
from audit.over_time.periods import Periods
from audit.record.fields import Interval
from audit.record.timeline import Series, Timeline

_Subject = tuple[str | None, str | None, str]


def build_timeline(periods: Periods, changes: list[Change]) -> Timeline:
    figures: defaultdict[_Subject, list[Interval]] = defaultdict(list)
    for measure in (*list_followed_measures(periods), AIR):
        predictions = periods.predictions(measure)
        for rows in periods.cut(predictions):
            for subject, figure in _estimate_period(periods, measure, predictions[rows]):
                figures[subject].append(figure)
    return Timeline(
        every=periods.every,
        periods=periods.starts,
        series=[
            Series(attribute=attribute, group=group, rate=rate, figures=found)
            for (attribute, group, rate), found in figures.items()
        ],
        changes=[change.record for change in changes],
    )


def _estimate_period(
    periods: Periods, measure: Measure, part: Predictions
) -> Iterator[tuple[_Subject, Interval]]:
    study, rate = periods.study, str(measure.rate)
    part = replace(part, clusters=part.clusters.renumbered())
    if part.weights.is_sampled:  # The sampling rates may be others than in the rest of the log.
        part = part.with_heaviest(study.encode_profiles(part.rows))
    yield (None, None, rate), estimate_overall(measure, part).interval(study.policy)
    split = study.data.primary_split
    for grouping in [*study.groupings, *study.ranges]:
        view = GroupedPredictions(study, periods.detector, split, part, grouping, "face")
        estimator = view.estimator(measure)
        sides = {g: estimator.estimate_group(view.members(g), "face") for g in grouping.known}
        reference = sides[grouping.reference]
        for group, side in sides.items():
            yield (grouping.name, group, rate), side.interval(study.policy)
            if side is not reference:
                ratio = estimator.contrast(side, reference)
                figure = make_interval(ratio, study.policy, side.support, reference.support)
                yield (grouping.name, group, measure.name), figure
