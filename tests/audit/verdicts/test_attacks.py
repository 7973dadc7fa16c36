"""What a finding says of attacks: the one that carries it, and the checks that mean something."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from audit.documents.text.carrying_attack import describe_carrying_attack
from audit.inputs.study import Study
from audit.verdicts.comparisons import compare_primary
from evenface.aggregation.entry import Tables, read_scores
from evenface.readers.formats.conventions import Conventions
from evenface.readers.settings import merge_layers, read_flags
from tests.support.logs import take_all_for_large


def make_attacks(none=(40, 0, 0), **attacks):
    """20 people in A and in B. Each kind has (videos a person, A's error rate, B's error rate)."""
    rng = np.random.default_rng(0)
    parts = []
    for name, (each, *rates) in {"none": none, **attacks}.items():
        person = np.repeat(np.arange(40), each)
        wrong = rng.random(len(person)) < np.take(rates, person // 20)
        label = "real" if name == "none" else "fake"
        score = np.where(wrong == (label == "real"), 0.9, 0.1)
        race = np.where(person < 20, "A", "B")
        columns = {"person": person, "race": race, "attack": name, "label": label, "score": score}
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True)
    return table.assign(video=[f"v{i}" for i in table.index])


def judge(table, measures, groups="race=A", policy=None, **conventions):
    """Give the policy and the whole groups' rows, without the rest of a record, which is slow."""
    policy = merge_layers(policy or {}, read_flags(groups, measures=measures))
    read = read_scores(Tables(table), Conventions(**conventions), policy)
    study = Study(read.data, read.settled.policy)
    rows = compare_primary(study, read.data.detectors[0], advise=False, scope="groups")
    return SimpleNamespace(policy=policy), rows


def find(table, measure="fnr_ratio", **options):
    record, (row,) = judge(table, [measure], **options)
    assert row.verdict == "fail"
    return record, row


@pytest.mark.parametrize(
    ("reference", "others", "remainder", "words"),
    [
        ("A", (0.02, 0.08), "gap", "Without it, a gap remains"),
        ("B", (0.02, 0.08), "gap", "Without it, a gap remains"),
        ("B", (0.02, 0.02), "open", "neither shown nor ruled out"),
        ("A", (0, 0), "open", "no fake of either group was missed"),
    ],
)
def test_the_attack_that_carries_a_gap(reference, others, remainder, words):
    table = make_attacks(x=(20, 0.05, 0.7), y=(30, *others), z=(30, *others))
    record, row = find(table, groups=f"race={reference}")
    missed = table.query("label == 'fake' and score < 0.5").groupby(["race", "attack"]).size()
    carried = row.carried_by
    assert (carried.attack, carried.remainder) == ("x", remainder)
    assert (carried.misses, carried.all_misses) == (missed["B", "x"], missed["B"].sum())
    assert (carried.rate, carried.other_rate) == (missed["B", "x"] / 400, missed["A", "x"] / 400)
    excess = (missed["B", "x"] - missed["A", "x"]) / (missed["B"].sum() - missed["A"].sum())
    assert carried.share_of_gap == pytest.approx(excess)
    assert words in describe_carrying_attack(record, row)


def test_the_gap_without_it_is_that_of_an_audit_without_it():
    table = make_attacks(x=(20, 0.05, 0.9), y=(150, 0.3, 0.3), z=(10, 0.3, 0.3))
    _, row = find(table, policy={"band": [0.85, 1.17]})
    _, (alone,) = judge(table.query("attack != 'x'"), ["fnr_ratio"])
    ratio = row.carried_by.ratio_without
    expected = pytest.approx([alone.estimate, alone.low, alone.high], rel=0.01)
    assert ([ratio.value, ratio.low, ratio.high], row.carried_by.remainder) == (
        expected,
        "within limit",
    )


