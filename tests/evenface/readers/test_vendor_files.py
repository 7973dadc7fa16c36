import json

import numpy as np
import pandas as pd
import pytest

import evenface
from tests.support.tables import clustered, one

TABLE = clustered(shift=1).assign(video=lambda table: "clips/" + table["video"] + ".mp4")
TRUTH = TABLE.drop(columns="score")
NAMES = TABLE["video"].str.removeprefix("clips/")
EXPECTED = evenface.audit(TABLE, groups="race=A")


def audit(scores, **options):
    return evenface.audit(scores, truth=TRUTH, groups="race=A", **options)


def test_a_kaggle_submission_joins_by_file_name():
    pd.testing.assert_frame_equal(
        audit(pd.DataFrame({"filename": NAMES, "label": TABLE["score"]})), EXPECTED
    )


def test_a_fakefinder_result_gives_its_detectors_and_one_half_is_no_answer(tmp_path):
    scores = TABLE["score"].mask(TABLE.index < 7, 0.5)
    tables = [
        pd.DataFrame({"filename": NAMES, model: scores}).to_dict() for model in ("ntech", "wm")
    ]
    (tmp_path / "result.json").write_text(json.dumps(json.dumps(tables)))
    results = audit(tmp_path / "result.json")
    for detector in ("ntech", "wm"):
        assert one(results, "no_answer_ratio", detector=detector).reference_events == 7
        assert (
            one(results, "fnr_ratio", detector=detector).estimate
            == one(EXPECTED, "fnr_ratio").estimate
        )


def test_hard_cases_that_a_vendor_leaves_out_are_a_finding():
    wrong = (TABLE["score"] >= 0.5) != (TABLE["label"] == "fake")
    kept = TABLE[~(wrong & (TABLE["face_race"] == "B"))]
    row = one(audit(kept[["video", "score"]]), "no_answer_ratio")
    assert (row.events, row.verdict, row.worse_off) == (len(TABLE) - len(kept), "fail", "B")


@pytest.mark.parametrize(
    ("column", "words"),
    [("decision", ("Real", "FAKE")), ("label", (0, 1)), ("score", (False, True))],
)
def test_decisions_get_the_rates_and_nothing_that_needs_scores(tmp_path, column, words):
    decisions = np.where(TABLE["score"] >= 0.5, words[1], words[0])
    results = audit(pd.DataFrame({"video": NAMES, column: decisions}), out=tmp_path)
    assert set(EXPECTED["measure"]) - set(results["measure"]) == {
        "tp_score_diff",
        "auc_diff",
        "log_loss_diff",
        "real_score_shift",
        "fake_score_shift",
        "separation_shift",
    }
    assert one(results, "fpr_ratio").low == one(EXPECTED, "fpr_ratio").low
    assert "gave decisions and no scores" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("scale", "convert"), [("0:100", lambda p: 100 * p), ("5:1", lambda p: 5 - 4 * p)]
)
def test_a_stated_scale_takes_its_threshold_on_that_scale_and_has_no_log_loss(scale, convert):
    results = audit(
        pd.DataFrame({"video": NAMES, "score": convert(TABLE["score"])}),
        scale=scale,
        threshold=convert(0.7),
    )
    expected = audit(TABLE[["video", "score"]], threshold=0.7)
    assert "log_loss_diff" not in set(results["measure"])
    for measure in ("fpr_ratio", "auc_diff", "tp_score_diff"):
        assert one(results, measure).estimate == pytest.approx(one(expected, measure).estimate)


@pytest.mark.parametrize(("threshold", "said"), [(None, True), (0.5, False)])
def test_the_report_says_when_the_threshold_is_our_default(tmp_path, threshold, said):
    audit(TABLE[["video", "score"]], threshold=threshold, measures="air", out=tmp_path)
    assert ("0.5, Evenface’s default" in (tmp_path / "report.html").read_text()) == said


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE[["video", "label"]], {}, "only the true labels"),
        (TABLE[["video", "label"]].assign(p=TABLE["score"]), {}, "no column 'score'"),
        (TABLE[["video", "score"]].assign(split="test")[5:], {}, "only it gives split"),
        (TABLE[["video", "score"]], {"columns": {"score": "p_fkae"}}, "No table has .*p_fkae"),
    ],
)
def test_a_file_that_could_clear_a_detector_by_mistake_is_refused(table, options, message):
    with pytest.raises(evenface.InputError, match=message):
        audit(table, **options)


def test_a_bare_name_that_several_videos_have_is_refused():
    truth = pd.concat([TRUTH, TRUTH[:1].assign(video="other/v0.mp4")])
    with pytest.raises(evenface.InputError, match=r"'v0\.mp4', and several videos"):
        evenface.audit(TABLE[["score"]].assign(video=NAMES), truth=truth, groups="race")


def test_the_score_column_may_share_its_name_with_one_of_the_truth():
    scores = pd.DataFrame({"video": NAMES, "label": TABLE["score"], "team": "x"})
    pd.testing.assert_frame_equal(audit(scores, columns={"score": "label"}), EXPECTED)


def test_empty_cells_of_a_fakefinder_table_are_no_answers():
    wide = TRUTH.assign(ntech=TABLE["score"].mask(TABLE.index < 7), wm=np.nan)
    results = evenface.audit(wide, groups="race=A")
    assert one(results, "no_answer_ratio", detector="ntech").reference_events == 7
    assert one(results, "no_answer_ratio", detector="wm").value == 1


def test_percentages_follow_a_reversed_scale():
    percent = (100 * (1 - TABLE["score"])).map("{}%".format)
    results = audit(pd.DataFrame({"video": NAMES, "score": percent}), scale="100:0")
    assert one(results, "fpr_ratio").value == one(EXPECTED, "fpr_ratio").value


def test_a_detector_that_scored_nothing_does_not_open_the_gate(tmp_path):
    silent = TABLE[["video"]].assign(score=np.nan, detector="silent")
    with pytest.raises(evenface.InputError, match="No video has a score"):
        audit(silent, out=tmp_path, report=False)
    other = TABLE[["video", "score"]].assign(detector="other")
    audit(pd.concat([silent, other]), out=tmp_path, report=False)
    assert "silent: The detector gave no score, so" in repr(evenface.load_run(tmp_path))
    with pytest.raises(evenface.InputError, match="no score for any video"):
        evenface.check(tmp_path)
