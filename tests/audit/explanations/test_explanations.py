import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score
from statsmodels.stats.contingency_tables import StratifiedTable

import evenface
from tests.support.tables import clustered, counted, explanations_of, one, record_of


def test_the_sweep_matches_scikit_learn_at_every_threshold(tmp_path):
    table = clustered().round({"score": 2})
    (sweep,) = explanations_of(tmp_path, table, threshold=0.33).sweeps
    rows = table[table["face_race"] == "B"]
    assert 0.33 in sweep.thresholds
    for position, threshold in enumerate(sweep.thresholds):
        tn, fp, fn, tp = confusion_matrix(
            rows["label"] == "fake", rows["score"] >= threshold
        ).ravel()
        found = [sweep.rates["B"][rate][position] for rate in ("fpr", "fnr", "precision")]
        assert found == pytest.approx(
            [fp / (fp + tn), fn / (fn + tp), tp / (tp + fp) if tp + fp else None]
        )


def test_a_gap_that_comes_from_the_method_vanishes_within_strata(tmp_path):
    easy, hard = (
        counted(A=(0, 0, 18, 360), B=(0, 0, 3, 40)),
        counted(A=(0, 0, 20, 40), B=(0, 0, 170, 360)),
    )
    table = pd.concat(
        [easy.assign(method="easy"), hard.assign(method="hard", video=hard["video"] + "h")]
    ).assign(person=lambda both: both["video"])
    (gap,) = explanations_of(tmp_path, table).strata
    oracle = StratifiedTable([[[3, 37], [18, 342]], [[170, 190], [20, 20]]])
    assert gap.crude == pytest.approx(173 / 38)
    assert gap.pooled.value == pytest.approx(oracle.riskratio_pooled)
    assert gap.pooled.low < 1 < gap.pooled.high < 1.5
    assert [(stratum.name, stratum.videos) for stratum in gap.strata] == [
        ("easy", 40),
        ("hard", 360),
    ]


@pytest.mark.parametrize("role", ["face", "body"])
def test_misses_are_traced_to_the_role_that_causes_them(tmp_path, role):
    table = clustered(people=(20, 20), each=20, shift=3, person_sd=0.3, swaps=True)
    if role == "body":
        table = table.rename(
            columns={"face_id": "body_id", "body_id": "face_id", "face_race": "body_race"}
        )
    (found,) = explanations_of(tmp_path, table).face_or_body
    assert found.follows == role


def test_swaps_within_groups_cannot_tell_face_from_body(tmp_path):
    table = clustered(swaps=True)
    within = (table["face_race"] == "A") == (table["body_id"].str[1:].astype(int) < 20)
    (found,) = explanations_of(tmp_path, table[within]).face_or_body
    assert (found.follows, found.face_swaps, found.face_effect.value) == ("too few swaps", 0, None)


def train_and_test():
    train, test = (
        clustered(0, (30, 30), person_sd=0.3),
        clustered(1, (30, 30), person_sd=0.3, shift=2.5),
    )
    test = test.assign(**{name: "t" + test[name] for name in ("video", "face_id", "body_id")})
    return pd.concat([train.assign(split="train"), test.assign(split="test")], ignore_index=True)


def test_train_against_test_finds_who_loses_accuracy_and_which_gap_widens(tmp_path):
    table = train_and_test()
    record = record_of(tmp_path, table)
    shift = record.detectors[0].explanations.split_shift
    right = ((table["score"] >= 0.5) == (table["label"] == "fake")).groupby(table["split"]).mean()
    assert shift.overall.drop.value == pytest.approx(right["train"] - right["test"])
    assert {row.group: row.drop.excludes(0) for row in shift.by_group} == {"A": False, "B": True}
    assert [gap.widens for gap in shift.gaps] == [True, True]
    assert record.overview.people_in_train_and_test == 0


@pytest.mark.parametrize(
    ("on_test", "trained", "reading"),
    [
        ("none", ["detector"], "overfitting"),
        ("low_fps", ["detector"], "harder test clips"),
        ("none", [], "cause unknown"),
        (None, ["detector"], "cause unknown"),
    ],
)
def test_a_drop_is_called_overfitting_only_when_nothing_else_explains_it(
    tmp_path, on_test, trained, reading
):
    table = train_and_test()
    if on_test:
        table["augmentation"] = np.where(table["split"] == "test", on_test, "none")
    found = explanations_of(
        tmp_path, table, measures="fpr_ratio", policy={"trained_on_train": trained}
    )
    assert found.split_shift.reading == reading


def test_a_drop_that_comes_from_the_share_of_fakes_is_called_that(tmp_path):
    train, test = counted(A=(20, 100, 0, 400), B=(20, 100, 0, 400)), counted(A=(80, 400, 0, 100))
    table = pd.concat(
        [train.assign(split="train"), test.assign(split="test", video="t" + test["video"])]
    )
    shift = explanations_of(tmp_path, table, measures="air").split_shift
    assert (shift.overall.drop.value, shift.reading) == (pytest.approx(0.12), "different mix")


def test_people_on_both_sides_of_the_split_are_counted(tmp_path):
    table = clustered()
    table["split"] = np.where(
        table["face_id"].isin(["p1", "p2"]) & (table["label"] == "real"), "test", "train"
    )
    assert record_of(tmp_path, table, measures="air").overview.people_in_train_and_test == 2


