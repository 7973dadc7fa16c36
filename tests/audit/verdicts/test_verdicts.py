import math

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import evenface
from tests.support.tables import clustered, counted, one, record_of


def audit(table, policy=None, **options):
    return evenface.audit(table, **{"groups": "race=A", "policy": policy, **options})


def fpr(a, b, policy=None):
    return one(audit(counted(A=(*a, 0, 0), B=(*b, 0, 0)), policy), "fpr_ratio")


@pytest.mark.parametrize(
    ("a", "b", "verdict", "beyond_band"),
    [
        ((20, 200), (80, 200), "fail", True),
        ((200, 2000), (270, 2000), "fail", False),
        ((1000, 5000), (1010, 5000), "pass", False),
        ((1000, 5000), (1200, 5000), "inconclusive", False),
        ((3, 30), (6, 30), "inconclusive", False),
        ((10, 50), (2, 2), "untestable", False),
        ((0, 50), (0, 50), "untestable", False),
    ],
)
def test_the_four_verdicts(a, b, verdict, beyond_band):
    row = fpr(a, b)
    assert (row.verdict, row.beyond_band) == (verdict, beyond_band)


def test_zero_over_zero_is_empty_and_says_why():
    row = fpr((0, 50), (0, 50))
    assert row[["estimate", "low", "high", "flag", "p_per_video"]].isna().all()
    assert "0 in both groups" in row.note


def test_an_unbounded_ratio_has_a_lower_limit_and_a_verdict():
    row = fpr((0, 200), (40, 200))
    assert (row.estimate, row.high, row.verdict) == (math.inf, math.inf, "fail")
    assert 1.25 < row.low < 20


def test_the_reference_can_be_the_one_that_is_worse_off():
    row = fpr((80, 200), (20, 200))
    assert (row.verdict, row.worse_off, row.harm) == ("fail", "A", "wrongly accused")


@pytest.mark.parametrize(
    ("b", "worse_off", "harm"),
    [((10, 100, 50, 100), "B", "less protected"), ((0, 100, 10, 100), "A", "wrongly accused")],
)
def test_air_names_the_error_that_drives_it(b, worse_off, harm):
    row = one(audit(counted(A=(10, 100, 10, 100), B=b)), "air_standardized")
    assert row.estimate < 1
    assert (row.worse_off, row.harm) == (worse_off, harm)


@pytest.mark.parametrize(
    ("flagged", "air", "tpr"),
    [
        (47, "red", "yellow"),
        (48, "green", "green"),
        (75, "green", "green"),
        (76, "yellow", "yellow"),
    ],
)
def test_flags_at_the_edges_of_four_fifths(flagged, air, tpr):
    results = audit(counted(A=(0, 0, 40, 100), B=(0, 0, 100 - flagged, 100)), {"level": "heavy"})
    assert (one(results, "air").flag, one(results, "tpr_ratio").flag) == (air, tpr)


@pytest.mark.parametrize(
    ("mean", "videos", "flag"), [(0.75, 50, "yellow"), (0.85, 50, "green"), (0.78, 2, "green")]
)
def test_the_t_test_flag_needs_significance_and_a_tenth(mean, videos, flag):
    table = counted(A=(0, 0, 0, 50), B=(0, 0, 0, videos))
    table["score"] = np.where(table["race"] == "A", 0.9, mean) + 0.05 * (-1) ** table.index
    assert one(audit(table), "tp_score_diff").flag == flag


def test_a_red_air_that_the_share_of_fakes_explains_says_so():
    results = audit(counted(A=(0, 100, 0, 400), B=(0, 400, 0, 100)))
    assert one(results, "air").flag == "red"
    assert "shares of fakes" in one(results, "air").note
    assert one(results, "air_standardized").estimate == pytest.approx(1)
    assert not (results["primary"] & (results["verdict"] == "fail")).any()


