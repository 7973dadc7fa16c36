"""The answer that a summary opens with, and figures that agree with their sentences."""

import re

import numpy as np
import pandas as pd
import pytest

import evenface
from audit.documents.context import DocumentContext
from audit.documents.report.battery import show_battery
from audit.documents.report.evidence import AuditCells, Evidence
from audit.documents.text.comparison_sentences import Ratio
from audit.documents.text.gap_lists import number_findings
from tests.support.tables import (
    answers_of,
    clustered,
    counted,
    opening_of,
    record_of,
    rivals,
    text_of,
)

ERRORS = ["fpr_ratio", "fnr_ratio"]


def test_it_says_who_how_much_how_sure_and_what_to_do_first(tmp_path):
    record = record_of(tmp_path, counted(A=(10, 200, 5, 200), B=(60, 300, 6, 200)))
    opening = opening_of(record)
    harm, sureness, first = (point.text for point in opening.points)
    who = "people in the “B” group"
    assert opening.headline == (
        "Bias found, past the limit: people whose race is “B” are wrongly accused more often."
    )
    assert harm.startswith(f"Of 300 real videos of {who}, 60 were wrongly flagged as fake (20%)")
    assert "of 200 of people in the “A” group, 10 (5%). That is 4.00 times" in harm
    assert "its whole interval is past Evenface’s default limit of 1.25 times" in sureness
    assert f"It rests on 300 {who} and 200 people" in sureness
    assert "review the videos that it flags, for every group alike" in first
    assert not re.search("AUC|SHA-256", " ".join([text_of(opening), *answers_of(record)[2:]]))


def test_the_gap_that_the_headline_calls_past_the_limit_is_the_one_that_is_told(tmp_path):
    """The gap in misses is the larger in points, and only the other is past the limit."""
    table = counted(A=(4, 2000, 300, 1000), B=(60, 2000, 400, 1000))
    record = record_of(tmp_path, table, measures=ERRORS)
    assert [gap.row.beyond_band for gap in number_findings(record)] == [True, False]
    opening = opening_of(record)
    assert opening.headline.endswith("are wrongly accused more often.")
    assert "60 were wrongly flagged" in opening.points[0].text


@pytest.mark.parametrize(
    ("ratio", "said"),
    [
        (Ratio(2.43, 1.245, 4.94, (0.8, 1.25)), "2.43 times as often (interval 1.245 to 4.94)"),
        (Ratio(2.43, 1.2504, 4.9, (0.8, 1.25)), "2.43 times as often (interval 1.2504 to 4.90)"),
        (Ratio(1.5, 1.002, 2.2, (0.8, 1.25)), "1.50 times as often (interval 1.002 to 2.20)"),
        (Ratio(0.25, 0.1, 0.5).invert(), "4.00 times as often (interval 2.00 to 10.00)"),
        (Ratio(np.inf, 3, np.inf), "at least 3.00 times as often"),
        (Ratio(np.inf, 0.09, np.inf), "too rare for a ratio"),
    ],
)
def test_an_interval_is_never_rounded_onto_the_limit_or_onto_equal(ratio, said):
    assert str(ratio) == said


def test_counts_are_the_true_ones(tmp_path):
    works = answers_of(record_of(tmp_path, counted(A=(1, 5, 3, 5), B=(2, 195, 4, 5))))[2]
    assert re.search(r"missed 7 of 10 fakes \(70%, interval .* 3 of 200 real videos \(1\.5%", works)


@pytest.mark.parametrize(
    ("counts", "failure"),
    [
        ((1800, 3000, 900, 3000), "wrongly flags 60% of real videos"),
        ((1800, 3000, 0, 0), "wrongly flags 60% of real videos"),
        ((1200, 3000, 1650, 3000), "misses 55% of fakes"),
    ],
)
def test_a_detector_that_is_unusable_gets_no_clean_headline(tmp_path, cli, counts, failure):
    record = record_of(tmp_path, counted(A=counts, B=counts), measures=ERRORS)
    assert {row.verdict for row in record.primary} == {"pass"}
    opening = opening_of(record)
    assert opening.outcome != "pass"
    assert opening.headline.startswith("The detector is unusable at this threshold: it ")
    assert failure in opening.headline
    assert opening.points[-1].text.startswith("Do not use this detector at the audited threshold.")
    status, out, _ = cli("check", tmp_path)
    assert (status, "unusable" in out, "comparison passes" in out) == (0, True, False)
    assert cli("check", tmp_path, "--strict")[0] == 1


