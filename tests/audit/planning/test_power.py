import math
import re

import numpy as np
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

import evenface
from benchmarks import samples
from benchmarks.calibration.planned_limits import PlannedSet
from tests.support.disk import contents
from tests.support.tables import clustered, counted, one
from tests.support.workspaces import filmed_workspace


def planned(table, **options):
    gaps = evenface.plan(table.drop(columns="score"), groups="race=A", **options).gaps
    return gaps.set_index(["group", "measure"])["detectable_ratio"]


@pytest.mark.slow
def test_a_gap_of_the_planned_size_is_found_about_as_often_as_promised():
    table = clustered(people=(40, 20), each=15).query("label == 'real'")
    only = {"measures": ["fpr_ratio"]}
    ratio = planned(table, error_rate=0.1, likeness=0.1, power=0.8, policy=only)["B", "fpr_ratio"]
    rng, person = np.random.default_rng(0), table["face_id"].str[1:].astype(int)
    mean = np.where(np.arange(60) < 40, 0.1, 0.1 * ratio)
    found = []
    for _ in range(100):
        # A beta distribution whose parameters add up to 9 gives a correlation of 0.1.
        scores = rng.random(len(table)) < rng.beta(9 * mean, 9 * (1 - mean))[person]
        results = evenface.audit(table.assign(score=scores * 0.9), groups="race=A", policy=only)
        found.append(one(results, "fpr_ratio").verdict == "fail")
    assert np.mean(found) == pytest.approx(0.8, abs=0.12)


@pytest.mark.slow
def test_the_plan_for_a_small_group_with_rare_errors_agrees_with_the_audit():
    table = counted(A=(0, 40, 0, 0), B=(0, 14, 0, 0), C=(0, 29, 0, 0), D=(0, 8, 0, 0))
    only = {"measures": ["fpr_ratio"]}
    ratio = planned(table, error_rate=0.03, policy=only)["B", "fpr_ratio"]
    rng, rate = np.random.default_rng(0), np.where(table["race"] == "B", 0.03 * ratio, 0.03)
    found = []
    for _ in range(60):
        scores = np.where(rng.random(len(table)) < rate, 0.9, 0.1)
        results = evenface.audit(table.assign(score=scores), groups="race=A", policy=only)
        found.append(one(results, "fpr_ratio").verdict == "fail")
    assert np.mean(found) == pytest.approx(0.8, abs=0.12)


def test_more_people_help_far_more_than_more_videos():
    base, more_videos, more_people = (
        planned(clustered(people=people, each=each))["B", "fpr_ratio"]
        for people, each in (((20, 10), 30), ((20, 10), 300), ((200, 100), 30))
    )
    assert base - more_people > 4 * (base - more_videos) > 0


def test_a_rule_on_the_whole_interval_takes_a_larger_gap():
    usual, stricter = (
        planned(
            clustered(people=(45, 13), each=40), policy={"level": "very heavy", "fail_on": rule}
        )
        for rule in ("estimate", "interval")
    )
    assert 2 < usual["B", "fpr_ratio"] < stricter["B", "fpr_ratio"]


def test_a_group_too_small_to_test_is_marked():
    assert math.isnan(planned(clustered(people=(20, 10, 2)))["C", "fnr_ratio"])


def test_the_work_counts_the_people_who_still_need_a_label():
    table = clustered(people=(6, 4, 3), each=2).replace({"face_race": {"C": None}})
    work = evenface.plan(table, groups="race").work
    assert (work.videos, work.people, work.people_to_label) == (52, 13, 3)
    assert evenface.plan(table).work.people_to_label == 13


@pytest.mark.slow
def test_the_planned_sample_has_intervals_within_a_tenth_of_the_whole_sets():
    found = samples.simulated(samples.DESIGNS["36 people"], rounds=40)
    assert found.sample < found.videos / 4
    assert found.wider <= 1.1 < found.wider_by_half


def test_a_set_with_few_videos_a_person_is_scored_whole():
    planned = evenface.plan(clustered(people=(8, 8), each=2), groups="race")
    assert planned.sample.videos == planned.work.videos