def test_a_gap_made_by_one_person_names_them_and_does_not_survive(tmp_path):
    table = clustered(people=(20, 5), each=20, person_sd=0).query("label == 'real'")
    table.loc[table["face_id"] == "p22", "score"] = np.linspace(0.8, 0.99, 20)
    (found,) = explanations_of(tmp_path, table, measures="fpr_ratio").drivers
    without = one(evenface.audit(table[table["face_id"] != "p22"], groups="race=A"), "fpr_ratio")
    assert (found.people[0].person, found.survives) == ("p22", False)
    assert found.people[0].share > 0.8
    assert found.videos[0].score == table["score"][table["face_race"] == "B"].max()
    assert (found.without_top.value, found.without_top.low) == pytest.approx(
        (without.estimate, without.low)
    )


def test_a_gap_that_the_whole_group_shares_survives(tmp_path):
    found = explanations_of(tmp_path, clustered(people=(20, 20), shift=2.5, person_sd=0.3)).drivers
    assert {row.measure for row in found if row.survives} >= {"fpr_ratio", "fnr_ratio"}
    assert max(row.people[0].share for row in found if row.measure == "fpr_ratio") < 0.15


def votes_on(table, dissent):
    race = table.groupby("face_id")["face_race"].first()
    other = race.map({"A": "B", "B": "A"})
    ballots = [race, race, race, other if dissent else race, other if dissent else race]
    return pd.concat(
        pd.DataFrame(
            {
                "person": race.index,
                "attribute": "race",
                "annotator": f"script {n}",
                "value": ballot.array,
            }
        )
        for n, ballot in enumerate(ballots)
    )


@pytest.mark.slow
@pytest.mark.parametrize(("dissent", "least", "most"), [(False, 1, 1), (True, 0, 0.4)])
def test_a_verdict_survives_as_far_as_the_votes_agree(tmp_path, dissent, least, most):
    table = clustered(people=(12, 12), shift=2.5, person_sd=0.3)
    votes = votes_on(table, dissent)
    found = explanations_of(
        tmp_path, table.drop(columns="face_race"), votes=votes, measures="fpr_ratio"
    )
    (doubt,) = found.label_doubt
    assert doubt.verdict == "fail"
    assert least <= doubt.survival <= most


@pytest.mark.slow
def test_unanimous_votes_leave_no_doubt_where_a_measurement_is_audited_too(tmp_path):
    table = clustered(people=(12, 12), shift=2.5, person_sd=0.3)
    votes = votes_on(table, dissent=False)
    table["brightness"] = np.random.default_rng(0).normal(120, 20, len(table))
    found = explanations_of(
        tmp_path,
        table.drop(columns="face_race"),
        votes=votes,
        numeric="brightness",
        measures="fpr_ratio",
    )
    assert [(doubt.verdict, doubt.survival) for doubt in found.label_doubt] == [("fail", 1)]


def test_a_large_set_gets_fewer_draws_and_says_how_many(tmp_path, monkeypatch):
    monkeypatch.setattr("audit.explanations.label_uncertainty.VIDEOS_JUDGED", 1)
    table = clustered(people=(12, 12), shift=2.5, person_sd=0.3)
    votes = votes_on(table, dissent=False)
    found = explanations_of(
        tmp_path, table.drop(columns="face_race"), votes=votes, measures="fpr_ratio"
    )
    assert [(doubt.draws, doubt.survival) for doubt in found.label_doubt] == [(15, 1)]


def test_a_users_own_metric_is_tested_by_permuting_people(tmp_path):
    table = clustered(people=(10, 8), each=5, shift=2)
    record_of(tmp_path, table)
    (test,) = evenface.permutation_test(tmp_path, roc_auc_score, n_resamples=19).itertuples()
    (built_in,) = evenface.permutation_test(tmp_path, "auc", n_resamples=19).itertuples()
    assert test.metric == "roc_auc_score"
    assert test.difference == pytest.approx(
        one(evenface.load_run(tmp_path).results(), "auc_diff").estimate
    )
    assert test.p_value == built_in.p_value == 2 / 20


@pytest.mark.slow
def test_permuting_people_spares_a_fair_detector_that_permuting_videos_accuses(tmp_path):
    accusations = {"people": 0, "lift": 0}
    for seed in range(8):
        record_of(tmp_path, clustered(seed, (8, 8), each=40, person_sd=2), measures="fpr_ratio")
        for method in accusations:
            tests = evenface.permutation_test(tmp_path, "mean_score", n_resamples=79, method=method)
            accusations[method] += tests["p_value"][0] < 0.05
    assert accusations["people"] <= 1 < 4 <= accusations["lift"]


def test_permutation_tests_do_not_depend_on_peoples_names(tmp_path):
    table = clustered(people=(7, 5), each=4, swaps=True)
    renamed = table.assign(**{name: table[name].str[::-1] for name in ("face_id", "body_id")})
    found = []
    for each in (table, renamed):
        record_of(tmp_path, each, measures="air")
        found.append(evenface.permutation_test(tmp_path, "fnr", n_resamples=49))
    pd.testing.assert_frame_equal(*found)


@pytest.mark.parametrize(("no_answer", "fpr"), [("exclude", 0.8), ("fake", 0.875), ("real", 0.5)])
def test_a_permutation_test_counts_no_answers_as_the_results_do(tmp_path, no_answer, fpr):
    table = counted(A=(2, 8, 0, 0), B=(4, 8, 0, 0))
    table.loc[table.index[-3:], "score"] = np.nan
    record = record_of(tmp_path, table, no_answer=no_answer, permute=["fpr", "mean_score"])
    rate, mean = record.detectors[0].explanations.permutation_tests
    (row,) = [row for row in record.comparisons if row.measure == "fpr_ratio"]
    assert rate.value == row.value == fpr
    assert mean.value == pytest.approx(0.74)
