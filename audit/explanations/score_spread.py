"""Each group's scores: how they are spread, how they rank, and why some are missing."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from audit.inference.categorical import CategoryView
from audit.record.explanations import BINS, Histogram, ScoreSpread
from audit.stats.arrays import Floats

MOST_DOTS = 80
"""Up to so many scores are kept one by one, for a swarm."""


def score_spreads(view: CategoryView) -> Iterator[ScoreSpread]:
    predictions = view.predictions
    scores = view.study.data.scores
    statuses = scores["status"][scores["detector"] == view.detector]
    for group in view.grouping.groups:
        members = view.members(group)
        real, fake = (
            predictions.score[members & predictions.answered & k]
            for k in (~predictions.fake, predictions.fake)
        )
        missing = (
            statuses.iloc[predictions.rows[members & ~predictions.answered]]
            .value_counts()
            .sort_index()
        )
        yield ScoreSpread(
            attribute=view.grouping.name,
            role=view.role,
            group=group,
            real=_histogram(real),
            fake=_histogram(fake),
            roc=_roc(np.sort(real), np.sort(fake)) if len(real) and len(fake) else [],
            unanswered={str(status): int(count) for status, count in missing.items() if count},
        )


def _histogram(scores: Floats) -> Histogram:
    few = np.sort(scores).round(4).tolist() if len(scores) <= MOST_DOTS else None
    return Histogram(counts=np.histogram(scores, BINS, (0, 1))[0].tolist(), scores=few)


def _roc(real: Floats, fake: Floats) -> list[tuple[float, float]]:
    """Trace the ROC curve at thresholds that follow the scores, which often crowd near 0 and 1."""
    marks = [side[np.linspace(0, len(side) - 1, BINS).astype(int)] for side in (real, fake)]
    thresholds = np.unique(np.concatenate([*marks, [np.inf]]))
    fpr, tpr = ((1 - side.searchsorted(thresholds) / len(side)).round(4) for side in (real, fake))
    return list(zip(fpr.tolist(), tpr.tolist(), strict=True))