def test_plan_times_the_detectors_at_hand_and_runs_no_program_unasked(tmp_path, cli):
    filmed_workspace(tmp_path, people=2)
    (tmp_path / "own.py").write_text("class Own:\n    def score(self, path):\n        return 0.5")
    with (tmp_path / "audit.toml").open("a") as config:
        config.write('[detectors.mesonet]\n[detectors.own]\nkind = "python"\nobject = "own.py:Own"')
    before = contents(tmp_path)
    status, out, _ = cli("plan", tmp_path)
    said = " ".join(out.split())
    assert (status, contents(tmp_path)) == (0, before)
    assert re.search(r"About \d+ seconds? for all, with tinynet on this machine's", said)
    assert "mesonet is not timed" in said
    assert "add --detector own" in said
    assert evenface.plan(tmp_path).pace is None
    pace = evenface.plan(tmp_path, detector="own").pace
    assert (pace.detectors, pace.videos_timed > 0) == (("own",), True)


def test_weights_that_do_not_load_cost_the_plan_only_its_time(tmp_path):
    filmed_workspace(tmp_path, people=1)
    (tmp_path / "tinynet.pt").write_text("junk")
    planned = evenface.plan(tmp_path, timing=True)
    assert (planned.work.videos, planned.pace) == (2, None)
    assert "tinynet.pt is cut off" in planned.untimed["tinynet"]


def people_for(table, policy, **options):
    found = evenface.plan(table.drop(columns="score"), groups="race", policy=policy, **options)
    return found.limits.set_index("group")


def test_the_people_for_a_limit_are_those_of_the_exact_binomial_test():
    table = counted(A=(0, 400, 0, 0), B=(0, 60, 0, 0))
    found = people_for(table, {"each_group_at_most": {"fpr": 0.05}}, error_rate=0.01)
    assert found["has_enough"].to_dict() == {"A": True, "B": False}
    (needed,) = set(found["people_needed"])

    def chance(people):
        errors = np.arange(20)
        is_met = proportion_confint(errors, people, method="wilson")[1] <= 0.05
        return binom.pmf(errors[is_met], people, 0.01).sum()

    # Errors come whole, so the chance does not rise steadily.
    last_too_few = next(people for people in range(300, 0, -1) if chance(people) < 0.8)
    assert last_too_few < needed < 1.15 * last_too_few


@pytest.mark.slow
def test_a_group_of_the_planned_size_is_cleared_about_as_often_as_promised():
    planned_set = PlannedSet("", "times_everyone", 1.25, rate=0.1, each=20)
    assert planned_set.count(range(80)) / 80 == pytest.approx(0.8, abs=0.12)


def test_the_plan_says_what_it_assumes_of_a_limit_and_what_it_cannot_test(tmp_path, cli):
    counted(A=(0, 40, 0, 0), B=(0, 10, 0, 0)).drop(columns="score").to_csv(tmp_path / "set.csv")
    (tmp_path / "policy.toml").write_text("each_group_at_most = { fpr = 0.01, fnr = 0.05 }")
    flags = "--group", "race", "--policy", tmp_path / "policy.toml", "--no-timing"
    status, out, _ = cli("plan", tmp_path / "set.csv", *flags)
    said = " ".join(out.split())
    assert status == 0
    assert "race B face fpr at most 1% 0.5% 10 2,800 no" in said
    assert "taken to be half the limit" in said
    assert "No limit on fnr can be tested" in said


def test_the_plan_has_the_rows_that_the_audit_would_judge():
    table = clustered(people=(12, 8, 6), each=2).query("label == 'real'")
    for policy in ({}, {"compare_with": "rest"}, {"primary": ["air"]}):
        settings = {"groups": "race", "numeric": "age", "policy": policy}
        gaps = evenface.plan(table.drop(columns="score"), **settings).gaps
        judged = evenface.audit(table, **settings).query("primary and measure == 'fpr_ratio'")
        keys = ["attribute", "group", "reference", "people", "reference_people"]
        assert sorted(gaps[keys].to_numpy().tolist()) == sorted(judged[keys].to_numpy().tolist())


def test_groups_in_which_the_audit_finds_a_gap_every_time_have_a_detectable_one(shared):
    case = shared / "cases/files/plan-no-gap-at-all/s2.csv"
    gaps = evenface.plan(case, groups=["monk", "sex"], numeric="age", error_rate=0.03).gaps
    rates = 0.03 * gaps.query("attribute == 'monk'").set_index("group")["detectable_ratio"]
    # Repeated audits found each of these at least 11 times in 12.
    assert (rates[["6", "10", "4"]] < [0.7, 1.0, 0.55]).all()