def test_a_pass_gives_an_error_rate_that_is_high(tmp_path):
    table = counted(A=(1050, 3000, 600, 3000), B=(1050, 3000, 600, 3000))
    opening = opening_of(record_of(tmp_path, table, measures=ERRORS))
    assert opening.outcome == "pass"
    assert opening.headline.startswith("At this threshold, the detector wrongly flags 35% of real")


def test_a_breach_of_a_limit_on_each_group_is_the_headline(tmp_path):
    table = counted(A=(300, 3000, 0, 0), B=(300, 3000, 0, 0))
    opening = opening_of(record_of(tmp_path, table, policy={"each_group_at_most": {"fpr": 0.05}}))
    assert opening.outcome == "fail"
    assert opening.headline.startswith("The policy’s limit on each group is breached for people")
    assert "at most 5%, is breached" in opening.points[0].text
    assert opening.points[-1].text == "Do not accept this detector under this policy."


def test_tables_are_cut_by_rank_and_the_choice_names_a_threshold(tmp_path):
    weak = {f"a{number}": (0.8, 0, 0) for number in range(9)}
    table = rivals(people=(30, 30), each=4, **weak, winner=(3, 0, 0))
    record = record_of(tmp_path, table, measures="fpr_ratio")
    _, scope, works, _, which, steps = answers_of(record)
    assert all("winner" in answer for answer in (scope, works, which))
    assert which.startswith("Prefer winner")
    assert "take winner, flagging from a score of 0.5 as audited" in steps


def test_a_preferred_detector_that_is_biased_is_called_that(tmp_path):
    record = record_of(tmp_path, rivals(sharp=(4, 2, 0), blunt=(0.7, 0, 0)), measures=ERRORS)
    opening = opening_of(record)
    assert opening.headline.startswith(
        "Bias found in 1 of 2 detectors (sharp), against people whose"
    )
    assert opening.choice == "Prefer sharp, though it has a finding."


def test_where_it_cannot_choose_it_gives_the_shortlist(tmp_path):
    table = rivals(one=(2, 0, 0), poor=(0.5, 0, 0))
    twin = table[table["detector"] == "one"].assign(detector="twin")
    opening = opening_of(record_of(tmp_path, pd.concat([table, twin]), measures=ERRORS))
    assert opening.choice == "Cannot tell which detector to choose. The shortlist is one and twin."


def test_the_worst_attack_and_the_worst_pair_are_named(tmp_path):
    usual = counted(A=(5, 100, 2, 100), B=(5, 100, 2, 100)).assign(attack="swap")
    hard = counted(A=(0, 0, 10, 100), B=(0, 0, 50, 100)).assign(attack="puppet")
    table = pd.concat([usual, hard.assign(video="x" + hard["video"], person="x" + hard["person"])])
    _, _, works, harm, *_ = answers_of(record_of(tmp_path, table))
    assert "“puppet” is the worst: 30% of its fakes were missed" in works
    assert "“B” group on “puppet”, with 50% missed, against 10% for people in the “A”" in works
    assert "One attack, “puppet”, carries all of this gap" in harm


def test_people_in_both_splits_are_in_the_summary_and_the_card(tmp_path):
    table = clustered(people=(5, 5), each=4)
    table["split"] = np.where(table.index % 2, "train", "test")
    evenface.audit(table, groups="race", measures="fpr_ratio", out=tmp_path)
    said = "The train and test splits share 10 people"
    assert said in answers_of(evenface.load_run(tmp_path).record)[1]
    assert said in (tmp_path / "model-cards/detector.md").read_text()


def test_the_battery_has_rates_shades_only_the_harmed_and_tests_no_single_person(tmp_path):
    table = clustered(people=(30, 30, 1), shift=-3, person_sd=0.2)
    context = DocumentContext(record_of(tmp_path, table))
    evidence = Evidence(context.record.detectors[0], AuditCells(context))
    battery, *_ = show_battery(evidence, "all", ["race"])
    lines = {row[0]: dict(zip(battery.headers, row, strict=True)) for row in battery.rows}
    cell = lines["B"]["False positive ratio"]
    assert re.fullmatch(r"[\d.]+% / [\d.]+%; finding \d, worse for A", cell.small)
    assert cell.tone != "found"
    assert [lines[name]["Gap in mean score"].small[:1] for name in "BC"] == ["p", ""]


def test_the_annex_gives_no_apcer_without_fakes(tmp_path):
    table = counted(A=(10, 200, 5, 200), B=(60, 300, 6, 200)).query("label == 'real'")
    evenface.audit(table, groups="race", out=tmp_path)
    report = (tmp_path / "report.md").read_text()
    assert "This set has no fakes, so it has no APCER." in report
    assert "all fakes together" not in report
