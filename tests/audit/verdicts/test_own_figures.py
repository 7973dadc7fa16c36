"""A finding is told by the figure that establishes it, and has one verdict in every file."""

import html
import json
import re

import numpy as np
import openpyxl
import pytest
from scipy.special import expit

import evenface
from audit import rule
from benchmarks.calibration.designs import DESIGNS, simulate
from tests.support.manual import read_page
from tests.support.tables import answers_of, clustered, counted, one, record_of, table_of


def test_an_error_rate_that_only_the_scores_speak_for_is_open_in_every_file(tmp_path):
    table = table_of(simulate(DESIGNS["few people"], np.random.default_rng(2), shift=1.5))
    results = evenface.audit(table, groups="group=A", out=tmp_path)
    errors = results[
        results["measure"].isin(["fpr_ratio", "fnr_ratio"]) & (results["group"] == "B")
    ]
    assert set(errors["verdict"]) == {"inconclusive"}
    card = (tmp_path / "model-cards/detector.md").read_text()
    assert set(re.findall(r"“B” against “A”, false \w+ rate .* (\w+) \|", card)) == {"inconclusive"}
    assert re.search(r"“B” against “A”, loss of separation .* fail \|", card)
    report = html.unescape((tmp_path / "report.html").read_text())
    forest = report[report.index('<div class="forest">') :].split("<table")[0]
    assert "finding" not in forest
    battery = openpyxl.load_workbook(tmp_path / "tables.xlsx")["IQT tables"]
    lines = [row for row in battery.iter_rows(values_only=True) if row[0] == "group"]
    assert lines
    assert not any(row[-1] for row in lines)


def test_the_share_flagged_names_no_harm_that_neither_label_shows():
    table = counted(A=(60, 300, 200, 300), B=(77, 300, 184, 300))
    policy = {"primary": ["air_standardized"], "level": "very light"}
    results = evenface.audit(table, groups="race=A", policy=policy)
    assert min(one(results, name).p_value for name in ("fpr_ratio", "fnr_ratio")) > 0.05
    row = one(results, "air_standardized")
    assert row.verdict == "fail"
    assert row.isna()["harm"]


@pytest.mark.parametrize(("lower", "verdict"), [(0.092, "inconclusive"), (0.2, "fail")])
def test_weaker_scores_on_caught_fakes_fail_only_as_a_breach_of_their_limit(
    tmp_path, lower, verdict
):
    table = counted(A=(0, 0, 20, 200), B=(0, 0, 20, 200))
    caught = table["score"] > 0.5
    table.loc[caught, "score"] += np.resize([-0.08, 0.08], caught.sum())
    table.loc[caught & (table["race"] == "B"), "score"] -= lower
    record = record_of(tmp_path, table)
    (row,) = [row for row in record.primary if row.measure == "tp_score_diff"]
    assert (row.p_value < 1e-6, row.estimate < row.band_low, row.verdict) == (True, True, verdict)
    assert answers_of(record)[0].startswith("A gap in scores" if verdict == "fail" else "No bias")


def test_the_confirmation_is_harder_where_many_groups_scores_differ():
    def verdict(less_sure):
        names = "ABCDEF"
        table = counted(**dict.fromkeys(names, (40, 400, 0, 0)) | {"B": (58, 400, 0, 0)})
        logit = np.where(table["score"] > 0.5, 1, -1) * (1 + table.index % 50 / 25)
        table["score"] = expit(logit * np.where(table["race"].isin(less_sure), 0.5, 1))
        return one(evenface.audit(table, groups="race=A"), "real_score_shift").verdict

    assert [verdict(["B"]), verdict(list("BCDEF"))] == ["fail", "inconclusive"]


def test_an_open_verdict_says_what_would_have_been_found_and_agrees_with_the_plan(tmp_path, cli):
    table = clustered(people=(45, 13), each=20)
    record = record_of(tmp_path, table)
    row = next(row for row in record.primary if row.measure == "fpr_ratio")
    plan = evenface.plan(table, groups="race=A", error_rate=row.reference_value, likeness=0.12)
    assert row.detectable_ratio == pytest.approx(plan.gaps["detectable_ratio"][0], rel=0.15)
    most = max(row.detectable_ratio or 0 for row in record.primary)
    sentence = f"be {most:.1f} times that of the group it is compared with for race “B”"
    assert sentence in answers_of(record)[3]
    assert sentence in " ".join(cli("check", tmp_path)[1].split())


def test_an_old_run_keeps_its_fitted_threshold_and_an_upgrade_worsens_nothing(tmp_path):
    table = clustered(shift=2).assign(split=lambda t: np.where(t.index % 2, "test", "train"))
    table.loc[table["split"] == "test", "score"] **= 3
    for name in ("old", "new"):
        record_of(tmp_path / name, table, target_fpr=0.1)
    stored = json.loads((tmp_path / "old/record.json").read_text()) | {"statistics_version": 3}
    on_all = float(table["score"][table["label"] == "real"].quantile(0.9))
    stored["detectors"][0]["threshold"] = on_all
    (tmp_path / "old/record.json").write_text(json.dumps(stored))
    assert evenface.load_run(tmp_path / "old").study().threshold("detector")[0] == on_all
    changed = evenface.compare(tmp_path / "old", tmp_path / "new", report=False)
    assert {change.change for change in changed.changes} <= {0, None}
    assert evenface.check(tmp_path / "new", against=tmp_path / "old", accept_known=True).passed


def test_the_manual_lists_every_constant_of_the_rule_with_its_value():
    def written(value):
        if isinstance(value, dict):
            return ", ".join(f"{kind} {share:g}" for kind, share in value.items())
        return ", ".join(f"{each:.4g}" for each in np.atleast_1d(value))

    text = read_page("methods/verdicts")
    documented = dict(re.findall(r"(?m)^\| `([A-Z_]+)` \| (.+?) \|", text))
    assert documented == {name: written(v) for name, v in vars(rule).items() if name.isupper()}
