"""What a reader with only the summary is told."""

import numpy as np
import pandas as pd
import pytest

import evenface
from audit.documents.text.formatting import format_shares
from tests.support.tables import answers_of, clustered, counted, record_of, rivals


def by_gender(**groups):
    return counted(**groups).rename(columns={"race": "gender"})


def test_the_five_answers_in_counts_and_by_the_month(tmp_path):
    table = by_gender(female=(10, 200, 74, 200), male=(10, 200, 90, 600))
    policy = {"volume": {"fake": 20_000, "real": 1_000_000}}
    record = record_of(tmp_path, table, groups="gender=male", policy=policy, threshold=0.6)
    _, scope, works, harm, which, steps = answers_of(record)
    assert scope.startswith("Scoring is complete. It covers 1,200 videos of 1,200 people")
    assert "from a score of 0.6, as stated" in scope
    assert works.startswith("Yes, it does better than chance. It missed 164 of 800 fakes (20.5%")
    assert "about 50,000 of 1,000,000 real videos would be wrongly flagged" in works
    assert "Of 200 fakes of women, 74 were missed (37%); of 600 of men, 90 (15%)." in harm
    # A quarter of 20,000 fakes show women: 37% of those is 1,850, and 22% is 1,100.
    assert "about 1,800 a month, or 1,100 more than at the rate of men" in harm
    assert "Only one detector" in which
    assert "review the videos that it clears" in steps


def test_a_stated_population_takes_the_place_of_the_sets_mix(tmp_path):
    table = by_gender(female=(0, 0, 74, 200), male=(0, 0, 90, 600))
    gender = {"reference": "male", "population": {"Female": 1, "Male": 1}}
    policy = {"volume": {"fake": 20_000}, "attributes": {"gender": gender}}
    harm = answers_of(record_of(tmp_path, table, groups=(), policy=policy))[3]
    assert "the stated population, that is about 3,700 a month, or 2,200 more" in harm


def test_the_ratio_and_its_limit_are_turned_round_when_the_reference_is_worse_off(tmp_path):
    table = by_gender(female=(0, 0, 20, 400), male=(0, 0, 80, 400))
    policy = {"band": [0.5, 1.25]}
    harm = answers_of(record_of(tmp_path, table, groups="gender=male", policy=policy))[3]
    assert "80 were missed (20%); of 400 of women, 20 (5%). That is 4.00 times as often" in harm
    assert "the policy’s limit of 2 times." in harm


def test_a_gap_that_only_the_correction_leaves_open_is_on_the_first_page(tmp_path):
    table = counted(A=(20, 200, 20, 200), B=(20, 200, 36, 200), C=(20, 200, 20, 200))
    headline, _, _, harm, _, steps = answers_of(record_of(tmp_path, table))
    assert "No bias is established" in headline
    assert "Likely, and not established. Less protected: race “B”. Of 200 fakes" in harm
    assert "could be chance among so many comparisons" in harm
    assert "people in the “B” group" in steps


def test_a_gap_in_mean_scores_has_its_size_its_limit_and_its_meaning(tmp_path):
    table = clustered(people=(40, 40))
    noise = np.random.default_rng(0).normal(0, 0.02, len(table))
    fakes = table["face_race"].map({"A": 0.87, "B": 0.7})
    table["score"] = fakes.where(table["label"] == "fake", 0.2) + noise
    harm = answers_of(record_of(tmp_path, table))[3]
    assert "caught by a narrower margin" in harm
    assert "The gap is 0.168" in harm
    assert "default limit of 0.087" in harm


def test_a_coin_flip_does_not_work_and_is_worth_no_more_people(tmp_path):
    table = clustered(people=(300, 300), each=1)
    table["score"] = np.random.default_rng(0).random(len(table))
    headline, _, works, _, _, steps = answers_of(record_of(tmp_path, table))
    assert "not shown to beat chance" in headline
    assert works.startswith("No: it is not shown to beat chance.")
    assert steps.startswith("Do not rely on this detector")
    assert "Add about" not in steps


