"""A log that is reduced in place gives the counts and the rates that its rows give."""

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from scipy.special import logit

from benchmarks.calibration.logs import by_country, unless_flagged
from tests.support.logs import audit_both_ways, make_log, pick

LOG = make_log()
PLAIN = LOG.drop(columns=["date", "sampling_rate"])
RATES = ["fpr_ratio", "fnr_ratio", "no_answer_ratio"]
ONE = {"groups": "country=US", "measures": RATES}
rng = np.random.default_rng(1)
slow = pytest.mark.slow


def test_every_measure_agrees_and_the_intervals_are_about_as_wide():
    cells, rows = audit_both_ways(PLAIN)
    assert pick(cells).verdict == pick(rows).verdict == "fail"
    widths = (cells["high"] - cells["low"]) / (rows["high"] - rows["low"])
    assert widths[cells["measure"].isin(RATES)].dropna().between(0.85, 1.2).all()
    assert widths.dropna().between(0.7, 1.5).all()
    ours, theirs = (each.run.record.overview for each in (cells, rows))
    assert ours.attributes == theirs.attributes
    sweeps = [each.run.record.detectors[0].explanations.sweeps[0].rates for each in (cells, rows)]
    assert sweeps[0]["NG"]["fpr"] == pytest.approx(sweeps[1]["NG"]["fpr"], abs=0.002)


@slow
def test_partitioned_parquet_with_a_table_of_people_weights_and_dates(tmp_path):
    log = make_log(sampling_rate=unless_flagged(by_country(US=0.3, BR=0.3, NG=0.1)))
    people = log[["person", "country", "gender"]].drop_duplicates().iloc[20:]
    people.to_csv(tmp_path / "people.csv", index=False)
    table = pyarrow.Table.from_pandas(
        log.drop(columns=["country", "gender"]).assign(date=log["date"].dt.strftime("%F"))
    )
    pyarrow.parquet.write_to_dataset(table, tmp_path / "log [1]", partition_cols=["date"])
    both = audit_both_ways(
        tmp_path / "log [1]", labels=tmp_path / "people.csv", measures=[*RATES, "air"], every="week"
    )
    ours, theirs = (each.run.trend() for each in both)
    pd.testing.assert_frame_equal(*(each.drop(columns=["low", "high"]) for each in (ours, theirs)))
    inputs = [each.run.record.provenance.inputs for each in both]
    assert inputs[0] == inputs[1]


@slow
def test_a_glob_of_csv_files_as_programs_write_them(tmp_path):
    log = PLAIN.astype({"score": object})
    log.loc[::50, "score"] = "NA"
    log.loc[7::400, "country"] = log["country"].str.lower()
    log.loc[log["person"] == "u5", "gender"] = "?"
    log.loc[3::500, "person"] = "unknown"
    log.loc[11::300, "person"] = log["person"].str.upper()
    log = log.rename(columns={"video": "File Name", "label": "Label"})
    log["Label"] = log["Label"].map({"real": 0, "fake": 1})
    for number, part in enumerate((log[:5000], log[5000:])):
        part.to_csv(tmp_path / f"{number}.csv.gz", index=False, sep=";", encoding="utf-8-sig")
    both = audit_both_ways(tmp_path / "*.csv.gz", measures=RATES)
    readings = [each.run.record.provenance.reading for each in both]
    assert readings[0] == readings[1]


@slow
@pytest.mark.parametrize(
    ("scores", "settings"),
    [
        (logit(LOG["score"]).round(1), {"scale": "logit", "threshold": 0.7}),
        (-logit(LOG["score"]), {"scale": "logit-of-real", "target_fpr": 0.03}),
        ((100 - 100 * LOG["score"]).round().astype(int), {"scale": "100:0", "threshold": 30}),
        (LOG["score"].round(1).astype(np.float32), {"threshold": 0.7}),
        (LOG["score"].round(2), {"target_fpr": 0.05}),
        (LOG["score"].mask(LOG.index % 30 == 0, -1), {"no_answer_if": "score=-1"}),
        (
            LOG["score"].mask(LOG.index % 30 == 0, 0.5),
            {"half_is_no_answer": True, "no_answer": "fake"},
        ),
        (pd.Series(np.where(LOG["score"] > 0.5, "Fake", "Real")), {}),
        (LOG["score"] > 0.5, {}),
        (LOG["score"].map("{:.4f}".format).str.replace(".", ","), {}),
    ],
)
def test_scores_on_any_scale_are_cut_where_the_rows_are(scores, settings):
    audit_both_ways(PLAIN.assign(score=scores), **ONE, **settings)


