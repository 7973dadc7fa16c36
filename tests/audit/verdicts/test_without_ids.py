"""Without ids there is no finding and no pass."""

import numpy as np
import pytest

import evenface
from tests.support.tables import answers_of, counted, one, record_of

BIASED = counted(A=(20, 200, 20, 200), B=(80, 200, 20, 200)).drop(columns="person")
EVEN = counted(A=(800, 4000, 800, 4000), B=(800, 4000, 800, 4000)).drop(columns="person")


@pytest.mark.parametrize("table", [BIASED, BIASED.assign(source_video=BIASED.index // 2)])
def test_a_gap_is_possible_bias_and_the_gate_asks_for_the_people(tmp_path, cli, table):
    results = evenface.audit(table, groups="race=A", out=tmp_path)
    assert set(results["verdict"]) == {"inconclusive", "untestable"}
    assert results["provisional"].all()
    assert not results["beyond_band"].any()
    row = one(results, "fpr_ratio")
    assert (row.if_independent, row.reason) == ("fail", "no person ids")
    headline, _, _, harm, _, steps = answers_of(evenface.load_run(tmp_path).record)
    assert headline.startswith("Provisional. Possible bias")
    assert "Possible bias. Wrongly accused: race “B”." in harm
    assert "evenface match" in steps
    for flags in ((), ("--strict",)):
        status, _, err = cli("check", tmp_path, *flags)
        assert (status, "--independent" in err) == (2, True)
    with pytest.raises(evenface.InputError, match="possible bias by race"):
        evenface.check(tmp_path, policy={"level": "heavy"})


def test_a_possible_gap_is_counted_once_however_many_subgroups_show_it(tmp_path):
    table = BIASED.assign(gender=np.resize(["f", "m"], len(BIASED)))
    record = record_of(tmp_path, table, groups=["race=A", "gender=m"], measures="fpr_ratio")
    assert sum(row.if_independent == "fail" and row.subgroup for row in record.primary) == 2
    assert answers_of(record)[0].startswith("Provisional. Possible bias: 1 gap shows")


def test_even_errors_are_no_pass(tmp_path, cli):
    record = record_of(tmp_path, EVEN, measures=["fpr_ratio", "fnr_ratio"])
    assert {(row.verdict, row.if_independent) for row in record.primary} == {
        ("inconclusive", "pass")
    }
    assert [cli("check", tmp_path, *flags)[0] for flags in ((), ("--strict",))] == [0, 1]


@pytest.mark.parametrize(("table", "verdict"), [(BIASED, "fail"), (EVEN, "pass")])
def test_the_auditor_can_state_that_nobody_recurs(table, verdict):
    row = one(evenface.audit(table, groups="race=A", independent=True), "fpr_ratio")
    assert (row.verdict, row.provisional) == (verdict, False)


@pytest.mark.parametrize(("unnamed", "verdict"), [(40, "fail"), (41, "inconclusive")])
def test_up_to_a_fifth_of_a_groups_videos_may_name_nobody(unnamed, verdict):
    lost = (BIASED["race"] == "B") & (BIASED.index % 400 < unnamed)
    table = BIASED.assign(person=BIASED["video"].mask(lost))
    results = evenface.audit(table, groups="race=A")
    row = one(results, "fpr_ratio")
    assert (row.verdict, row.provisional) == (verdict, verdict != "fail")
    assert not one(results, "fnr_ratio").provisional


def test_a_change_between_batches_without_ids_asks_for_the_people_too(tmp_path):
    for name, errors in (("old", 20), ("new", 80)):
        table = counted(A=(errors, 200, 20, 200), B=(errors, 200, 20, 200)).drop(columns="person")
        record_of(tmp_path / name, table.assign(video=name + table["video"]))
    with pytest.raises(evenface.InputError, match="possible change since the earlier run"):
        evenface.check(tmp_path / "new", against=tmp_path / "old")


def test_a_claim_of_no_gap_is_not_contradicted(tmp_path):
    record_of(
        tmp_path / "run",
        BIASED.assign(race=np.where(BIASED["race"] == "A", "White", "Black")),
        groups="race=White",
    )
    (tmp_path / "card.md").write_text("False positive rates do not differ by race.")
    (claim,) = evenface.claims(tmp_path / "card.md", tmp_path / "run", report=False).claims
    assert (claim.verdict, claim.understood) == ("not checkable", True)
