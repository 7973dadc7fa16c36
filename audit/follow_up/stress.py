"""Whether errors grow faster for some groups when the videos are degraded."""

from __future__ import annotations

import numpy as np

from audit.follow_up.change_tests import changes, with_scores
from audit.inputs.study import Study
from audit.record.changes import Change


def stress(study: Study, detector: str) -> dict[str, list[Change]]:
    """Test the changes under each condition, on the primary split and at the audit's threshold."""
    data = study.data
    plain = study.primary_predictions(detector)
    groupings = list(study.single_groupings())
    stressed = data.stressed[data.stressed["detector"] == detector]
    found = {}
    for condition, rows in stressed.groupby("condition", sort=False):
        scores = rows.set_index("video")["score"].reindex(data.videos["video"])
        degraded = with_scores(plain, scores.to_numpy(np.float64))
        found[str(condition)] = changes(detector, plain, degraded, groupings, study.policy)
    return found