@slow
def test_the_threshold_that_a_column_of_decisions_shows_is_exact():
    log = PLAIN.assign(decision=np.where(PLAIN["score"] >= 0.6137, "fake", "real"))
    cells, _ = audit_both_ways(log, **ONE)
    assert cells.run.record.detectors[0].threshold == pytest.approx(0.6137, abs=0.001)


@slow
def test_swaps_splits_and_attacks_count_their_people_in_each_role():
    log = PLAIN.rename(columns={"person": "body_id"})
    people = (
        log[["body_id", "country", "gender"]]
        .drop_duplicates()
        .rename(columns={"body_id": "person"})
    )
    fake = log["label"] == "fake"
    log = log.drop(columns=["country", "gender"]).assign(
        face_id=log["body_id"].mask(fake, rng.choice(people["person"], len(log))),
        method=pd.Series(rng.choice(["swap", "sync"], len(log))).where(fake),
        split=rng.choice(["train", "test"], len(log)),
        session=np.arange(len(log)),
    )
    cells, rows = audit_both_ways(
        log, labels=people, measures=[*RATES, "auc_diff"], strata="gender"
    )
    ours, theirs = (each.run.record.overview for each in (cells, rows))
    assert ours.roles == ("face", "body")
    assert (ours.attributes, ours.kinds["method"]) == (theirs.attributes, theirs.kinds["method"])
    assert ours.people_in_train_and_test == theirs.people_in_train_and_test > 0


@slow
@pytest.mark.parametrize("layout", ["wide", "long"])
def test_two_detectors_are_ranked_alike(layout):
    noisy = 1 / (1 + np.exp(-logit(PLAIN["score"]) - rng.normal(0, 1.5, len(PLAIN))))
    log = PLAIN.rename(columns={"score": "sharp"}).assign(noisy=noisy.mask(PLAIN.index % 40 == 0))
    settings = {"score_column": ["sharp", "noisy"]}
    if layout == "long":
        log, settings = log.melt(PLAIN.columns.drop("score"), None, "detector", "score"), {}
    ours, theirs = (each.run.record.ranking for each in audit_both_ways(log, **ONE, **settings))
    assert (ours.preferred, ours.people) == ("sharp", theirs.people)
    for own, other in zip(ours.standings, theirs.standings, strict=True):
        assert own.missed.value == pytest.approx(other.missed.value, abs=0.003)
    leads = [each.standings[1].lead.overall for each in (ours, theirs)]
    assert (leads[0].low, leads[0].high) == pytest.approx((leads[1].low, leads[1].high), abs=0.006)


@slow
def test_a_number_keeps_its_ranges_and_its_trend():
    ages = 18 + PLAIN["person"].str[1:].astype(int) % 61
    log = PLAIN.assign(age=ages, score=PLAIN["score"] ** (1.6 - ages / 70))
    cells, rows = audit_both_ways(log, groups=(), numeric="age", measures=[*RATES, "gini"])
    ours, theirs = (
        each[each["measure"] == "gini_wrongly_flagged"].iloc[0] for each in (cells, rows)
    )
    for column in ("estimate", "low", "high"):
        assert ours[column] == pytest.approx(theirs[column], abs=0.015)


@slow
@pytest.mark.parametrize(("independent", "verdict"), [(True, "fail"), (False, "inconclusive")])
def test_rows_that_name_nobody(independent, verdict):
    cells, _ = audit_both_ways(PLAIN.drop(columns="person"), **ONE, independent=independent)
    assert pick(cells).verdict == verdict


@slow
def test_a_few_people_with_many_videos_are_no_more_certain_in_buckets():
    """Among buckets of many people, those of one must still be seen to be one."""
    log = make_log(videos=60_000, people=12_000, person_share=0.4).drop(columns="date")
    few = log.index[:2000]
    log.loc[few, ["person", "country"]] = [[f"w{row % 5}", "IS"] for row in few]
    log.loc[few, "gender"] = "male"
    log.loc[few, "score"] = np.where(log["label"][few] == "fake", 0.9, 0.1) + rng.random(2000) / 20
    ours, theirs = (pick(each, group="IS") for each in audit_both_ways(log, **ONE))
    assert ours.people == 5
    assert theirs.high <= ours.high < 2.5 * theirs.high
    assert ours.verdict == theirs.verdict == "inconclusive"
