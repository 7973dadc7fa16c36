"""A log with dates: its rates by period, and when they changed."""

import numpy as np
import pandas as pd
import pytest

import evenface
from benchmarks.calibration.logs import by_country, unless_flagged
from evenface import InputError
from evenface.readers.scores.dates import parse_days
from tests.support.logs import GROUPS, make_log, pick

SIZE = {"videos": 30_000, "people": 5000, "weeks": 12}
FPR = {"groups": GROUPS, "measures": "fpr_ratio"}


def raised(who, weeks=range(6, 12), to=0.12):
    return lambda rows: np.where(rows.eval(who) & rows["week"].isin(weeks), to, 0.05)


def list_changes(**changes):
    trend = evenface.audit(make_log(**SIZE | changes), **FPR).run.trend()
    changed = trend[trend["changed"]].fillna("")
    return set(zip(changed["group"], changed["rate"], changed["period"], strict=True))


@pytest.mark.parametrize(
    ("fpr", "expected"),
    [
        (raised("country == 'NG'"), {("NG", "2026-02-16")}),
        (raised("gender == 'female'"), {("female", "2026-02-16")}),
        (raised("country == 'US'", (3, 4), 0.2), {("US", "2026-01-26"), ("US", "2026-02-09")}),
        (
            raised("week >= 0"),
            {(g, "2026-02-16") for g in ("", "US", "BR", "NG", "female", "male")},
        ),
    ],
    ids=["a country", "a gender", "and back again", "everyone"],
)
def test_a_change_is_dated_and_laid_on_those_whose_it_is(fpr, expected):
    assert list_changes(fpr=fpr) == {(group, "fpr", day) for group, day in expected}


@pytest.mark.parametrize(
    "changes",
    [
        {"sampling_rate": unless_flagged(lambda rows: np.where(rows["week"] < 6, 0.5, 0.02))},
        {
            "fpr": by_country(US=0.02, BR=0.02, NG=0.3),
            "presence": lambda rows: np.where(
                (rows["country"] == "NG") & (rows["week"] < 6), 0.1, 1
            ),
        },
    ],
    ids=["sampling rate", "mix of groups"],
)
def test_a_change_in_the_log_is_no_change_in_the_detector(changes):
    assert not list_changes(**changes)


@pytest.mark.slow
def test_a_late_gap_is_no_pass_though_the_average_is_even():
    log = make_log(
        videos=90_000, people=20_000, weeks=26, fpr=raised("country == 'NG'", [25], 0.15)
    )
    results = evenface.audit(log, **FPR)
    assert 0.8 < pick(results).low < pick(results).high < 1.25
    assert (pick(results).verdict, pick(results).reason) == (
        "inconclusive",
        "a gap for part of the time",
    )
    assert pick(results, group="BR").verdict == "pass"


def test_without_ids_a_change_is_only_possible():
    log = make_log(**SIZE, fpr=raised("country == 'NG'")).drop(columns="person")
    run = evenface.audit(log, **FPR).run
    assert not run.trend()["changed"].any()
    assert [each.provisional for each in run.record.detectors[0].timeline.changes] == [True]


def test_the_table_the_plot_and_the_words(cli, tmp_path):
    log = make_log(**SIZE, fpr=raised("country == 'NG'"))
    log.assign(date=log["date"] + pd.Timedelta(days=2, hours=23)).to_csv(
        tmp_path / "log.csv", index=False
    )
    status, said, _ = cli(
        "audit",
        tmp_path / "log.csv",
        "--group",
        "country=US",
        "--every",
        "week",
        "--out",
        tmp_path / "run",
    )
    assert status == 0
    assert "“NG” group rose in the week of 16 February 2026" in " ".join(said.split())
    trend = pd.read_csv(tmp_path / "run/trend.csv")
    assert list(trend) == [
        "detector",
        "period",
        "attribute",
        "group",
        "rate",
        "value",
        "low",
        "high",
        "changed",
    ]
    assert set(pd.to_datetime(trend["period"]).dt.day_name()) == {"Monday"}
    first = log[(log["date"] < "2026-01-10") & (log["label"] == "real")]
    rates = (first["score"] >= 0.5).groupby(first["country"]).mean()
    own = trend.query("period == '2026-01-05' and group == 'NG'").set_index("rate")["value"]
    assert (own["fpr"], own["fpr_ratio"]) == pytest.approx((rates["NG"], rates["NG"] / rates["US"]))
    assert (tmp_path / "run/figures/trend-country.png").is_file()
    assert "Over time" in (tmp_path / "run/report.html").read_text()
    evenface.audit(log[:500].drop(columns="date"), out=tmp_path / "run", report=False)
    assert not (tmp_path / "run/trend.csv").exists()


@pytest.mark.parametrize(("weeks", "every"), [(8, "day"), (60, "week"), (110, "month")])
def test_the_periods_follow_from_the_length_of_the_log(weeks, every):
    record = evenface.audit(make_log(videos=400, weeks=weeks), measures="fpr_ratio").run.record
    assert record.detectors[0].timeline.every == every


def test_periods_without_dates_are_refused():
    with pytest.raises(InputError, match="no video has a date"):
        evenface.audit(make_log(videos=400).drop(columns="date"), every="week")


@pytest.mark.parametrize(
    "written",
    [
        ["2026-11-03", "2026-11-30"],
        ["2026-11-03T23:59:59-05:00", "2026/11/30 08:00"],
        [20261103, 20261130],
        ["03/11/2026", "30/11/2026 10:00"],
        ["11/3/26", "11/30/26"],
        ["3.11.2026", "30.11.2026"],
        [1793664000, 1796083199.5],
        [1793664000000, 1796083199999999999],
    ],
)
def test_a_day_is_read_as_programs_write_it(written):
    days = parse_days(pd.Series([*map(str, written), None, "NA"], dtype="str"))
    assert days[:2].astype(str).tolist() == ["2026-11-03", "2026-11-30"]
    assert days[2:].isna().all()


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["03/11/2026", "04/11/2026"], "may have the day first or the month"),
        (["2026-11-03", "2026-13-01"], "'2026-13-01', which is no day"),
        (["2026-11-03", "1970-01-01"], "'1970-01-01', which is no day"),
        (["202611", "202612"], "'202611', which is no day"),
        (["46329"], "'46329', which is no day"),
    ],
)
def test_a_date_that_is_unclear_is_refused(written, message):
    with pytest.raises(InputError, match=message):
        parse_days(pd.Series(written, dtype="str"))


def test_a_date_that_is_a_stratum_need_be_no_day():
    log = make_log(videos=400).assign(date=["spring", "autumn"] * 200)
    run = evenface.audit(log, strata="date", **FPR).run
    assert run.trend().empty
    assert "date" in {row.column for row in run.record.detectors[0].explanations.strata}
