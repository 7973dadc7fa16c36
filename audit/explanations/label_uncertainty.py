"""How often each verdict stands when labels are drawn again from the annotators' votes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from audit.errors import AuditError
from audit.inputs.data import OTHER_MATCHINGS, MeasurementInfo, holds_numbers, id_column
from audit.inputs.strata import SITE_COLUMNS
from audit.inputs.study import Study
from audit.record.comparison import Comparison, Reason
from audit.record.explanations import LabelUncertainty
from audit.verdicts.comparisons import compare_primary
from audit.verdicts.family import Scope

MOST_DRAWS = 100
FEWEST_DRAWS = 15
VIDEOS_JUDGED = 750_000
"""The budget of videos over all draws. The number of draws changes no verdict."""


def measure_label_uncertainty(
    study: Study, detector: str, rows: Sequence[Comparison]
) -> list[LabelUncertainty]:
    """Give each person the label of one of their votes, drawn at random, and judge again."""
    # What people said of themselves is not in doubt.
    doubted = {name for name in study.policy.attributes if len(study.data.deciding_votes(name))}
    primary = [
        row
        for row in rows
        if row.is_decisive and row.verdict and row.attack is None
        if not doubted.isdisjoint([row.attribute, *(whole[0] for whole in row.within)])
    ]
    if not primary:
        return []
    # Each draw is an audit, so it looks no further than these verdicts need.
    scope: Scope = "findings" if any(row.subgroup for row in primary) else "groups"
    if any(row.reason in (Reason.SUBGROUP, Reason.OTHER_SPLIT) for row in primary):
        scope = "deciding"
    draws = min(max(VIDEOS_JUDGED // len(study.data.videos), FEWEST_DRAWS), MOST_DRAWS)
    seen = Counter(
        _summarise_verdict(row)
        for redrawn in _redraw_labels(study, doubted, draws)
        for row in compare_primary(redrawn, detector, advise=False, scope=scope)
    )
    return [
        LabelUncertainty(
            attribute=row.attribute,
            role=row.role,
            group=row.group,
            measure=row.measure,
            verdict=row.verdict,
            survival=seen[_summarise_verdict(row)] / draws,
            draws=draws,
        )
        for row in primary
        if row.verdict
    ]


def _summarise_verdict(row: Comparison) -> tuple[object, ...]:
    """Reduce a row to what a redraw must repeat. A fail must be against the same group."""
    return row.role, row.question, row.verdict, row.verdict == "fail" and row.worse_off


def _redraw_labels(study: Study, attributes: set[str], draws: int) -> Iterator[Study]:
    """Yield the study again and again, with each person's label drawn from their votes."""
    # Without these columns, no draw is judged again under other matchings.
    others = [id_column("face", matching) for matching in OTHER_MATCHINGS]
    videos = study.data.videos.drop(columns=others, errors="ignore")
    data = replace(study.data, videos=videos, measurements=_keep_deciding_measurements(study))
    rng = np.random.default_rng(study.policy.seed)
    votes = pd.concat(data.deciding_votes(name) for name in attributes)
    votes = votes.sort_values(list(votes.columns), ignore_index=True)
    policy = study.pin_references()
    people = data.people.set_index("person")
    for _ in range(draws):
        drawn = votes.iloc[rng.permutation(len(votes))].drop_duplicates(["person", "attribute"])
        labels = people.copy()
        for name in attributes:
            cast = drawn[drawn["attribute"] == name].set_index("person")
            column = "number" if holds_numbers(labels[name]) else "value"
            labels.loc[cast.index, name] = cast[column]
        data = data.with_people(labels.reset_index())
        try:
            yield Study(data, policy)
        except AuditError:
            continue  # Nobody is left in the reference group, so no verdict survives this draw.


def _keep_deciding_measurements(study: Study) -> tuple[MeasurementInfo, ...]:
    """Keep only the measurements that can change a verdict, since explaining a fail is slow.

    An explanation changes a verdict only by sparing it the check for site effects.
    """
    data, policy = study.data, study.policy
    if any(name in data.videos for name in SITE_COLUMNS):
        return data.measurements
    named = policy.named_columns
    return tuple(each for each in data.measurements if each.column in named)
