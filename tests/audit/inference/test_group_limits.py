import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import evenface
from audit.documents.text.group_limits import describe_limit
from audit.inference.group_limits import judge_group_limits
from audit.inputs.policy import Policy, RateLimit
from audit.inputs.study import Study
from audit.nouns import NOUNS
from audit.record.fields import Interval
from audit.record.group_limits import GroupLimit
from benchmarks.calibration.designs import DETECTOR, Videos, as_data
from benchmarks.calibration.group_limits import Sampled
from evenface.readers.settings import read_policy
from tests.support.logs import make_log, take_all_for_large
from tests.support.tables import clustered, counted

ONLY_LIMITS = {"level": "all allowed", "measures": ["fpr_ratio"]}
RULE = {"each_group_times_everyone": {"fpr": 1.25}}


def strangers(*groups, silent=0):
    """One real video a person: (false positives, videos) for A, B, ... The last are `silent`."""
    logit = np.concatenate([np.where(np.arange(n) < errors, 1.0, -1.0) for errors, n in groups])
    logit[len(logit) - silent :] = np.nan
    group = np.repeat(np.arange(len(groups)), [n for _, n in groups])
    person = np.arange(len(group))
    return as_data(Videos(group, person, person, person < 0, logit), np.random.default_rng(0))


def judged(data, **stated):
    study = Study(data, Policy.model_validate({"attributes": {"group": {}}, **stated}))
    return {row.group: row for row in judge_group_limits(study, DETECTOR)}


def test_only_a_whole_interval_breaches_or_meets_a_limit():
    data = strangers((2, 1000), (40, 1000), (0, 50), (12, 1000), (2, 2))
    found = judged(data, each_group_at_most={"fpr": 0.01})
    standings = ["met", "breached", "not settled", "not settled", "not testable"]
    assert [found[group].standing for group in "ABCDE"] == standings
    mirrored = judged(data, each_group_at_least={"tnr": 0.99})
    assert [mirrored[group].standing for group in "ABCDE"] == standings


def test_a_breach_allows_for_the_number_of_groups_and_of_retests():
    limit = {"each_group_at_most": {"fpr": 0.1}}
    few, many = (strangers((18, 100), *[(10, 100)] * others) for others in (1, 9))
    assert judged(few, **limit)["A"].standing == "breached"
    for row in (judged(many, **limit)["A"], judged(few, retests=5, **limit)["A"]):
        assert row.figure.low > 0.1
        assert (row.standing, row.reason) == ("not settled", "the correction")
        assert row.p_adjusted == pytest.approx(5 * judged(few, **limit)["A"].p_adjusted)


def test_the_ratio_counts_the_group_as_a_part_of_everyone():
    row = judged(strangers((300, 3000), (200, 1000), (100, 1000)), **RULE)["B"]
    to_others = confint_proportions_2indep(200, 1000, 400, 4000, compare="ratio", method="score")
    assert (row.figure.value, row.everyone_rate) == pytest.approx((0.2 / 0.12, 0.12))
    expected = [ratio / (0.2 * ratio + 0.8) for ratio in to_others]
    assert [row.figure.low, row.figure.high] == pytest.approx(expected, rel=0.005)
    # Nine tenths of everyone cannot have over 1.11 times everyone's rate, however few the errors.
    nearly_all = judged(strangers((3, 900), (0, 100)), **RULE)["A"]
    assert (nearly_all.figure.high, nearly_all.standing) == (pytest.approx(1 / 0.9), "met")


def test_a_ratio_to_a_rate_of_0_is_undefined():
    row = judged(strangers((0, 900), (0, 100)), **RULE)["A"]
    assert (row.figure, row.standing) == (Interval(), "not testable")


@pytest.mark.parametrize("limit", [{"each_group_at_most": {"fpr": 0.125}}, RULE])
def test_missing_answers_that_could_hide_a_breach_stop_a_pass(limit):
    groups = (300, 3000), (290, 3000)
    assert judged(strangers(*groups, silent=3), **limit)["B"].standing == "met"
    row = judged(strangers(*groups, silent=200), **limit)["B"]
    assert row.figure.high < row.limit
    assert (row.standing, row.reason) == ("not settled", "missing answers")


