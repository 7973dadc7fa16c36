"""Whether errors grow faster for some groups when the videos are degraded."""

from __future__ import annotations

import numpy as np

from audit.follow_up.changes import Change, changes, with_scores
from audit.inputs.study import Study


def stress(study: Study, detector: str) -> dict[str, list[Change]]:
    """By condition, on the split that findings come from, and at the audit's own threshold."""
    data = study.data
    plain = study.predictions(detector)[data.splits[data.primary_split]]
    return {
        str(condition): changes(
            detector,
            plain,
            with_scores(
                plain,
                rows.set_index("video")["score"].reindex(data.videos["video"]).to_numpy(np.float64),
            ),
            list(study.single_groupings()),
            study.policy,
        )
        for condition, rows in data.stressed[data.stressed["detector"] == detector].groupby(
            "condition", sort=False
        )
    }
