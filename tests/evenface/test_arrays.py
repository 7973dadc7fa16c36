"""Arrays in, numbers out."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from sklearn.metrics import accuracy_score, precision_score

import evenface
from benchmarks.calibration.logs import unless_flagged
from evenface import InputError
from tests.support.logs import make_log

LOG = make_log(videos=3000, people=300).drop(columns="date")
FAKE = (LOG["label"] == "fake").astype(int)
METRICS = {
    "fpr": metrics.false_positive_rate,
    "fnr": metrics.false_negative_rate,
    "tpr": metrics.true_positive_rate,
    "tnr": metrics.true_negative_rate,
    "flagged": metrics.selection_rate,
    "accuracy": accuracy_score,
    "precision": precision_score,
}


@pytest.mark.parametrize("weight", [None, np.random.default_rng(0).uniform(0.1, 3, len(LOG))])
def test_the_values_are_those_of_fairlearns_metric_frame(weight):
    features = LOG[["country", "gender"]]
    ours = evenface.group_rates(
        FAKE, LOG["score"], sensitive_features=features, sample_weight=weight, threshold=0.4
    )
    theirs = metrics.MetricFrame(
        metrics=METRICS,
        y_true=FAKE,
        y_pred=(LOG["score"] >= 0.4).astype(int),
        sensitive_features=features,
        sample_params={name: {"sample_weight": weight} for name in METRICS},
    )
    crossed = ours[ours["attribute"] == "country & gender"].pivot(index="group", columns="rate")
    np.testing.assert_allclose(crossed["value"][list(METRICS)], theirs.by_group)
    everyone = ours[ours["attribute"].isna()].set_index("rate")["value"]
    np.testing.assert_allclose(everyone[list(METRICS)], theirs.overall)


@pytest.mark.parametrize(
    "log", [LOG, make_log(videos=6000, sampling_rate=unless_flagged(lambda _: 0.2))]
)
def test_the_rows_are_those_of_an_audits_rates(log):
    ours = evenface.group_rates(
        log["label"],
        log["score"].to_numpy(),
        sensitive_features=log["country"],
        person=log["person"].tolist(),
        sample_weight=1 / log["sampling_rate"],
    )
    audited = evenface.audit(
        log.drop(columns="date", errors="ignore"), groups="country"
    ).run.rates()
    keys = ["rate", "group"]
    shared = ours[ours["rate"].isin(audited["rate"])]
    pd.testing.assert_frame_equal(
        *(t.sort_values(keys, ignore_index=True) for t in (shared, audited))
    )


def test_undefined_is_not_0_and_no_answer_is_no_decision():
    rates = evenface.group_rates(
        [0, 0, 1, None], [0.9, np.nan, 0.9, 0.1], sensitive_features=[1, 1, 2, np.nan]
    ).set_index(["group", "rate"])["value"]
    assert (rates["1", "fpr"], rates["1", "no_answer"], rates["unknown", "flagged"]) == (1, 0.5, 0)
    assert np.isnan([rates["1", "fnr"], rates["2", "fpr"], rates["unknown", "accuracy"]]).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_true": [0, 2, 1]}, "y_true has '2'"),
        ({"y_true": [-1, 1, 1]}, "y_true has '-1'"),
        ({"y_score": [0.1, 0.2]}, "y_score has 2 values, and y_true has 3"),
        ({"y_score": np.ones((3, 2))}, "of the two columns of predict_proba"),
        ({"y_score": ["high", "low", "low"]}, "y_score must hold numbers"),
        ({"sample_weight": [1, 0, 1]}, "Row 1 has a label, and its sample_weight is 0"),
        ({"sample_weight": [1, 1, None]}, "Row 2 has a label"),
        ({"person": ["a"]}, "person has 1 values"),
    ],
)
def test_bad_arrays_are_refused(changes, message):
    given = {"y_true": [0, 0, 1], "y_score": [0.1, 0.2, 0.9], "sensitive_features": list("aab")}
    with pytest.raises(InputError, match=message):
        evenface.group_rates(**given | changes)


def test_labels_that_depend_on_the_score_need_weights():
    labels = FAKE.where((LOG["score"] >= 0.5) | (LOG.index % 10 == 0))
    with pytest.raises(InputError, match="depends on its score"):
        evenface.group_rates(labels, LOG["score"], sensitive_features=LOG["country"])


@pytest.fixture(scope="module")
def results():
    return evenface.audit(
        LOG.replace({"country": {"BR": "B&R", "US": "B/R"}}), groups="country=B/R"
    )


def test_check_takes_an_audit_that_was_never_saved(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert type(results) is pd.DataFrame
    assert not evenface.check(results)
    assert evenface.check(results, policy={"band": [0.05, 20], "primary": ["fpr_ratio"]})
    assert evenface.check(results, against=results, accept_known=True)
    assert not list(tmp_path.iterdir())


def test_a_part_of_the_results_is_not_judged(results):
    for part in (results[results["verdict"] == "pass"], pickle.loads(pickle.dumps(results))):
        with pytest.raises(InputError, match="not an audit's own results"):
            evenface.check(part)


def test_a_tracker_gets_plain_names_and_finite_numbers(results):
    flat = results.run.metrics()
    assert json.loads(json.dumps(flat, allow_nan=False)) == flat
    assert all(re.fullmatch(r"[\w./-]+", name) for name in flat)
    ratio = results.query("group == 'NG' and measure == 'fpr_ratio'").iloc[0]
    assert flat["detector/country/NG/fpr_ratio/low"] == ratio["low"]
    assert flat["detector/country/NG/fpr"] == ratio["value"]
    assert flat["detector/country/B_R/fpr"] != flat["detector/country/B_R/fpr.2"]
    assert flat["detector/verdicts/fail"] >= 1
