import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import mcnemar

import evenface
from tests.support.tables import clustered, counted

SOME = ("fpr_ratio", "fnr_ratio", "no_answer_ratio")


@pytest.fixture
def audited(tmp_path):
    def audit(name, table, **options):
        evenface.audit(
            table,
            groups="race=A",
            measures=SOME,
            out=tmp_path / name,
            **{"report": False} | options,
        )
        return tmp_path / name

    return audit


def change(found, measure, group=None, reference=None):
    (row,) = [
        c for c in found.changes if (c.measure, c.group, c.reference) == (measure, group, reference)
    ]
    return row


def test_a_new_version_that_harms_a_group_is_worse_and_the_way_back_is_better(audited, cli):
    fair, biased = audited("a", clustered()), audited("b", clustered(shift=2), report=True)
    found = evenface.compare(fair, biased)
    gap, rates = change(found, "fpr", "B", "A"), evenface.load_run(biased).results().iloc[0]
    assert (found.paired, gap.verdict, gap.low > 0) == (True, "worse", True)
    assert gap.after == pytest.approx(rates.value - rates.reference_value)
    assert change(found, "fpr", "A").change == 0
    assert {finding.status for finding in found.findings} == {"new"}
    for document in ("report.html", "model-cards/detector.md"):
        assert "Against an earlier run" in (biased / document).read_text()

    back = evenface.compare(biased, fair, report=False)
    assert not back.worsened
    assert change(back, "fpr", "B", "A").high == pytest.approx(-gap.low)
    assert {finding.status for finding in back.findings} == {"no longer shown"}
    assert "Finding new" in cli("compare", fair, biased)[1]


def test_the_gate_closes_on_a_worsening_that_is_no_finding(audited, cli):
    half = clustered(people=(30,))
    twins = half.assign(
        face_race="B", **{c: "twin-" + half[c] for c in ("video", "face_id", "body_id")}
    )
    table = pd.concat([half, twins])
    before, after = audited("a", table), audited("b", table.assign(score=table["score"] ** 0.4))
    assert cli("check", after)[0] == cli("check", before, "--against", before)[0] == 0
    status, out, _ = cli("check", after, "--against", before)
    assert (status, "WORSE" in out) == (1, True)


def test_known_findings_pass_only_on_request(audited, cli):
    fair, biased = audited("a", clustered()), audited("b", clustered(shift=2))
    assert cli("check", biased, "--against", biased)[0] == 1
    assert cli("check", biased, "--against", biased, "--accept-known")[0] == 0
    assert cli("check", biased, "--against", fair, "--accept-known")[0] == 1


def test_on_independent_videos_the_paired_test_is_near_mcnemars(audited):
    before = counted(A=(100, 1000, 0, 0), B=(100, 1000, 0, 0))
    after = before.copy()
    after.loc[:39, "score"], after.loc[500:564, "score"] = 0.1, 0.9
    found = change(evenface.compare(audited("a", before), audited("b", after)), "fpr")
    assert found.change == pytest.approx(25 / 2000)
    assert found.p_value == pytest.approx(
        mcnemar([[0, 40], [65, 0]], exact=False, correction=False).pvalue, rel=0.2
    )


def test_a_change_in_one_persons_many_videos_is_no_clear_change(audited):
    table = clustered(each=100)
    after = table.assign(score=table["score"].mask(table["face_id"] == "p25", 0.99))
    assert not evenface.compare(audited("a", table), audited("b", after, as_is="pile")).worsened


def test_two_batches_are_not_paired_and_show_who_came(audited):
    later = clustered(seed=1, people=(10, 25), shift=2).assign(video=lambda t: "new-" + t["video"])
    later[["face_id", "body_id"]] = "new-" + later[["face_id", "body_id"]]
    found = evenface.compare(audited("a", clustered()), audited("b", later))
    assert (found.paired, found.people_in_both) == (False, 0)
    assert change(found, "fnr", "B").verdict == "worse"
    assert [(it.group, it.people_before, it.people_after) for it in found.makeup] == [
        ("B", 12, 25),
        ("A", 20, 10),
    ]


@pytest.mark.slow
def test_remedies_are_judged_on_other_people_and_show_their_price(audited, cli):
    table = clustered(people=(120, 120), each=60, person_sd=0.1)
    table["score"] = table["score"].mask(table["face_race"] == "B", table["score"] ** 0.4)
    run = audited("a", table, report=True)
    found = evenface.mitigate(run)
    remedies = found.results().set_index("remedy")
    assert (found.fitted_people, found.judged_people, found.judged_videos) == (120, 120, 14_400)
    for name in ("thresholds by group", "score mapping"):
        for rate, gap in (("FPR", "fpr_gap"), ("TPR", "fnr_gap")):
            assert remedies[gap][f"{name}, for equal {rate}"] < remedies[gap]["as audited"] / 2
    assert remedies["accuracy"]["one new threshold"] > remedies["accuracy"]["as audited"]
    for document in ("report.html", "model-cards/detector.md"):
        assert "may be unlawful" in (run / document).read_text()
    assert "may be unlawful" in cli("mitigate", run)[2]


@pytest.mark.slow
def test_a_remedy_never_sees_the_people_that_it_is_judged_on(audited):
    table = clustered(people=(12, 12), swaps=True)
    first = evenface.mitigate(audited("a", table), report=False)
    blind = 0
    for person in table["face_id"].unique()[:6]:
        theirs = (table[["face_id", "body_id"]] == person).any(axis=1)
        changed = table.assign(score=table["score"].mask(theirs, 1 - table["score"]))
        found = evenface.mitigate(audited("b", changed), report=False)
        same_fit = [r.mappings for r in found.remedies] == [r.mappings for r in first.remedies]
        assert same_fit != (found.remedies[0] == first.remedies[0]), "a person is on one side only"
        blind += same_fit
    assert 0 < blind < 6


def test_too_few_people_for_a_remedy_is_said(audited):
    with pytest.raises(evenface.InputError, match="at least 6 people"):
        evenface.mitigate(audited("a", clustered(people=(20, 4))))


def test_errors_that_only_grow_are_found_when_paired(audited):
    table = clustered(people=(20, 20))
    cleared = table[(table["label"] == "real") & (table["score"] < 0.5)].sample(24, random_state=0)
    after = table.assign(score=table["score"].mask(table.index.isin(cleared.index), 0.9))
    assert (
        change(
            evenface.compare(audited("a", table), audited("b", after, as_is="pile")), "fpr"
        ).verdict
        == "worse"
    )


def test_a_known_finding_whose_ratio_has_multiplied_is_not_accepted(audited):
    before = audited("a", counted(A=(100, 1000, 50, 1000), B=(200, 1000, 50, 1000)))
    after = audited("b", counted(A=(5, 1000, 50, 1000), B=(100, 1000, 50, 1000)))
    assert not evenface.check(after, against=before, accept_known=True).passed


def test_a_comparison_that_tested_nothing_does_not_open_the_gate(audited):
    table = clustered()
    reals, fakes = (audited(label, table[table["label"] == label]) for label in ("real", "fake"))
    with pytest.raises(evenface.InputError, match="a pass would mean nothing"):
        evenface.check(fakes, against=reals)
