"""Small logs that go the way of large ones, and holding that way to the rows'."""

import numpy as np
import pandas as pd
import pytest

import evenface
from benchmarks.calibration.logs import Platform, by_country

GROUPS = ["country=US", "gender"]
KEYS = ["detector", "split", "role", "attribute", "group", "measure"]
COUNTS = ["videos", "people", "events", "reference_videos", "reference_people"]


def make_log(seed=0, **changes):
    """NG's real videos are flagged three times as often."""
    settings = {"videos": 12_000, "people": 900, "share_fake": 0.2}
    settings["fpr"] = by_country(US=0.05, BR=0.05, NG=0.15)
    log = Platform(**settings | changes).draw(seed)
    names = {"video": "v" + log["video"].astype(str), "person": "u" + log["person"].astype(str)}
    return log.assign(**names).astype({"country": "str", "gender": "str"})


def take_all_for_large(monkeypatch):
    monkeypatch.setattr("evenface.aggregation.entry.MOST_ROWS_KEPT", 500)
    monkeypatch.setattr("evenface.aggregation.sample.SAMPLED_VIDEOS", 1500)
    monkeypatch.setattr("evenface.aggregation.sample.FOR_SMALL_GROUPS", 600)


def audit_both_ways(scores, **settings):
    """Audit the cells, and hold their counts and rates to those of the rows."""
    settings = {"groups": GROUPS} | settings
    cells, rows = (evenface.audit(scores, keep_rows=keep, **settings) for keep in (False, True))
    assert cells.run.record.overview.reduction
    assert not rows.run.record.overview.reduction
    ours, theirs = (each.sort_values(KEYS, ignore_index=True) for each in (cells, rows))
    pd.testing.assert_frame_equal(ours[KEYS], theirs[KEYS])
    is_rate = ours["measure"].str.contains("_ratio$|^air")
    pd.testing.assert_frame_equal(ours[is_rate][COUNTS], theirs[is_rate][COUNTS])
    for part, tolerance in (
        (is_rate, 1e-8),
        (~is_rate & ~ours["measure"].str.contains("shift"), 0.01),
    ):
        np.testing.assert_allclose(ours["value"][part], theirs["value"][part], atol=tolerance)
    for own, other in zip(*(each.run.record.detectors for each in (cells, rows)), strict=True):
        assert (own.statuses, own.score_kind) == (other.statuses, other.score_kind)
        assert own.threshold == pytest.approx(other.threshold, rel=1e-12)
    counts = [
        {
            name: (n.people, n.real, n.fake, n.unlabelled)
            for name, n in each.run.record.overview.splits.items()
        }
        for each in (cells, rows)
    ]
    assert counts[0] == counts[1]
    return cells, rows


def pick(results, measure="fpr_ratio", group="NG", **others):
    wanted = {"measure": measure, "group": group, "role": "face"} | others
    (row,) = results[(results[list(wanted)] == pd.Series(wanted)).all(axis=1)].itertuples()
    return row
