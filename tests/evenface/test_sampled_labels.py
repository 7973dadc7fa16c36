"""A platform labels what was flagged, and a small share of the rest."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score, roc_curve

import evenface
from audit.documents.summary.performance import PerformanceText
from audit.documents.text.gap_lists import number_findings
from audit.stats.clusters import Clusters, Influence
from audit.stats.estimates import estimate_rate
from audit.stats.intraclass import IntraclassCorrelation
from audit.stats.weights import Weights
from benchmarks.calibration.logs import by_country, unless_flagged
from evenface import InputError
from tests.support.logs import make_log, pick

UNEVEN = unless_flagged(by_country(US=0.25, BR=0.25, NG=0.05))
LOG = make_log(videos=20_000, sampling_rate=UNEVEN).drop(columns="date")
REVIEWED = LOG.dropna(subset="label").reset_index(drop=True)
REAL = REVIEWED[REVIEWED["label"] == "real"]
ERRORS = {"groups": "country=US", "measures": ["fpr_ratio", "fnr_ratio"]}


@pytest.fixture(scope="module")
def audited():
    policy = {"volume": {"real": 100_000, "fake": 10_000}}
    return evenface.audit(LOG, groups="country=US", policy=policy)


# R's survey 4.5, on REAL, for each country:
#   design <- as.svrepdesign(svydesign(~person, probs=~sampling_rate, data=own), "JK1", mse=TRUE)
#   svymean(~flagged, design); svyciprop(~flagged, design, method="beta")
SURVEY = {
    "US": (0.04859335, 0.0039159347, 0.04117, 0.05691),
    "BR": (0.057911733, 0.0051479145, 0.04818, 0.06894),
    "NG": (0.12208505, 0.0088553316, 0.1051, 0.1407),
}


@pytest.mark.parametrize("country", SURVEY)
def test_a_rate_its_standard_error_and_its_interval_are_those_of_rs_survey(audited, country):
    mean, error, low, high = SURVEY[country]
    own = REAL[REAL["country"] == country]
    person, each = pd.factorize(own["person"])[0], 1 / own["sampling_rate"].to_numpy()
    clusters = Clusters.of(person, person, Weights(len(own), totals=each, squares=each**2))
    flagged = (own["score"] >= 0.5).to_numpy(float)
    assert Influence.of_mean(flagged, clusters).variance ** 0.5 == pytest.approx(error, rel=1e-6)
    figure = audited.run.record.detectors[0].rate("fpr", "all", "country", country).figure
    assert figure.value == pytest.approx(mean, rel=1e-6)
    assert (figure.low, figure.high) == pytest.approx((low, high), rel=0.05)


def test_ranks_and_losses_are_weighted_as_scikit_learn_weights_them(audited):
    own = REVIEWED[REVIEWED["country"] == "NG"]
    given = own["label"] == "fake", own["score"]
    weight = {"sample_weight": 1 / own["sampling_rate"]}
    assert pick(audited, "auc_diff").value == pytest.approx(roc_auc_score(*given, **weight))
    assert pick(audited, "log_loss_diff").value == pytest.approx(log_loss(*given, **weight))


def test_a_target_fpr_and_the_ranking_are_set_by_weight():
    noisy = np.clip(
        REVIEWED["score"] + np.random.default_rng(0).normal(0, 0.3, len(REVIEWED)), 0.001, 0.999
    )
    log = REVIEWED.assign(noisy=noisy)
    record = evenface.audit(
        log, score_column=["score", "noisy"], target_fpr=0.2, as_is="pile", **ERRORS
    ).run.record
    fpr, tpr, scores = roc_curve(
        log["label"] == "fake",
        log["score"],
        sample_weight=1 / log["sampling_rate"],
        drop_intermediate=False,
    )
    last = np.flatnonzero(fpr <= 0.2)[-1]
    assert record.detectors[1].threshold == pytest.approx(scores[last + 1])
    assert record.ranking.preferred == "score"
    assert record.ranking.standings[0].missed.value == pytest.approx(1 - tpr[last])


def test_rows_without_a_label_count_in_the_shares_flagged_and_unanswered():
    log = LOG.assign(score=LOG["score"].mask(LOG["label"].isna() & (LOG.index % 50 == 0)))
    results = evenface.audit(log, groups="country=US", measures=["air", "no_answer_ratio"])
    own = log["score"][log["country"] == "NG"]
    assert (pick(results, "air").events, pick(results, "air").videos) == (
        (own >= 0.5).sum(),
        own.count(),
    )
    assert pick(results, "no_answer_ratio").value == own.isna().mean()
    rates = results.run.rates().query("group == 'NG' and rate == 'flagged'")
    assert rates["value"].item() == pick(results, "air").value
    (drawn,) = (s for s in results.run.record.detectors[0].explanations.spreads if s.group == "NG")
    assert (sum(drawn.unanswered.values()), drawn.total) == (own.isna().sum(), len(own))


def test_the_unlabelled_rows_and_the_spelling_of_weights_change_no_error_rate(audited):
    weights = REVIEWED.drop(columns="sampling_rate").assign(w=3 / REVIEWED["sampling_rate"])
    percent = REVIEWED.assign(sampling_rate=(100 * REVIEWED["sampling_rate"]).astype(str) + "%")
    for log, settings in ((REVIEWED, {}), (weights, {"columns": {"weight": "w"}}), (percent, {})):
        row = pick(evenface.audit(log, **ERRORS, **settings))
        assert row.estimate == pytest.approx(pick(audited).estimate)
        assert (row.low, row.high) == pytest.approx((pick(audited).low, pick(audited).high), 0.02)


def test_equal_weights_are_no_weights():
    whole = make_log(videos=2000).drop(columns="date")
    tenth, plain = whole.assign(sampling_rate=0.1), whole.drop(columns="sampling_rate")
    assert evenface.audit(tenth, **ERRORS).equals(evenface.audit(plain, **ERRORS))


def test_the_monthly_harm_is_weighted(audited):
    record = audited.run.record
    flagged = (REAL["score"] >= 0.5) / REAL["sampling_rate"] / (1 / REAL["sampling_rate"]).sum()
    everyone, ng = (
        float(f"{100_000 * x.sum():.2g}") for x in (flagged, flagged[REAL["country"] == "NG"])
    )
    said = PerformanceText(record, record.detectors[0]).describe_volume()
    assert f"about {everyone:,.0f} of 100,000 real videos" in said
    assert f"about {ng:,.0f} a month" in number_findings(record)[0].volume_sentence


def test_the_summary_does_not_say_that_nothing_is_missed_because_no_miss_was_drawn():
    log = REVIEWED[(REVIEWED["label"] == "real") | (REVIEWED["score"] >= 0.5)]
    record = evenface.audit(log, policy={"volume": {"fake": 10_000}}, **ERRORS).run.record
    text = PerformanceText(record, record.detectors[0])
    assert re.search(r"missed 0% of fakes \(interval 0% to [1-9]", next(text.describe_errors()))
    assert re.search(
        r"about 0 of 10,000 fakes would be missed \(from 0 to [1-9]", text.describe_volume()
    )


def test_what_cannot_use_weights_is_left_out_and_named(audited, tmp_path):
    weighted = audited[~audited["measure"].isin(["air", "no_answer_ratio"])]
    assert weighted[["p_per_video", "events"]].isna().all(axis=None)
    assert not audited["measure"].str.endswith("shift").any()
    record = audited.run.record
    assert not record.detectors[0].explanations.drivers
    assert any(
        "cannot use weights, and are left out: tests of scores" in w for w in record.warnings
    )
    evenface.audit(REVIEWED, out=tmp_path, report=False, **ERRORS)
    with pytest.raises(InputError, match="cannot use weights"):
        evenface.permutation_test(tmp_path, "fpr")
    audited_fpr = evenface.mitigate(tmp_path, report=False).remedies[0].fpr
    assert audited_fpr.low < 0.08 < audited_fpr.high < 0.12
    assert not evenface.check(tmp_path, policy={"min_people": 5})


def test_a_group_of_which_only_flagged_videos_were_drawn_is_not_accused():
    """Its 4 flagged videos are all that is labelled of about 60."""
    few = pd.DataFrame({"video": list("abcd"), "person": list("abcd"), "country": "IS"})
    log = pd.concat(
        [REVIEWED, few.assign(score=[0.6, 0.7, 0.8, 0.9], label="real", sampling_rate=1.0)]
    )
    row = pick(evenface.audit(log, **ERRORS), group="IS")
    assert (row.value, row.verdict) == (1, "inconclusive")
    assert row.low < 1


def test_no_drawn_miss_leaves_room_for_many():
    caught = np.zeros(600)
    weights = Weights(600, totals=np.ones(600), squares=np.ones(600))
    clusters = Clusters.of(np.arange(600), np.arange(600), weights)
    rate = estimate_rate(caught, clusters, IntraclassCorrelation(0, 0), unseen=(200, 1))
    # Each miss had 1 chance in 200, so 738 of them give no draw in 1 log of 40.
    assert rate.limits(0.05) == pytest.approx((0, 738 / (738 + 600)), abs=0.01)
    assert replace(rate, unseen=(1, 1)).limits(0.05)[1] < rate.limits(0.05)[1]


@pytest.mark.parametrize("value", [0, -0.1, np.nan, 1.5, "often"])
def test_a_labelled_row_needs_a_chance_above_0_and_at_most_1(value):
    log = REVIEWED[:300].astype({"sampling_rate": object})
    log.loc[7, "sampling_rate"] = value
    with pytest.raises(
        InputError, match=f"{log['video'][7]} has a label, and its sampling_rate is"
    ):
        evenface.audit(log, **ERRORS)


def test_the_sampling_rate_of_sound_and_of_unlabelled_rows_is_not_read():
    whole = make_log(videos=600).drop(columns="date")
    sound = whole.assign(sampling_rate=np.where(whole.index % 2, 16_000, 44_100))
    assert not evenface.audit(sound, **ERRORS).run.record.overview.is_sampled
    log = LOG.assign(sampling_rate=LOG["sampling_rate"].where(LOG["label"].notna()))
    assert evenface.audit(log, **ERRORS).run.record.overview.is_sampled


@pytest.mark.parametrize(
    "sampling_rate",
    [
        UNEVEN,
        lambda rows: np.where(rows["score"] >= 0.5, 1.0, 0.0),
        lambda rows: np.where(rows["score"].between(0.2, 0.8), 0.6, 0.2),
        lambda rows: np.where((rows["country"] == "BR") & (rows["score"] < 0.5), 0.3, 0.6),
    ],
    ids=["flagged first", "flagged only", "doubtful first", "in one group"],
)
def test_labels_that_depend_on_the_score_need_weights(sampling_rate, cli, tmp_path):
    log = make_log(videos=6000, sampling_rate=sampling_rate).drop(columns="sampling_rate")
    log.to_csv(tmp_path / "log.csv", index=False)
    status, _, said = cli(
        "audit", tmp_path / "log.csv", "--group", "country", "--out", tmp_path / "o"
    )
    assert status == 2
    assert "Whether a video has a label depends on its score" in " ".join(said.split())


def test_labels_that_depend_on_the_group_alone_need_none():
    log = make_log(sampling_rate=by_country(US=0.2, BR=0.2, NG=0.9)).drop(columns="sampling_rate")
    assert pick(evenface.audit(log, **ERRORS)).verdict == "fail"


def test_weights_that_do_not_add_up_to_the_log_are_refused():
    with pytest.raises(InputError, match="The weights do not account for the videos without"):
        evenface.audit(LOG.assign(sampling_rate=LOG["sampling_rate"] ** 0.5), **ERRORS)


def test_a_ground_truth_of_the_reviewed_videos_needs_weights_too():
    scores = LOG[["video", "score"]]
    with pytest.raises(InputError, match="in the ground truth depends on its score"):
        evenface.audit(scores, truth=REVIEWED.drop(columns=["score", "sampling_rate"]), **ERRORS)
    results = evenface.audit(scores, truth=REVIEWED.drop(columns="score"), **ERRORS)
    assert pick(results).estimate == pytest.approx(3, rel=0.2)


def test_a_log_without_any_label_gives_its_shares_and_clears_nobody(tmp_path):
    log = LOG[:3000].assign(label=None)
    results = evenface.audit(log, groups="country=US", out=tmp_path)
    assert set(results["measure"]) == {"air", "no_answer_ratio"}
    assert "No video has a label" in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="has no labelled video"):
        evenface.check(results)


@pytest.mark.parametrize(
    ("name", "ratio", "verdict"),
    [("fair", 1.0, "pass"), ("hidden", 2.8, "fail"), ("uniform", 1.9, "fail")],
)
def test_the_known_logs_give_their_true_ratios(shared, name, ratio, verdict):
    log = shared / f"cases/files/sampled-labels/{name}-reviewed.csv"
    row = pick(evenface.audit(log, **ERRORS))
    assert row.low < ratio < row.high
    assert row.verdict == verdict


def test_a_note_under_the_table_is_no_video_without_a_label_or_an_answer():
    for columns in (["video", "label", "score"], list(REVIEWED)):
        log = pd.concat([REVIEWED[columns][:300], pd.DataFrame({"video": ["Exported today"]})])
        with pytest.raises(InputError, match="'Exported today' stands alone in its row"):
            evenface.audit(log)
    bare = make_log(videos=600, sampling_rate=lambda _: 0.5)[["video", "label", "score"]]
    bare.loc[bare["label"].isna().idxmax(), "score"] = np.nan
    assert evenface.audit(bare).run.record.detectors[0].statuses["ok"] == 599
