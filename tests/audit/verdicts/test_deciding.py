"""Verdicts that decide, and that do not blame the wrong thing."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import evenface
from audit.documents.text.findings import Findings
from audit.documents.text.headlines import compose_headline, state_conclusion
from audit.inputs.policy import Policy
from audit.model import replaced
from benchmarks.calibration import confounded
from benchmarks.calibration.designs import DESIGNS, simulate
from tests.support.tables import clustered, counted, one, record_of, table_of


def world(make, seed=0, **options):
    return table_of(make(np.random.default_rng(seed), **options))


def fails(results):
    return results[results["primary"] & (results["verdict"] == "fail")]


def report_of(folder, table, **options):
    results = evenface.audit(table, out=folder, **{"groups": "group=A", **options})
    return results, html.unescape((folder / "report.html").read_text())


@pytest.fixture(scope="module")
def few_people():
    return table_of(simulate(DESIGNS["few people"], np.random.default_rng(2), shift=1.5))


def test_a_headline_does_not_say_against_of_those_who_had_fewer_errors(tmp_path):
    """All of B's fakes are caught, narrowly. Some of A's are missed, and the others caught well."""
    person = np.arange(60)
    noise = np.random.default_rng(0).normal(0, 0.01, 60)
    fakes = np.where(person < 6, 0.55, np.where(person % 4, 0.9, 0.4)) + noise
    fakes = pd.DataFrame({"label": "fake", "score": fakes, "person": person})
    table = pd.concat([fakes, fakes.assign(label="real", score=0.1 + noise)], ignore_index=True)
    table = table.assign(video=table.index, group=np.where(table["person"] < 6, "B", "A"))
    results, report = report_of(tmp_path, table)
    assert fails(results)[["measure", "worse_off"]].to_numpy().tolist() == [["tp_score_diff", "B"]]
    assert "found for people whose group is “B”, though their error rate was the lower" in report
    assert "The miss rate was 0" in report


def test_scores_establish_what_errors_alone_do_not_and_it_is_told_in_scores(few_people, tmp_path):
    results, report = report_of(tmp_path, few_people)
    (found,) = fails(results).itertuples()
    assert (found.measure, found.worse_off) == ("separation_shift", "B")
    assert (found.harm, found.beyond_band) == ("judged less accurately", False)
    assert "<h2>A gap in scores is found, against people whose group is “B”, and the" in report
    assert "Finding 1. Worse separation of scores: group “B”" in report
    assert f"by {found.estimate:.2f} standard deviations (95% interval {found.low:.2f}" in report
    assert not re.search("Bias found|Finding \\d. (Wrongly accused|Less protected)", report)
    assert not evenface.check(tmp_path).passed


def test_less_extreme_scores_with_equal_errors_make_no_finding():
    results = evenface.audit(world(confounded.less_extreme_scores), groups="group=A")
    row = one(results, "real_score_shift")
    assert (row.p_value < 0.01, row.verdict) == (True, "inconclusive")
    assert "error rates do not confirm" in row.note


def test_an_upgrade_alone_makes_no_finding_new(few_people, tmp_path):
    for name in ("old", "new"):
        evenface.audit(few_people, groups="group=A", out=tmp_path / name, report=False)
    stored = json.loads((tmp_path / "old/record.json").read_text()) | {"statistics_version": 1}
    rows = stored["detectors"][0]["comparisons"]
    rows[:] = [row for row in rows if not row["measure"].endswith("_shift")]
    (tmp_path / "old/record.json").write_text(json.dumps(stored))
    assert evenface.check(tmp_path / "old").passed, "it still shows what it concluded"
    changed = evenface.compare(tmp_path / "old", tmp_path / "new", report=False)
    assert {finding.status for finding in changed.findings} == {"remains"}
    assert evenface.check(tmp_path / "new", against=tmp_path / "old", accept_known=True).passed


def test_a_gap_from_compression_stays_a_fail_and_says_so_unless_the_policy_adjusts(tmp_path):
    table = world(confounded.compression)
    results, report = report_of(tmp_path, table)
    assert set(fails(results)["explained_by"]) == {"compression"}
    row = one(results, "fpr_ratio")
    assert row.adjusted_low < 1 < row.adjusted_high
    assert "Most of this gap goes with compression" in report
    assert "Do not let this detector decide alone" not in report
    assert evenface.check(tmp_path, policy={"adjust_for": ["compression"]}).passed


def test_a_number_is_banded_and_skin_lightness_excuses_nothing():
    table = world(confounded.compression)
    number = (table.pop("compression") == "True") + np.random.default_rng(0).random(len(table)) / 2
    for column, cause in (("bitrate", {"bitrate"}), ("skin_lightness", set())):
        found = fails(
            evenface.audit(table.assign(**{column: number}), groups="group=A", strata=column)
        )
        assert set(found["adjusted_for"]) == {column}
        assert set(found["explained_by"].dropna()) == cause


def test_another_attribute_of_the_person_can_explain_a_gap():
    table = clustered(people=(60, 60), each=10, shift=2.5, person_sd=0.3)
    is_stray = table["face_id"].str[1:].astype(int) % 5 == 0
    table["face_sex"] = np.where((table["face_race"] == "B") != is_stray, "f", "m")
    found = fails(evenface.audit(table, groups=["race=A", "sex=m"], strata=["race", "sex"]))
    assert set(found["explained_by"][found["attribute"] == "sex"]) == {"race"}
    assert found["explained_by"][found["attribute"] == "race"].isna().all()


def test_a_studio_that_is_the_group_cannot_be_told_from_it(tmp_path):
    table = clustered(people=(20, 12), shift=3).assign(studio=lambda t: "in " + t["face_race"])
    results, report = report_of(tmp_path, table, groups="race=A")
    assert fails(results)["explained_by"].isna().all()
    assert "The groups hardly overlap in studio, so the two cannot be told apart." in report


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (confounded.hidden_by_the_mix, "the mix of videos"),
        (confounded.uneven_weight, "uneven weight"),
    ],
)
def test_a_pass_that_hides_a_gap_is_withdrawn(make, reason):
    row = one(evenface.audit(world(make), groups="group=A"), "fpr_ratio")
    assert row.band_low < row.low < row.high < row.band_high
    assert (row.verdict, row.reason) == ("inconclusive", reason)


def test_harm_to_young_and_old_alike_is_found_in_bands():
    results = evenface.audit(world(confounded.age_in_a_u), numeric="age")
    assert one(results, "gini", None).verdict == "inconclusive"
    ends = [[int(end) for end in band.split(" to ")] for band in set(fails(results)["worse_off"])]
    assert (min(ends)[0], max(ends)[1], len(ends)) == (18, 69, 2)


def test_what_rests_on_originals_is_provisional_and_not_called_people(tmp_path):
    table = clustered(people=(20, 12), shift=3).rename(columns={"face_id": "source_video"})
    results, report = report_of(tmp_path, table.drop(columns="body_id"), groups="race=A")
    assert results["provisional"].all()
    assert "Provisional. Possible bias" in report
    assert '<td data-label="Clips" class="">12</td>' in report


def test_a_gap_is_past_the_limit_only_if_its_interval_is(tmp_path):
    def conclusion(false_positives):
        table = counted(A=(400, 2000, 0, 0), B=(false_positives, 2000, 0, 0))
        record = record_of(tmp_path, table)
        return state_conclusion(Findings.in_record(record, record.detectors[0]))

    harm = "people whose race is “B” are wrongly accused more often"
    assert conclusion(520) == f"Bias found: {harm}. A breach of the limit is not shown."
    assert conclusion(800) == f"Bias found, past the limit: {harm}."


def test_planned_retests_and_many_detectors_each_raise_the_bar(tmp_path):
    table = counted(A=(20, 200, 0, 0), B=(38, 200, 0, 0))
    table = table.assign(score=table["score"].round())
    record = record_of(tmp_path, table, measures="fpr_ratio")
    once = record.primary[0]
    twelve = one(
        evenface.audit(table, groups="race=A", measures="fpr_ratio", policy={"retests": 12}),
        "fpr_ratio",
    )
    assert (once.verdict, twelve.verdict, twelve.reason) == (
        "fail",
        "inconclusive",
        "the correction",
    )
    assert twelve.p_adjusted == pytest.approx(12 * once.p_adjusted)

    quiet = Findings.of([replaced(once, verdict="inconclusive")], Policy())
    six = {"a": Findings.of([once], Policy())} | dict.fromkeys("bcdef", quiet)
    assert compose_headline(six, Policy())[1].startswith("No bias is established across these 6")
    assert compose_headline(dict(list(six.items())[:2]), Policy())[0] == "fail"


@pytest.mark.parametrize(("errors", "status"), [(3, 0), (45, 1)])
def test_a_run_with_many_errors_is_incomplete_and_closes_the_gate(tmp_path, cli, errors, status):
    table = clustered(people=(8, 7), each=2).sample(frac=1, random_state=0).assign(status="ok")
    table.loc[table.index[:errors], ["score", "status"]] = np.nan, "error"
    _, report = report_of(tmp_path, table, groups="race=A")
    assert ("<h2>Incomplete." in report, cli("check", tmp_path)[0]) == (bool(status), status)
    assert ("failed on 45 of 60 videos" in report) == bool(status)
    assert evenface.check(tmp_path, policy={"max_error_share": 0.8}).passed


@pytest.fixture(scope="module")
def coin():
    table = clustered(people=(1000, 1000), each=3)
    return table.assign(score=np.random.default_rng(0).random(len(table)))


def test_a_detector_no_better_than_chance_is_never_within_the_limits(coin, tmp_path, cli):
    results, report = report_of(tmp_path, coin, groups="race=A")
    assert one(results, "fpr_ratio").verdict == "pass"
    assert "within the limits" not in report
    assert "not shown to beat chance" in report
    assert [cli("check", tmp_path, *flags)[0] for flags in ((), ("--strict",))] == [0, 1]


def test_floors_hold_the_detector_as_a_whole(tmp_path, cli):
    record_of(tmp_path, clustered(person_sd=0.2), policy={"at_least": {"auc": 0.999}})
    status, out, _ = cli("check", tmp_path)
    assert (status, "requires at least 0.999" in " ".join(out.split())) == (1, True)
    assert evenface.check(tmp_path, policy={"at_most": {"fpr": 0.5}}).passed
    with pytest.raises(evenface.InputError, match="'acu' is no rate"):
        evenface.check(tmp_path, policy={"at_least": {"acu": 0.9}})


def test_missing_labels_are_the_reason_and_the_advice(tmp_path):
    table = clustered(people=(50, 50), each=2)
    labels = pd.DataFrame({"person": [f"p{n}" for n in range(47, 53)], "race": list("AAABBB")})
    results, report = report_of(
        tmp_path, table.drop(columns="face_race"), labels=labels, groups="race"
    )
    assert one(results, "fpr_ratio").reason == "missing labels"
    assert "Label the people who are in the set already" in report
    assert "cheapest step" not in report


@pytest.mark.slow
def test_a_pass_on_labels_that_agree_poorly_says_so(tmp_path):
    table = counted(A=(600, 2000, 600, 2000), B=(600, 2000, 600, 2000))
    other = table["race"].map({"A": "B", "B": "A"})
    votes = pd.concat(
        table[["person"]].assign(attribute="race", annotator=name, value=value)
        for name, value in zip("xyz", (table["race"], table["race"], other), strict=True)
    )
    record = record_of(tmp_path, table.drop(columns="race"), votes=votes, measures="fpr_ratio")
    assert (record.primary[0].verdict, "agree poorly" in record.primary[0].note) == ("pass", True)
    assert "labels for race agree poorly" in state_conclusion(
        Findings.in_record(record, record.detectors[0])
    )


@pytest.mark.slow
@pytest.mark.parametrize("ratio", [1.0, 1.5])
def test_the_people_of_the_plan_settle_it_four_times_in_five(ratio):
    def row_of(rng, sizes, seen=(0, 0)):
        errors = [
            was + rng.binomial(size - (60 if was else 0), rate)
            for was, size, rate in zip(seen, sizes, (0.3, 0.3 * ratio), strict=True)
        ]
        table = counted(A=(errors[0], sizes[0], 0, 0), B=(errors[1], sizes[1], 0, 0))
        return one(evenface.audit(table, groups="race=A", measures="fpr_ratio"), "fpr_ratio")

    rng, settled = np.random.default_rng(0), []
    while len(settled) < 60:
        first = row_of(rng, (60, 60))
        if first.verdict == "inconclusive":
            sizes = 60 + int(first.more_reference_people), 60 + int(first.more_people)
            later = row_of(rng, sizes, (first.reference_events, first.events))
            settled.append(later.verdict != "inconclusive")
    assert np.mean(settled) >= 0.72  # 80%, less one and a half standard errors.


def test_one_plan_for_the_audit_names_the_groups_and_what_100_people_buy(tmp_path):
    _, report = report_of(tmp_path, clustered(people=(30, 8)), groups="race=A")
    plan = evenface.load_run(tmp_path).record.recruitment
    (purchase,) = plan.hundred_more
    assert purchase.people == {"B": 61, "A": 39}
    assert 0.5 < purchase.narrowing < 0.7
    assert all(goal.to_settle["B"] > goal.to_settle.get("A", 0) - 100 for goal in plan.goals)
    assert "For race, 100 more people (61 people in the “B” group and 39 people in" in report


def real_videos(chances, each=20, **of_people):
    """People whose real videos are flagged in exactly these shares."""
    person = np.repeat(np.arange(len(chances)), each)
    flagged = np.tile(np.arange(each), len(chances)) < np.round(each * np.array(chances))[person]
    table = pd.DataFrame({"person": person, "label": "real", "score": np.where(flagged, 0.9, 0.1)})
    columns = {name: np.array(values)[person] for name, values in of_people.items()}
    return table.assign(video=table.index, **columns)


@pytest.mark.parametrize(
    ("values", "harmed"),
    [([1] * 20 + [2] * 80, {"1"}), ([1] * 20 + [2] * 60 + [3] * 20, {"1", "3"})],
)
def test_a_number_with_few_values_keeps_its_ends_apart(values, harmed):
    table = real_videos([0.1 if value == 2 else 0.3 for value in values], grade=values)
    found = fails(evenface.audit(table, numeric="grade")).dropna(subset="group")
    assert set(found["worse_off"]) == harmed


def test_a_known_finding_in_a_band_is_not_new_when_the_bands_move(tmp_path):
    for name, first in (("one", 18), ("two", 20)):
        table = real_videos([0.1] * 75 + [0.4] * 25, age=range(first, first + 100))
        evenface.audit(table, numeric="age", out=tmp_path / name, report=False)
    changed = evenface.compare(tmp_path / "one", tmp_path / "two", report=False)
    assert {finding.status for finding in changed.findings} == {"remains"}


def test_harm_to_half_of_a_small_group_is_a_finding_though_its_mean_score_is_the_same():
    table = real_videos([0] * 88, race=["A"] * 60 + ["B"] * 28)
    centre = np.array([-2] * 60 + [1, -5] * 14)[table["person"]]
    table["score"] = 1 / (1 + np.exp(-centre - np.random.default_rng(0).normal(size=len(table))))
    assert one(evenface.audit(table, groups="race=A"), "fpr_ratio").verdict == "fail"


def test_places_are_no_excuse_for_a_group_that_shares_none():
    sites = ["s1"] * 20 + ["s2"] * 20 + ["s3"] * 30
    chances = [0, 0.05] * 10 + [0.15, 0.2] * 10 + [0.3, 0.4] * 15
    table = real_videos(chances, race=["A"] * 40 + ["B"] * 30, site=sites)
    assert one(evenface.audit(table, groups="race=A"), "fpr_ratio").verdict == "fail"
    adjusted = one(
        evenface.audit(table, groups="race=A", policy={"adjust_for": ["site"]}), "fpr_ratio"
    )
    assert (adjusted.verdict, adjusted.reason) == ("untestable", "the mix of videos")


@pytest.mark.parametrize("column", ["skin_tone", "ethnicity"])
def test_a_policy_cannot_adjust_a_race_gap_away_by_part_of_race(column):
    dark = np.array([True] * 20 + [False] * 80 + [True] * 80 + [False] * 20)
    table = real_videos(np.where(dark, 0.3, 0.1), race=["A"] * 100 + ["B"] * 100, **{column: dark})
    row = one(evenface.audit(table, groups="race=A", policy={"adjust_for": [column]}), "fpr_ratio")
    assert (row.verdict, pd.isna(row.explained_by)) == ("fail", True)


def test_a_finding_among_like_videos_is_told_by_the_figure_that_was_judged(tmp_path):
    table = world(confounded.hidden_by_the_mix)
    results, report = report_of(tmp_path, table, policy={"adjust_for": ["compression"]})
    row = one(results, "fpr_ratio")
    assert (row.verdict, row.worse_off) == ("fail", "B")
    assert (
        f"the rate of wrong flags of “B” is {row.adjusted_estimate:.2f} times that of “A”" in report
    )


def test_failing_on_the_interval_takes_far_more_people_near_the_limit(tmp_path):
    table = counted(A=(500, 5000, 0, 0), B=(660, 5000, 0, 0))
    record = record_of(tmp_path, table, policy={"fail_on": "interval"})
    (goal,) = record.recruitment.goals
    assert (goal.to_confirm or goal.to_settle)["B"] > 10_000
