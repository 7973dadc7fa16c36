"""The bins of a large log are narrow enough for its operating points."""

import pytest
from scipy.special import logit

import evenface
from tests.support.logs import make_log

LOG = make_log(videos=30_000, people=3000).drop(columns=["date", "sampling_rate"])
SETTINGS = {"groups": "country=US", "measures": "fpr_ratio", "scale": "logit-of-real"}


@pytest.mark.slow
def test_the_points_of_cells_are_near_those_of_the_rows(monkeypatch):
    monkeypatch.setattr("evenface.aggregation.sample.SAMPLED_VIDEOS", 10_000)
    log = LOG.assign(score=-logit(LOG["score"]))
    cells, rows = (evenface.audit(log, keep_rows=keep, **SETTINGS).run for keep in (False, True))
    assert cells.record.overview.reduction
    for ours, theirs in zip(
        *(run.record.detectors[0].points for run in (cells, rows)), strict=True
    ):
        assert [(r.videos, r.people) for r in ours.rates] == [
            (r.videos, r.people) for r in theirs.rates
        ]
        flagged = theirs.false_positives.videos
        assert ours.false_positives.videos == pytest.approx(flagged, rel=0.05, abs=2)
        own, other = (point.rate("fnr").figure for point in (ours, theirs))
        width = other.high - other.low
        assert own.value == pytest.approx(other.value, abs=width / 5)
        assert 0.7 < (own.high - own.low) / width < 1.4
        flagged = log["score"] <= ours.threshold
        errors = [
            (flagged & (log["label"] == "real")).sum(),
            (~flagged & (log["label"] == "fake")).sum(),
        ]
        assert errors == [ours.rate(name).events for name in ("fpr", "fnr")]