@pytest.mark.parametrize(
    "attacks",
    [
        {"x": (80, 0.05, 0.3), "y": (10, 0.05, 0.3), "z": (10, 0.05, 0.3)},
        {"x": (200, 0.01, 0.04), "y": (1, 0, 0)},
        {"x": (20, 0.05, 0.4), "y": (20, 0.05, 0.4)},
        {"x": (20, 0.05, 0.4)},
    ],
)
def test_an_attack_that_is_like_the_others_carries_nothing(attacks):
    record, row = find(make_attacks(**attacks))
    assert (row.carried_by, describe_carrying_attack(record, row)) == (None, "")


def test_cells_and_sampled_labels_name_the_same_attack(monkeypatch):
    table = make_attacks(x=(20, 0.05, 0.7), y=(30, 0.02, 0.08))
    whole = find(table)[1].carried_by
    drawn = table.assign(sampling_rate=np.where(table["score"] > 0.5, 0.5, 1))
    drawn = drawn[(drawn["score"] < 0.5) | (drawn.index % 2 == 0)]
    sampled = find(drawn)[1].carried_by
    assert (sampled.attack, sampled.misses) == ("x", None)
    own = drawn.query("race == 'B' and attack == 'x'")
    weighted = np.average(own["score"] < 0.5, weights=1 / own["sampling_rate"])
    assert sampled.rate == pytest.approx(weighted)
    take_all_for_large(monkeypatch)
    cells = find(table)[1].carried_by
    assert (cells.misses, cells.share_of_gap) == (whole.misses, pytest.approx(whole.share_of_gap))


def test_a_stratified_remainder_keeps_the_side_that_is_worse_off():
    table = make_attacks(x=(20, 0.05, 0.7), y=(30, 0.02, 0.08), z=(30, 0.02, 0.08))
    plain = find(table)[1].carried_by.ratio_without
    _, row = find(table, groups="race=B", policy={"adjust_for": ["attack"]})
    assert row.carried_by.ratio_without.value == pytest.approx(plain.value)


def test_a18_carries_the_misses_of_men(shared):
    table = pd.read_csv(shared / "data/voice/four-detectors.csv.gz").query("label == 'fake'")
    reading = {"score_column": "rawgat_mul", "scale": "logit-of-real", "threshold": 1.45127}
    record, row = find(table, groups="gender=female", **reading)
    assert describe_carrying_attack(record, row).startswith(
        "One attack, “A18”, carries 76% of this gap. It has 362 of the 506 misses for “male”, "
        "from 8% of their fakes. On it, 23.9% of fakes are missed for “male” and 2.3% for "
        "“female”. Without it, a gap remains: 0.79% against 0.23%, or 3.48 times as often"
    )


@pytest.mark.parametrize("policy", [{}, {"adjust_for": ["attack"]}])
def test_a_finding_is_checked_only_within_a_column_that_varies(policy):
    table = make_attacks(none=(40, 0.05, 0.3), x=(20, 0.05, 0.4), y=(20, 0.05, 0.4))
    _, on_reals = find(table, "fpr_ratio", policy=policy)
    assert (on_reals.adjusted_for, on_reals.judged_among_like, on_reals.notes) == ((), False, ())
    assert find(table.query("attack != 'y'"), policy=policy)[1].adjusted_for == ()
    assert find(table, policy=policy)[1].adjusted_for == ("attack",)


def test_two_words_for_no_attack_make_no_check():
    table = make_attacks(none=(40, 0.05, 0.3), x=(5, 0, 0))
    table.loc[:799:2, "attack"] = table.loc[800:1599:2, "attack"] = "-"
    assert find(table, "fpr_ratio")[1].adjusted_for == ()


@pytest.mark.parametrize("of_reals", ["none", None])
def test_groups_with_the_same_attacks_are_never_said_to_hardly_overlap(of_reals):
    table = make_attacks(none=(20, 0.05, 0.05), x=(10, 0.05, 0.6), y=(10, 0.05, 0.6))
    table["score"] += np.linspace(0, 0.01, len(table)) % 0.0007
    table["attack"] = table["attack"].where(table["label"] == "fake", of_reals)
    primary = ["air", "air_standardized", "auc_diff", "accuracy_ratio", "fnr_ratio"]
    _, rows = judge(table, primary, policy={"primary": primary})
    assert [(row.verdict, row.inseparable_from) for row in rows] == [("fail", ())] * len(primary)