def test_many_videos_of_few_people_do_not_clear_a_group():
    person = np.repeat(np.arange(12), 500)
    videos = Videos(np.arange(12) // 6, person, person, person < 0, np.full(len(person), -1.0))
    found = judged(as_data(videos, np.random.default_rng(0)), each_group_at_most={"fpr": 0.01})
    assert {row.standing for row in found.values()} == {"not settled"}


def test_sampled_labels_are_weighted():
    known = Sampled(times=3).draw(0)
    study = Study(known.data, Policy.model_validate({"attributes": {"country": {}}, **RULE}))
    row = next(row for row in judge_group_limits(study, "detector") if row.group == "NG")
    assert row.figure.low < 0.06 / (0.7 * 0.02 + 0.3 * 0.06) < row.figure.high
    assert row.standing == "breached"


def test_limits_override_rate_by_rate_and_all_allowed_lifts_only_the_more_general():
    policy = {
        "level": "all allowed",
        "each_group_at_most": {"fpr": 0.01, "fnr": 0.1},
        "attributes": {"race": {"each_group_at_most": {"fpr": 0.02}}, "age": {}},
        "uses": {"triage": {"attributes": {"age": {"level": "all allowed"}}}},
        "use": "triage",
    }
    stated = Policy.model_validate(policy)
    expected = [RateLimit("fpr", "at_most", 0.02), RateLimit("fnr", "at_most", 0.1)]
    assert (stated.group_limits("race"), stated.group_limits("age")) == (expected, [])


@pytest.mark.parametrize(
    ("stated", "said"),
    [
        ({"each_group_at_most": {"tpr": 0.9}}, "Use one of: fpr, fnr, no_answer"),
        ({"each_group_at_least": {"fpr": 0.1}}, "Use one of: tpr, tnr, accuracy"),
        ({"each_group_at_most": {"fpr": 5}}, "less than or equal to 1"),
        ({"each_group_times_everyone": {"fnr": 0.25}}, "such as 1.25"),
        ({"every_group_at_most": {"fpr": 0.01}}, "Did you mean each_group_at_most"),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(stated, said):
    with pytest.raises(evenface.InputError, match=said):
        read_policy(stated)


def test_check_judges_a_new_limit_on_a_stored_run(tmp_path, cli):
    table = counted(A=(2, 400, 0, 0), B=(16, 400, 0, 0))
    run, file = tmp_path / "run", tmp_path / "policy.toml"
    evenface.audit(table, groups="race", policy=ONLY_LIMITS, medium="voice", out=run, report=False)

    def check(limit, *flags):
        file.write_text(f'level = "all allowed"\neach_group_at_most = {{ fpr = {limit} }}')
        status, out, _ = cli("check", run, "--policy", file, *flags)
        return status, " ".join(out.split())

    status, said = check(0.01)
    assert status == 1
    assert "For race “B”, the rate of wrong flags is 4.0% (95% interval 2.4% to 6.4%" in said
    assert "from 400 speakers). The limit, at most 1%, is breached." in said
    status, said = check(0.05)
    assert (status, "does not clear the detector" in said) == (0, True)
    assert check(0.05, "--strict")[0] == 1
    status, said = check(0.07, "--strict")
    assert (status, "every group meets its limits" in said) == (0, True)
    saved = pd.read_csv(run / "limits.csv").set_index("group")
    assert set(saved["source"]) == {"25% rule"}
    assert saved["value"].to_dict() == pytest.approx({"A": 2 / 9, "B": 16 / 9})
    assert list(evenface.load_run(run).limits()["standing"]) == list(saved["standing"])


def test_without_ids_no_limit_is_breached_or_met():
    table = counted(A=(0, 500, 0, 0), B=(30, 500, 0, 0)).drop(columns="person")
    policy = ONLY_LIMITS | {"each_group_at_most": {"fpr": 0.02}}
    results = evenface.audit(table, groups="race", policy=policy)
    rows = results.run.record.detectors[0].fitness.group_limits
    assert [row.standing for row in rows] == ["not settled"] * 2
    assert [row.if_independent for row in rows] == ["met", "breached"]
    with pytest.raises(evenface.InputError, match="possible breach of a limit by race"):
        evenface.check(results)
    gate = evenface.check(evenface.audit(table, groups="race", policy=policy, independent=True))
    assert gate.limits().set_index("group")["blocking"].to_dict() == {"A": False, "B": True}


def test_bands_and_bodies_are_held_too_and_a_rate_without_videos_clears_nobody():
    policy = ONLY_LIMITS | {"each_group_at_most": {"fpr": 0.9, "fnr": 0.9}}
    table = clustered(people=(10, 8), each=4, swaps=True)
    results = evenface.audit(table, groups="race", numeric="age", policy=policy)
    held = evenface.check(results).limits().groupby(["attribute", "rate", "role"]).size()
    assert held["age"].to_dict() == {("fnr", "body"): 3, ("fnr", "face"): 3, ("fpr", "face"): 3}
    reals = evenface.audit(table.query("label == 'real'"), groups="race", policy=policy)
    assert evenface.check(reals).passed
    gate = evenface.check(reals, strict=True)
    assert {(row.rate, row.standing) for row in gate.blocking_limits["detector"]} == {
        ("fnr", "not testable")
    }
    with pytest.raises(evenface.InputError, match="no group that can be held"):
        evenface.check(reals, policy=ONLY_LIMITS | {"each_group_at_most": {"fnr": 0.9}})


@pytest.mark.slow
def test_the_cells_of_a_log_give_the_standings_of_its_rows(monkeypatch):
    take_all_for_large(monkeypatch)
    log, policy = make_log(videos=4000, people=400), ONLY_LIMITS | RULE
    runs = [
        evenface.audit(log, groups="country", policy=policy, keep_rows=k) for k in (False, True)
    ]
    assert runs[0].run.record.overview.reduction
    cells, rows = (evenface.check(run).limits() for run in runs)
    same = ["group", "value", "videos", "people", "standing"]
    pd.testing.assert_frame_equal(cells[same], rows[same])
    np.testing.assert_allclose(cells[["low", "high"]], rows[["low", "high"]], rtol=0.1)


def test_a_figure_shows_which_side_of_the_limit_it_is_on():
    row = GroupLimit(
        **{"attribute": "race", "role": "body", "group": "B", "rate": "fnr"},
        **{"kind": "times_everyone", "limit": 1.25, "standing": "not settled"},
        **{"group_rate": 0.00243, "everyone_rate": 0.001, "videos": 900, "people": 30},
        figure=Interval(value=2.43, low=1.2468, high=4.94),
    )
    assert describe_limit(row, NOUNS["video"], 0.95) == (
        "For race “B” by body, the miss rate is 2.43 times everyone’s (0.243% against 0.1%; 95% "
        "interval 1.247 to 4.94, from 30 people). The limit, at most 1.25 times everyone’s, is not "
        "settled."
    )
