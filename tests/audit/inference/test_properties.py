"""What must hold for any table."""

import numpy as np
import pandas as pd
import pytest

import evenface
from tests.support.tables import clustered, one

FIGURES = ["value", "reference_value", "estimate", "low", "high", "p_value", "p_adjusted"]
SEEDS = range(3)


def audit(table, reference="A", **options):
    return evenface.audit(table, groups=f"race={reference}", numeric="age", **options)


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order_changes_nothing(seed):
    table = clustered(seed, (9, 6, 4), shift=1, swaps=True)
    shuffled = table.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(audit(table), audit(shuffled), check_exact=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_renaming_videos_people_and_groups_changes_nothing(seed):
    table = clustered(seed, (9, 6, 4), shift=1, swaps=True)
    backwards = {name: table[name].str[::-1] for name in ("video", "face_id", "body_id")}
    renamed = table.assign(
        **backwards, face_race=table["face_race"].map({"A": "z", "B": "y", "C": "x"})
    )
    columns = [*FIGURES, "videos", "people", "flag", "verdict", "more_people"]
    pd.testing.assert_frame_equal(audit(table)[columns], audit(renamed, "z")[columns], rtol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_swapping_group_and_reference_inverts_a_ratio(seed):
    table = clustered(seed, shift=1.5, swaps=True)
    there, back = audit(table, "A"), audit(table, "B")
    for measure in ("air_standardized", "fpr_ratio", "fnr_ratio", "precision_ratio"):
        a, b = one(there, measure, "B"), one(back, measure, "A")
        assert (a.estimate, a.low, a.high) == pytest.approx((1 / b.estimate, 1 / b.high, 1 / b.low))
        assert (a.verdict, a.worse_off, a.p_value) == (
            b.verdict,
            b.worse_off,
            pytest.approx(b.p_value),
        )


def width(each, person_sd):
    widths = []
    for seed in SEEDS:
        table = clustered(seed, each=each, person_sd=person_sd)
        row = one(evenface.audit(table, groups="race=A", measures="fpr_ratio"), "fpr_ratio")
        widths.append(np.log(row.high / row.low))
    return np.mean(widths)


def test_ten_times_the_videos_hardly_narrow_an_interval_when_errors_follow_the_person():
    assert width(300, person_sd=2) > 0.85 * width(30, person_sd=2)


def test_ten_times_the_videos_narrow_it_when_they_do_not():
    assert width(300, person_sd=0) < 0.4 * width(30, person_sd=0)


def test_an_exploratory_row_never_changes_a_finding():
    table = clustered(shift=1, swaps=True)
    primary = [
        "fpr_ratio",
        "fnr_ratio",
        "air_standardized",
        "no_answer_ratio",
        "tp_score_diff",
        "gini",
        "real_score_shift",
        "fake_score_shift",
        "separation_shift",
    ]
    everything = audit(table)
    narrowed = audit(table, measures=primary)
    assert narrowed["primary"].all()
    pd.testing.assert_frame_equal(
        everything[everything["primary"]].reset_index(drop=True), narrowed
    )


@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_ragged_tables_give_consistent_rows(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = clustered(seed, (5, 4, 1), each=2, swaps=bool(seed % 2))
    table = table.sample(rng.integers(8, 40), random_state=seed)
    table["score"] = table["score"].round(seed % 3).mask(rng.random(len(table)) < 0.2)
    table["split"] = rng.choice(["train", "test"], len(table))
    table["method"] = rng.choice(["x", "y"], len(table))
    results = evenface.audit(table, groups="race", numeric="age", out=tmp_path, report=seed < 4)
    tested = results.dropna(subset=["low", "estimate"])
    assert (tested["low"] <= tested["estimate"] + 1e-12).all()
    assert (tested["estimate"] <= tested["high"] + 1e-12).all()
    untestable = results[results["verdict"] == "untestable"]
    assert untestable["note"].str.len().min() > 0
    assert untestable["p_value"].isna().all()
    assert results[results["estimate"].isna()]["flag"].isna().all()
