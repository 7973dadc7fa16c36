"""Error rates at the audited threshold, at the equal error rate, and at 1% and 0.1%."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import det_curve

import evenface
from benchmarks.calibration import points
from tests.support.tables import clustered, counted

ONE = {"groups": "race=A", "measures": "fpr_ratio"}
KEYS = ["attribute", "group", "role", "method", "rate"]


def audit(table, **options):
    return evenface.audit(table, **ONE | options).run


def count_errors(table, row, flagged):
    """Work out a row's rate by masking the user's own table."""
    among = table["label"] == ("fake" if row.rate == "fnr" else "real")
    if pd.notna(row.group):
        among &= table["face_race"] == row.group
    if pd.notna(row.method):
        among &= table["method"] == row.method
    return (flagged[among] == (row.rate == "fpr")).mean()


def with_attacks(table):
    return table.assign(
        method=np.where(table["label"] == "fake", np.tile(["x", "y"], len(table) // 2), None)
    )


@pytest.mark.slow
def test_the_published_figures_come_from_the_authors_own_files(shared, tmp_path, cli):
    voice = shared / "data/voice"
    status, _, _ = cli(
        *("audit", voice / "rawgat_mul.txt.gz", "--header", "video,method,label,score"),
        *("--truth", voice / "ocsoftmax_2019_eval.txt.gz", "--scale", "logit-of-real"),
        *("--header", "video,person,method,label,other,gender", "--group", "gender"),
        *("--measure", "fpr_ratio", "--out", tmp_path, "--no-report"),
    )
    assert status == 0
    point = evenface.load_run(tmp_path).record.detectors[0].point("eer")
    assert (round(100 * point.eer.value, 2), point.threshold) == (1.06, 1.45127)
    rows = [point.rate("fnr", "gender", group, method="A18") for group in ("male", "female")]
    assert [(row.events, row.videos) for row in rows] == [(362, 1512), (78, 3402)]
    table = pd.read_csv(tmp_path / "operating_points.csv")
    assert list(table) == [
        *("detector", "point", "threshold", "attribute", "group", "role", "method"),
        *("rate", "value", "low", "high", "videos", "people"),
    ]
    attacks = table[(table["point"] == "eer") & table["attribute"].isna()].dropna(subset="method")
    worst = attacks.loc[attacks["value"].idxmax()]
    assert (worst["method"], round(100 * worst["value"], 2)) == ("A18", 8.95)


@pytest.mark.slow
def test_real_detectors_are_compared_at_one_percent_and_their_order_changes(shared):
    scales = {"rawgat_mul": "logit-of-real", "rawgat_add": "logit-of-real", "ocsoftmax": "-1:1"}
    table = pd.read_csv(shared / "data/voice/four-detectors.csv.gz").drop(columns="attack")
    record = audit(table, groups=(), score_column=list(scales), scale=scales).record
    assert round(100 * record.detectors[0].point("eer").eer.value, 3) == 2.178
    ranking = record.ranking
    assert (ranking.common_fpr, ranking.order_changes) == (0.01, True)
    missed = [[100 * at.missed[name].value for name in scales] for at in ranking.at_rates]
    np.testing.assert_allclose(missed[:2], [[0.08, 0.07, 0.69], [1.28, 1.38, 3.30]], atol=0.005)
    np.testing.assert_allclose(missed[2], [14.3, 78.2, 61.2], atol=0.06)
    support = [at.false_positives for at in ranking.at_rates]
    assert [(n.videos, n.are_enough) for n in support] == [(735, True), (73, True), (7, False)]
    for detector in record.detectors:
        at_point = detector.point("fpr=0.01")
        standing = ranking.standing(detector.name)
        assert standing.missed == at_point.rate("fnr").figure
        assert standing.threshold == at_point.threshold


def test_the_audited_rows_are_those_of_the_rates_on_the_primary_split():
    table = clustered(swaps=True, shift=1).assign(
        split=np.tile(["train", "test", "test", "test"], 160)
    )
    run = audit(table, numeric="age", measures=["fpr_ratio", "fnr_ratio"])
    ours = run.operating_points().query("point == 'audited'").fillna({"role": "face"})
    rates = run.rates().query("split == 'test' and rate in ('fpr', 'fnr')")
    rates = rates.query("not (role == 'body' and rate == 'fpr')")
    keys, figures = (
        ["attribute", "group", "role", "rate"],
        ["value", "low", "high", "videos", "people"],
    )
    assert set(ours["attribute"].dropna()) == {"race", "age"}
    pd.testing.assert_frame_equal(
        *(each.sort_values(keys, ignore_index=True)[keys + figures] for each in (ours, rates))
    )


@pytest.mark.parametrize(
    ("scale", "write", "sign"),
    [
        ("100:0", lambda score: (100 - 100 * score).round(1), -1),
        ("logit-of-real", lambda score: -logit(score), -1),
        ("logit", lambda score: 30 * logit(score), 1),
    ],
)
def test_each_threshold_is_on_the_users_scale_and_gives_its_rows(scale, write, sign):
    table = with_attacks(clustered(people=(30, 20), each=24))
    table["score"] = write(table["score"])
    found = audit(table, scale=scale, target_fpr=0.05).operating_points()
    assert list(found["point"].unique()) == ["audited", "eer", "fpr=0.01", "fpr=0.001"]
    for row in found.itertuples():
        flagged = sign * table["score"] >= sign * row.threshold
        assert row.value == pytest.approx(count_errors(table, row, flagged))
        assert row.low <= row.value <= row.high
    strict = found[found["point"] == "fpr=0.01"]
    assert strict["value"].iloc[0] == 12 / 1200
    again = audit(table, scale=scale, threshold=strict["threshold"].iloc[0]).operating_points()
    again = again[again["point"] == "audited"]
    same = [*KEYS, "threshold", "value"]
    pd.testing.assert_frame_equal(again[same], strict[same].reset_index(drop=True))
    assert (strict["high"].to_numpy() >= again["high"].to_numpy() - 1e-12).all()


def test_the_threshold_s_luck_widens_the_misses_and_few_people_are_not_enough():
    table = clustered(people=(100, 100), each=12)
    (detector,) = audit(table).record.detectors
    point = detector.point("fpr=0.01")
    assert (point.false_positives.videos, point.false_positives.are_enough) == (24, True)
    fixed = audit(table, threshold=point.threshold).record.detectors[0].point("audited")
    moved, fixed = (each.rate("fnr").figure for each in (point, fixed))
    assert moved.high - moved.low > 2 * (fixed.high - fixed.low)
    assert not detector.point("fpr=0.001").false_positives.are_enough
    of_two = table["face_id"].isin(["p0", "p1"]) & (table["label"] == "real")
    table.loc[of_two, "score"] = np.linspace(0.999, 0.9999, 24)
    flagged = audit(table).record.detectors[0].point("fpr=0.01").false_positives
    assert (flagged.videos, flagged.people, flagged.are_enough) == (24, 2, False)


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (lambda table: table[table["label"] == "real"], ["audited", "fpr=0.01", "fpr=0.001"]),
        (lambda table: table[table["label"] == "fake"], ["audited"]),
        (lambda table: table.assign(score=table["score"].round()), ["audited"]),
    ],
)
def test_a_point_that_cannot_be_set_is_left_out(change, names):
    (detector,) = audit(change(clustered()), measures=()).record.detectors
    assert ([point.name for point in detector.points], detector.det_curves) == (names, [])


def test_a_rate_that_ties_put_out_of_reach_has_no_threshold():
    table = counted(A=(10, 100, 5, 50)).replace({"score": {0.9: 1.0}})
    point = audit(table, as_is="pile").record.detectors[0].point("fpr=0.01")
    assert (point.threshold, point.rate("fpr").events, point.rate("fnr").events) == (None, 0, 50)


@pytest.mark.parametrize(
    ("no_answer", "videos", "flagged"), [("exclude", 396, 3), ("fake", 400, 4)]
)
def test_unanswered_videos_count_as_the_policy_says(no_answer, videos, flagged):
    table = clustered(people=(20, 20))
    table.loc[:3, "score"] = np.nan
    row = audit(table, no_answer=no_answer).record.detectors[0].point("fpr=0.01").rate("fpr")
    assert (row.videos, row.events) == (videos, flagged)


def test_sampled_labels_set_the_points_by_their_weights():
    table = clustered(people=(60, 40), each=20)
    table["sampling_rate"] = np.where(table["score"] >= 0.5, 1, 0.25)
    table = table[np.random.default_rng(0).random(len(table)) < table["sampling_rate"]]
    point = audit(table).record.detectors[0].point("fpr=0.01")
    reals = table[table["label"] == "real"]
    share = np.average(reals["score"] >= point.threshold, weights=1 / reals["sampling_rate"])
    row = point.rate("fpr")
    assert 0.009 < share <= 0.01
    assert (row.figure.value, row.events) == (pytest.approx(share), None)


def test_det_curves_lie_on_scikit_learn_s_and_reach_the_rarest_rates():
    table = clustered(people=(70, 30), each=110)
    curves = audit(table).record.detectors[0].det_curves
    assert [curve.group for curve in curves] == [None, "A", "B"]
    assert min(fpr for fpr, _ in curves[0].points if fpr) < 1e-4
    for curve in curves:
        own = table[table["face_race"] == curve.group] if curve.group else table
        theirs = np.column_stack(det_curve(own["label"] == "fake", own["score"])[:2])
        inside = [point for point in curve.points if min(point) > 0]
        assert 20 < len(inside) <= 62
        assert all(np.isclose(theirs, point, rtol=0.005).all(axis=1).any() for point in inside)


@pytest.mark.slow
def test_the_intervals_cover_the_truth_with_strong_person_effects():
    shares = points.measure_coverage(points.DESIGNS["64 people, strong effects"], trials=10)
    assert len(shares) == 19
    assert np.mean(list(shares.values())) >= 0.95


def test_an_audit_at_the_equal_error_threshold_needs_no_number():
    table = clustered()
    record = audit(table, threshold="eer").record
    audited, equal = record.detectors[0].points[:2]
    assert audited.threshold == equal.threshold != 0.5
    assert [row.events for row in audited.rates] == [row.events for row in equal.rates]
    assert record.provenance.reading.detectors[0].threshold_source == "eer"
    with pytest.raises(evenface.InputError, match="both labels"):
        audit(table[table["label"] == "real"], threshold="eer", measures=())