def test_a_half_failed_run_says_so_first_and_asks_for_no_people(tmp_path):
    table = clustered()
    failed = table.index % 2 == 0
    table = table.assign(score=table["score"].mask(failed), status=np.where(failed, "error", "ok"))
    headline, scope, *_, steps = answers_of(record_of(tmp_path, table))
    assert headline.startswith("Incomplete.")
    assert scope.startswith("This audit is incomplete: the detector failed on 320 of 640")
    assert steps.startswith("Mend what made the detector fail")
    assert "people" not in steps


def test_missing_labels_are_part_of_being_complete(tmp_path):
    table = clustered(people=(50, 52), each=2)
    labelled = table["face_id"].isin([f"p{n}" for n in (0, 1, 2, 60, 61, 62)])
    _, scope, *_, steps = answers_of(
        record_of(tmp_path, table.assign(face_race=table["face_race"].where(labelled)))
    )
    assert "There is no label for the race of 96 of 102 people" in scope
    assert "Label the people who are in the set already" in steps


def test_the_choice_starts_with_the_decision(tmp_path):
    record = record_of(tmp_path, rivals(good=(2.4, 1, 0), timid=(0.7, 0, -3)))
    _, _, works, _, which, _ = answers_of(record)
    assert "timid It beats chance, but is unusable at this threshold" in works
    assert "each set to wrongly flag 10% of real videos" in which
    assert which.startswith("Prefer good")


def test_without_demographics_there_is_overall_performance_and_nothing_to_check(tmp_path, cli):
    table = counted(A=(10, 100, 30, 100)).drop(columns="race")
    table.to_csv(tmp_path / "scores.csv", index=False)
    status, out, _ = cli("audit", tmp_path / "scores.csv", "--out", tmp_path / "run")
    assert (status, "missed 30 of 100 fakes" in out) == (0, True)
    run = evenface.load_run(tmp_path / "run")
    assert pd.read_csv(run.folder / "results.csv").empty
    assert pd.read_csv(run.folder / "rates.csv").set_index("rate")["value"]["fpr"] == 0.1
    assert (
        answers_of(run.record)[0]
        == "No groups were compared, so this audit makes no finding either way."
    )
    status, _, err = cli("check", run.folder)
    assert (status, "nothing to judge" in err) == (2, True)
    other = record_of(tmp_path / "other", table[1:], groups=())
    assert other.audit_id != run.record.audit_id
    assert cli("compare", tmp_path / "other", run.folder, "--no-report")[0] == 0


@pytest.mark.parametrize(
    ("rates", "said"),
    [
        ([0], "0%"),
        ([0.7, 0.1], "70% 10%"),
        ([0.015], "1.5%"),
        ([0.0106], "1.06%"),
        ([0.2394, 0.0229], "23.9% 2.3%"),
        ([0.015, 0.014], "1.5% 1.4%"),
        ([0.00008, 0.5], "0.008% 50.000%"),
        ([0.9999], "99.99%"),
        ([1e-9], "≈0%"),
    ],
)
def test_compared_rates_share_their_digits_and_none_is_rounded_to_none_or_to_all(rates, said):
    assert " ".join(format_shares(*rates)) == said


def test_monthly_figures_allow_for_the_videos_without_an_answer(tmp_path):
    table = by_gender(female=(0, 100, 100, 200), male=(0, 100, 20, 200))
    unanswered = (table["label"] == "fake") & (table["gender"] == "female") & (table.index % 2 == 0)
    table["score"] = table["score"].mask(unanswered)
    record = record_of(tmp_path, table, groups="gender=male", policy={"volume": {"fake": 4000}})
    _, _, works, harm, *_ = answers_of(record)
    assert "It gave no answer for 25% of fakes," in works
    assert "about 700 of 4,000 fakes would be missed (and 1,000 get no answer)" in works
    assert "about 500 a month, or 400 more" in harm


def test_everyone_else_is_no_race(tmp_path):
    table = counted(A=(10, 400, 0, 0), B=(120, 400, 0, 0), C=(10, 400, 0, 0))
    record = record_of(tmp_path, table, policy={"compare_with": "rest"})
    *_, harm, _, steps = answers_of(record)
    assert "Wrongly accused: all but race “A”" in harm
    assert "everyone else" not in harm + steps
