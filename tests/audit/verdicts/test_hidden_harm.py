"""A pass has looked where harm hides, and an open verdict says what would close it."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import evenface
from audit.documents.text.gap_lists import number_findings
from evenface.publishing.review.clips import Clips
from evenface.publishing.review.page import list_cases
from tests.support.tables import answers_of, counted, one, record_of

EVEN = (800, 4000, 800, 4000)
ERRORS = {"measures": ["fpr_ratio", "fnr_ratio"]}


def joined(*tables):
    """Several tables as one, in which every video still shows another person."""
    table = pd.concat(tables, ignore_index=True)
    return table.assign(video="v" + table.index.astype(str), person=lambda t: t["video"])


def said(out):
    return " ".join(out.split())


def crossed(**cells):
    table = counted(**cells)
    return table.assign(race=table["race"].str[0], gender=table["race"].str[1])


def test_an_intersection_makes_a_finding_that_no_average_shows(tmp_path, cli):
    table = crossed(Am=EVEN, Af=EVEN, Bm=EVEN, Bf=(60, 150, 30, 150))
    results = evenface.audit(table, groups=["race=A", "gender=m"], out=tmp_path, **ERRORS)
    failed = results[results["verdict"] == "fail"]
    assert failed[["group", "measure", "primary"]].to_numpy().tolist() == [
        ["B & f", "fpr_ratio", True]
    ]
    whole = one(results, "fpr_ratio")
    assert whole.band_low < whole.low < whole.high < whole.band_high
    assert (whole.verdict, whole.reason) == ("inconclusive", "a gap in a subgroup")
    report = html.unescape((tmp_path / "report.html").read_text())
    assert "Finding 1. Wrongly accused: race & gender “B & f”" in report
    assert (
        "real videos of people in the “B & f” group, 60 were wrongly flagged as fake (40%)"
        in report
    )
    status, out, _ = cli("check", tmp_path)
    assert (status, out.splitlines()[0]) == (1, "FAIL detector race & gender fpr_ratio")


def test_a_thin_subgroup_need_not_pass_and_the_headline_owns_to_it(tmp_path, cli):
    table = crossed(Am=EVEN, Af=EVEN, Bm=EVEN, Bf=(4, 20, 4, 20))
    record = record_of(tmp_path, table, groups=["race=A", "gender=m"], **ERRORS)
    assert answers_of(record)[0] == (
        "Every gap between whole groups is within the limits, at a threshold of 0.5. "
        "In 2 comparisons of subgroups, a gap is neither shown nor ruled out."
    )
    status, out, _ = cli("check", tmp_path, "--strict")
    assert (status, "In 2 comparisons of subgroups" in said(out)) == (0, True)


def test_a_subgroup_that_only_seems_harmed_stops_the_pass_and_is_no_finding(tmp_path):
    table = crossed(Am=EVEN, Af=EVEN, Bm=EVEN, Bf=(16, 50, 10, 50))
    record_of(tmp_path, table, groups=["race=A", "gender=m"], **ERRORS)
    assert [evenface.check(tmp_path, strict=s).passed for s in (False, True)] == [True, False]


def test_a_whole_groups_gap_is_one_finding_however_many_subgroups_show_it(tmp_path):
    harmed = (1600, 4000, 800, 4000)
    table = crossed(Am=EVEN, Af=EVEN, Bm=harmed, Bf=harmed)
    record = record_of(tmp_path, table, groups=["race=A", "gender=m"], **ERRORS)
    headline, _, _, harm, *_ = answers_of(record)
    assert headline.endswith("limit: people whose race is “B” are wrongly accused more often.")
    assert "It is established in 2 subgroups too" in harm
    by_gender = {row.verdict for row in record.primary if row.attribute == "gender"}
    assert by_gender == {"pass"}, "a gap by race says nothing against gender"


@pytest.mark.parametrize("column", ["method", "attack", "generator"])
@pytest.mark.slow
def test_one_group_on_one_attack_makes_a_finding(tmp_path, column):
    table = joined(
        counted(A=EVEN, B=EVEN).assign(
            kind=lambda t: np.where(t["label"] == "fake", "usual", None)
        ),
        counted(A=(0, 0, 30, 150), B=(0, 0, 75, 150)).assign(kind="secret-gan"),
    ).rename(columns={"kind": column})
    results = evenface.audit(table, groups="race=A", out=tmp_path, **ERRORS)
    (row,) = results[results["verdict"] == "fail"].itertuples()
    assert (row.attribute, row.attack) == (f"race & {column}", "secret-gan")
    assert (row.group, row.reference, row.estimate) == ("B & secret-gan", "A & secret-gan", 2.5)
    assert one(results, "fnr_ratio").reason == "a gap in a subgroup"
    report = (tmp_path / "report.html").read_text()
    assert "Less protected: race “B”, on the attack “secret-gan”" in report
    assert not evenface.check(tmp_path).passed
    assert evenface.check(tmp_path, against=tmp_path, accept_known=True).passed
    run = evenface.load_run(tmp_path)
    cases = list_cases(Clips(run.record, run.study()), number_findings(run.record))
    assert sum(bool(case.findings) for case in cases) == 75


@pytest.mark.parametrize("of_reals", [None, "none"])
def test_the_method_explains_the_share_flagged_too(of_reals):
    table = joined(
        counted(A=(40, 400, 0, 0), B=(40, 400, 0, 0)).assign(method=of_reals),
        counted(A=(0, 0, 32, 640), B=(0, 0, 8, 160)).assign(method="easy"),
        counted(A=(0, 0, 96, 160), B=(0, 0, 384, 640)).assign(method="hard"),
    )
    row = one(evenface.audit(table, groups="race=A"), "air_standardized")
    assert (row.verdict, row.explained_by) == ("fail", "method")
    assert row.adjusted_estimate == pytest.approx(1)
    assert "overlap" not in row.note


@pytest.mark.parametrize("policy", [None, {"level": "light", "measures": ERRORS["measures"]}])
def test_nothing_is_cleared_while_another_split_has_a_gap(tmp_path, policy):
    table = joined(
        counted(A=EVEN, B=EVEN).assign(split="test"),
        counted(A=(20, 200, 20, 200), B=(70, 200, 20, 200)).assign(split="validation"),
    )
    record = record_of(tmp_path, table, **ERRORS)
    gate = evenface.check(tmp_path, strict=True, policy=policy)
    assert [(r.measure, r.reason) for r in gate.blocking] == [
        ("fpr_ratio", "a gap on another split")
    ]
    assert "A gap on validation videos. Wrongly accused: race “B”." in answers_of(record)[3]


@pytest.mark.parametrize(
    ("unanswered", "stated", "verdict"),
    [
        (400, {}, "inconclusive"),
        (400, {"compare_with": "highest"}, "inconclusive"),
        (400, {"negligible_gap": 0.03}, "inconclusive"),
        (400, {"no_answer": "real"}, "pass"),
        (20, {}, "pass"),
    ],
)
def test_a_pass_must_hold_whatever_the_missing_answers_would_have_been(unanswered, stated, verdict):
    silent = counted(A=(0, unanswered, 0, 0), B=(0, unanswered, 0, 0)).assign(score=np.nan)
    table = joined(counted(A=EVEN, B=EVEN), silent)
    results = evenface.audit(table, groups="race=A", policy=stated, **ERRORS).set_index("measure")
    assert results["verdict"].to_dict() == {"fpr_ratio": verdict, "fnr_ratio": "pass"}
    assert (results["reason"]["fpr_ratio"] == "missing answers") == (verdict != "pass")


def test_a_pass_names_its_threshold_and_a_stricter_one_that_shows_a_gap(tmp_path, cli):
    table = counted(A=EVEN, B=EVEN)
    flagged = table.index[(table["label"] == "real") & (table["score"] > 0.5)]
    table.loc[[*flagged[:10], *flagged[-70:]], "score"] = 0.99
    table["score"] *= 100
    record = record_of(tmp_path, table, scale="0:100", threshold=70, **ERRORS)
    stricter = (
        "At a stricter threshold, set to flag 1.0% of real videos, a gap is clear for race “B” "
        "against “A”: wrongly flagged 7.00 times as often"
    )
    within = "Every gap that was checked is within the limits, at a threshold of 70."
    assert answers_of(record)[0].startswith(f"{within} {stricter}")
    status, out, _ = cli("check", tmp_path, "--strict")
    assert (status, f"at a threshold of 70. {stricter}" in said(out)) == (0, True)


@pytest.mark.parametrize("errors", [0, 20])
def test_an_accurate_even_detector_is_told_how_to_be_cleared_and_that_clears_it(
    tmp_path, cli, errors
):
    rare = errors, 4000, 20, 4000
    record = record_of(tmp_path, counted(A=rare, B=rare), **ERRORS)
    assert {row.reason for row in record.primary} == {"rare errors"}
    status, out, _ = cli("check", tmp_path, "--strict")
    (size,) = re.findall(r"negligible_gap = ([\d.]+) in the policy", said(out))
    assert (status, f"negligible_gap = {size}" in answers_of(record)[-1]) == (1, True)
    assert evenface.check(tmp_path, strict=True, policy={"negligible_gap": float(size)}).passed


def test_a_target_fpr_is_met_on_the_split_that_findings_come_from(tmp_path):
    table = counted(A=(0, 400, 0, 0), B=(0, 400, 0, 0))
    table["split"] = np.where(table.index % 2, "test", "train")
    table["score"] = np.random.default_rng(0).random(800) * np.where(table.index % 2, 1, 0.1)
    (detector,) = record_of(tmp_path, table, target_fpr=0.05).detectors
    assert detector.rate("fpr", "test").figure.value == 0.05
