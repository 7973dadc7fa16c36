"""Every threshold that a user sees is on the detector's own scale."""

import json

import numpy as np
import pytest
from scipy.special import expit, logit

import evenface
from audit.record.scales import OwnScale
from evenface.workflows.compare import compare_with_run
from tests.support.tables import clustered, record_of, rivals

ONE = {"measures": "fpr_ratio", "scale": "100:0"}


def as_liveness(table):
    return table.assign(score=100 - 100 * table["score"])


@pytest.mark.parametrize("name", ["logit", "logit-of-real"])
def test_large_logits_keep_their_order_and_come_back(name):
    scale = OwnScale(name)
    sign = -1 if scale.is_reversed else 1
    logits = np.arange(-300, 300, 0.125)
    scores = scale.to_internal(sign * logits)
    assert (np.diff(scores) > 0).all()
    np.testing.assert_allclose(scores, expit(logits), atol=2.1e-9)
    np.testing.assert_allclose(scale.to_own(scores), sign * logits, atol=0.005)


@pytest.mark.parametrize(("name", "stated"), [("100:0", 70), ("-1:1", 0.1), ("logit", -1.45127)])
def test_a_stated_threshold_comes_back_as_it_was_typed(name, stated):
    scale = OwnScale(name)
    assert scale.state(float(scale.to_internal(stated))) == stated


def test_a_threshold_just_above_zero_is_no_speck_of_rounding():
    assert OwnScale().state_among(5e-324, np.array([0, 0.25, np.nan])) == 1e-6


def test_remedies_are_the_same_on_a_reversed_scale(tmp_path):
    table = clustered(shift=1.5)
    found = []
    for name, scores, options in (("plain", table, {}), ("live", as_liveness(table), ONE)):
        record_of(tmp_path / name, scores, **{"measures": "fpr_ratio"} | options)
        found.append(evenface.mitigate(tmp_path / name, report=False).remedies)
    assert any(remedy.thresholds for remedy in found[0])
    for plain, live in zip(*found, strict=True):
        assert (live.fpr, live.fnr) == (plain.fpr, plain.fnr)
        converted = {group: 100 - 100 * each for group, each in plain.thresholds.items()}
        assert live.thresholds == pytest.approx(converted, abs=1e-3)
        for group, line in plain.mappings.items():
            np.testing.assert_allclose(live.mappings[group], 100 - 100 * np.array(line[::-1]))


def test_a_stored_ranking_s_thresholds_from_0_to_1_are_converted_once(tmp_path):
    table = as_liveness(rivals(people=(8, 8), a=(1.6, 0, 0), b=(1, 0, 0)))
    threshold = record_of(tmp_path, table, **ONE).ranking.standings[0].threshold
    assert evenface.load_run(tmp_path).ranking()["threshold"][0] == threshold > 1
    stored = json.loads((tmp_path / "record.json").read_text())
    for detector, standing in zip(stored["detectors"], stored["ranking"]["standings"], strict=True):
        del detector["points"], detector["det_curves"]
        standing["threshold"] = 1 - standing["threshold"] / 100
    (tmp_path / "record.json").write_text(json.dumps(stored))
    run = evenface.load_run(tmp_path)
    assert run.ranking()["threshold"][0] == pytest.approx(threshold)
    assert (run.record.own_threshold(run.record.detectors[0]), len(run.operating_points())) == (
        50,
        0,
    )


def test_a_threshold_that_moved_between_runs_is_named_on_its_scale():
    table = clustered()
    table["score"] = -logit(table["score"])
    options = {"measures": "fpr_ratio", "groups": "race", "scale": "logit-of-real"}
    runs = [evenface.audit(table, threshold=each, **options).run for each in (-1, 1.5)]
    notes = compare_with_run(runs[0], runs[1].study(), runs[1].record.primary).notes
    assert "The threshold of detector moved from -1 to 1.5." in notes


def test_a_threshold_just_past_a_round_score_does_not_flag_it():
    scale = OwnScale("100:0")
    scores = scale.to_internal([33.5, 33.4])
    assert scale.state_among(np.nextafter(scores[0], 1), scores) == 33.4999
