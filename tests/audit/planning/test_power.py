import math
import re

import numpy as np
import pytest

import evenface
from benchmarks import samples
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
