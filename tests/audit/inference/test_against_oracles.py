"""Each figure of a results row, against a library that computes the same thing."""

import numpy as np
import pytest
from fairlearn import metrics as fairlearn
from scipy import stats
from sklearn import metrics as sklearn

import evenface
from tests.support.tables import clustered, counted, explanations_of, one

TABLE = clustered(people=(15, 10, 6), shift=1, swaps=True)
FAKE, FLAGGED = TABLE["label"] == "fake", TABLE["score"] >= 0.5
RACE = {
    "face": TABLE["face_race"],
    "body": TABLE["body_id"].map(dict(zip(TABLE["face_id"], TABLE["face_race"], strict=True))),
}


@pytest.fixture(scope="module")
def results():
    return evenface.audit(TABLE, groups="race=A", numeric="age")


@pytest.mark.parametrize("role", ["face", "body"])
@pytest.mark.parametrize(
    ("measure", "metric"),
    [
        ("air", fairlearn.selection_rate),
        ("fpr_ratio", fairlearn.false_positive_rate),
        ("fnr_ratio", fairlearn.false_negative_rate),
        ("tpr_ratio", fairlearn.true_positive_rate),
        ("tnr_ratio", fairlearn.true_negative_rate),
        ("accuracy_ratio", sklearn.accuracy_score),
        ("precision_ratio", sklearn.precision_score),
    ],
)
def test_rates_match_fairlearn(results, role, measure, metric):
    frame = fairlearn.MetricFrame(
        metrics=metric,
        y_true=FAKE.astype(int),
        y_pred=FLAGGED.astype(int),
        sensitive_features=RACE[role],
    )
    for group in "BC":
        row, (ours, theirs) = one(results, measure, group, role=role), frame.by_group[[group, "A"]]
        assert (row.value, row.reference_value, row.estimate) == pytest.approx(
            (ours, theirs, ours / theirs)
        )


@pytest.mark.parametrize(
    ("measure", "metric"),
    [("auc_diff", sklearn.roc_auc_score), ("log_loss_diff", sklearn.log_loss)],
)
def test_threshold_free_measures_match_scikit_learn(results, measure, metric):
    b, a = (metric(FAKE[RACE["face"] == g], TABLE["score"][RACE["face"] == g]) for g in "BA")
    row = one(results, measure)
    assert (row.value, row.reference_value, row.estimate) == pytest.approx((b, a, b - a))


def test_the_score_test_is_welchs_on_true_positives(results):
    b, a = (TABLE["score"][FAKE & FLAGGED & (RACE["face"] == g)] for g in "BA")
    row = one(results, "tp_score_diff")
    assert row.p_per_video == pytest.approx(stats.ttest_ind(b, a, equal_var=False).pvalue)
    assert row.percent_gap == pytest.approx(100 * (b.mean() / a.mean() - 1))
    assert (row.videos, row.people) == (len(b), TABLE["face_id"][b.index].nunique())


def test_standardized_air_is_the_selection_rate_under_reweighting(results):
    def standardized(group):
        rows = RACE["face"] == group
        weights = np.where(
            FAKE, FAKE.mean() / FAKE[rows].mean(), (~FAKE).mean() / (~FAKE[rows]).mean()
        )
        return fairlearn.selection_rate(FAKE[rows], FLAGGED[rows], sample_weight=weights[rows])

    assert one(results, "air_standardized").estimate == pytest.approx(
        standardized("B") / standardized("A")
    )


@pytest.mark.parametrize(
    ("measure", "rows", "outcome"),
    [
        ("gini", FAKE | ~FAKE, FLAGGED),
        ("gini_wrongly_flagged", ~FAKE, FLAGGED),
        ("gini_missed", FAKE, ~FLAGGED),
    ],
)
def test_gini_matches_scikit_learn(results, measure, rows, outcome):
    row, area = (
        one(results, measure, None),
        sklearn.roc_auc_score(outcome[rows], TABLE["face_age"][rows]),
    )
    assert row.estimate == pytest.approx(abs(2 * area - 1))
    assert row[["group", "reference"]].isna().all()


def test_gini_of_independent_videos_gets_delongs_variance():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 70, 300)
    table = counted(A=(0, 300, 0, 0)).assign(age=age, score=(rng.random(300) < age / 100) * 0.9)
    flagged, spared = age[table["score"] > 0], age[table["score"] == 0]
    wins = np.sign(np.subtract.outer(flagged, spared)) / 2 + 0.5
    variance = wins.mean(1).var(ddof=1) / len(flagged) + wins.mean(0).var(ddof=1) / len(spared)
    row = one(evenface.audit(table, numeric="age"), "gini", None)
    delong = 2 * np.array(stats.norm.interval(0.95, wins.mean(), variance**0.5)) - 1
    assert row.p_per_video == pytest.approx(2 * stats.norm.sf(wins.mean(), 0.5, variance**0.5))
    # With some 130 videos in the smaller class, the guard for few events adds under 2% of width.
    assert 1 <= (row.high - row.low) / (delong[1] - delong[0]) < 1.02
    assert (row.low + row.high) / 2 == pytest.approx(delong.mean())
    assert (row.verdict, row.worse_off) == ("fail", "higher age")


def test_the_worked_case_of_the_four_fifths_rule():
    row = one(evenface.audit(counted(A=(0, 0, 32, 80), B=(0, 0, 28, 40)), groups="race=A"), "air")
    assert (row.estimate, row.flag) == (pytest.approx(0.5), "red")
    assert row.p_per_video == pytest.approx(0.003409, abs=5e-7)


def test_pegas_worked_case_both_ways():
    table = counted(A=(1000, 19_000, 0, 0), B=(500, 20_500, 0, 0))
    there, back = (
        evenface.audit(table, groups=f"race={g}", measures="air").estimate[0] for g in "AB"
    )
    assert (round(there, 2), round(back, 2)) == (0.46, 2.16)


def test_parity_gaps_match_fairlearn(tmp_path):
    gaps = explanations_of(tmp_path, TABLE).peer_measures[0]
    arguments = {"y_true": FAKE, "y_pred": FLAGGED, "sensitive_features": RACE["face"]}
    parity = fairlearn.demographic_parity_difference(**arguments)
    odds = fairlearn.equalized_odds_difference(**arguments)
    assert (gaps.benchmark_gaps["F_DP"], gaps.benchmark_gaps["F_MEO"]) == pytest.approx(
        (parity, odds)
    )
    assert max(pair.demographic_parity for pair in gaps.pair_gaps) == pytest.approx(parity)
    assert max(max(pair.tpr_gap, pair.fpr_gap) for pair in gaps.pair_gaps) == pytest.approx(odds)


def test_genconvit_on_celeb_df_gives_the_known_counts(shared):
    tables = shared / "data" / "tables"
    results = evenface.audit(
        tables / "genconvit-celebdf-scores.csv",
        labels=tables / "celebdf-people.csv",
        groups="gender=Male",
    )
    counts = ["events", "videos", "reference_events", "reference_videos"]
    assert list(one(results, "fpr_ratio", "Female", role="body")[counts]) == [44, 255, 56, 335]
    assert list(one(results, "fnr_ratio", "Female", role="body")[counts]) == [2, 168, 5, 424]