def test_a_perfect_detector_does_not_fail_because_the_old_are_faked_more():
    table = counted(A=(0, 200, 0, 200)).assign(age=np.arange(400) // 8 + 18)
    row = one(audit(table, groups=(), numeric="age"), "gini", None)
    assert (row.estimate > 0.9, row.verdict) == (True, "untestable")
    assert "share of fakes" in row.note


@pytest.mark.parametrize(("correction", "method"), [("bh", "fdr_bh"), ("holm", "holm")])
def test_the_primary_family_is_corrected_alone_counting_identical_roles_once(correction, method):
    table = clustered(people=(12, 8, 6), shift=1, swaps=True)
    table["split"] = np.where(table.index % 3, "test", "train")
    # Rows of one kind have equal shares of alpha.
    measures = ["fpr_ratio", "fnr_ratio"]
    results = audit(table, {"correction": correction, "primary": measures})
    primary = results[results["primary"]].dropna(subset="p_value")
    assert set(primary["split"]) == {"test"}
    family = primary[(primary["measure"] != "fpr_ratio") | (primary["role"] == "face")]
    assert list(family["p_adjusted"]) == pytest.approx(
        multipletests(family["p_value"], method=method)[1]
    )
    face, body = (one(results, "fpr_ratio", split="test", role=role) for role in ("face", "body"))
    assert face.p_adjusted == body.p_adjusted


@pytest.mark.parametrize(
    ("scores", "shares"),
    [
        (lambda s: s, {"separation_shift": 0.3, "real_score_shift": 0.025, "fpr_ratio": 0.275}),
        (np.round, {"fpr_ratio": 0.375, "air_standardized": 0.25}),
    ],
)
def test_the_smallest_p_value_is_corrected_by_its_share_of_alpha(scores, shares):
    table = clustered(shift=2)
    results = audit(table.assign(score=scores(table["score"])), {"correction": "holm"})
    rows = results[results["primary"]].dropna(subset="p_value").set_index("measure")
    first = rows.loc[rows["p_adjusted"].idxmin()]
    assert first.p_adjusted == pytest.approx(first.p_value / shares[first.name], rel=1e-12, abs=0)


def test_each_detector_is_a_family_of_its_own():
    table = clustered(shift=1)
    both = pd.concat(
        [table.assign(detector="x"), clustered(1).assign(detector="y", face_age=table["face_age"])]
    )
    together = audit(both)
    pd.testing.assert_frame_equal(
        together[together["detector"] == "x"], audit(table.assign(detector="x"))
    )


@pytest.mark.parametrize(
    ("a", "b", "settles_as"), [((4, 40), (6, 40), "fail"), ((20, 100), (21, 100), "pass")]
)
def test_the_stated_number_of_people_settles_a_comparison_whose_rates_stay(a, b, settles_as):
    row = fpr(a, b)
    times = (row.people + row.more_people) / row.people
    larger = fpr(np.multiply(a, math.ceil(times)), np.multiply(b, math.ceil(times)))
    assert [row.verdict, larger.verdict] == ["inconclusive", settles_as]
    # The textbook size for an 80% chance of showing equivalence if there is no gap. A gap near the
    # limit takes more.
    rate = (a[0] + b[0] + 1) / (a[1] + b[1] + 2)
    size = 2 * (1 - rate) / rate * ((1.96 + 1.2816) / math.log(1.25)) ** 2
    assert 0.95 * size <= row.people + row.more_people <= 3 * size


def test_without_ids_videos_are_clustered_by_their_source():
    table = (
        clustered(person_sd=2, each=30)
        .query("label == 'fake'")
        .rename(columns={"face_race": "race"})
    )
    anonymous = table.drop(columns=["face_id", "body_id"])
    by_source = one(audit(anonymous.assign(original=table["body_id"])), "fnr_ratio")
    by_person, independent = (one(audit(t), "fnr_ratio") for t in (table, anonymous))
    assert (by_source.low, by_source.high) == pytest.approx((by_person.low, by_person.high))
    assert by_source.low < independent.low < independent.high < by_source.high
    assert by_source.provisional


@pytest.mark.parametrize(
    ("label", "has", "lacks"),
    [("real", "fpr_ratio", "fnr_ratio"), ("fake", "tp_score_diff", "fpr_ratio")],
)
def test_a_set_with_one_label_gets_the_measures_that_it_supports(label, has, lacks):
    results = audit(clustered().query("label == @label"))
    assert one(results, has).verdict != "untestable"
    assert {lacks, "auc_diff", "air_standardized", "precision_ratio"}.isdisjoint(results["measure"])


@pytest.mark.parametrize(
    ("counts_as", "fpr"), [("exclude", 10 / 60), ("real", 10 / 100), ("fake", 50 / 100)]
)
def test_no_answer_is_an_outcome_and_never_a_score(counts_as, fpr):
    table = counted(A=(10, 100, 0, 0), B=(10, 100, 0, 0))
    table.loc[[99, *range(160, 200)], "score"] = np.nan
    results = audit(table, no_answer=counts_as)
    assert one(results, "fpr_ratio").value == pytest.approx(fpr)
    silence = one(results, "no_answer_ratio")
    assert (silence.estimate, silence.verdict, silence.worse_off) == (
        pytest.approx(40),
        "fail",
        "B",
    )
    assert one(results, "log_loss_diff").videos == 60


def test_a_score_at_the_threshold_is_flagged():
    assert (
        one(audit(counted(A=(1, 4, 0, 0), B=(2, 4, 0, 0)), threshold=0.9), "fpr_ratio").value == 0.5
    )


@pytest.mark.parametrize("target", [0, 0.05, 0.3])
def test_a_target_false_positive_rate_sets_the_lowest_threshold_that_meets_it(tmp_path, target):
    table = clustered()
    threshold = record_of(tmp_path, table, target_fpr=target).detectors[0].threshold
    reals = table["score"][table["label"] == "real"]
    assert (reals >= threshold).mean() <= target < (reals >= threshold - 1e-12).mean()


def test_one_error_in_a_small_group_establishes_nothing():
    row = fpr((4, 2000), (1, 30))
    assert (row.p_value > 0.05, row.verdict) == (True, "inconclusive")


@pytest.mark.parametrize(
    ("people", "each", "flagged"), [(200, 1, [120, 132, 144]), (6, 2, [3, 4, 5])]
)
def test_three_people_of_like_age_establish_no_gini(people, each, flagged):
    person = np.repeat(np.arange(people), each)
    table = counted(A=(0, len(person), 0, 0)).assign(person=person, age=20 + person * 50 // people)
    table["score"] = np.where(np.isin(person, flagged), 0.9, 0.1)
    assert one(audit(table, groups=(), numeric="age"), "gini", None).p_value > 0.05


def test_those_whose_fakes_are_flagged_more_are_not_the_ones_harmed():
    age = np.tile(np.arange(20, 70), 8)
    table = counted(A=(0, 200, 0, 200)).assign(age=age)
    table.loc[age > 45, "score"] = 0.1
    row = one(audit(table, groups=(), numeric="age"), "gini", None)
    assert (row.verdict, row.worse_off, row.harm) == ("fail", "higher age", "less protected")


def test_plain_air_blames_nobody_when_the_share_of_fakes_drives_it():
    row = one(
        audit(counted(A=(10, 100, 20, 400), B=(38, 400, 5, 100)), {"primary": ["air"]}), "air"
    )
    assert row.verdict == "fail"
    assert row[["worse_off", "harm"]].isna().all()


def test_a_fake_takes_its_body_from_its_source_video():
    table = clustered(person_sd=1.5).rename(columns={"face_race": "race"})
    real = table["label"] == "real"
    originals = table["body_id"].map(table[real].groupby("body_id")["video"].first())
    traced = table.assign(
        face_id=table["face_id"].where(real), body_id=table["body_id"].where(real)
    )
    found = one(audit(traced.assign(source_video=originals.mask(real))), "fnr_ratio")
    pd.testing.assert_series_equal(found, one(audit(table), "fnr_ratio"))


def test_the_sources_of_fakes_say_nothing_about_real_videos():
    table = counted(A=(5, 50, 5, 50), B=(9, 50, 5, 50)).drop(columns="person")
    results = audit(
        table.assign(original=table["video"].where(table["label"] == "fake") + "-original")
    )
    assert all(one(results, name).provisional for name in ("fpr_ratio", "fnr_ratio"))
    assert one(results, "fpr_ratio").low == one(audit(table), "fpr_ratio").low
