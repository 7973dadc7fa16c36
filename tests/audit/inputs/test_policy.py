import pytest

import evenface
from audit.inputs.policy import Policy
from tests.support.tables import clustered, counted, one

HALF_AGAIN = counted(A=(1000, 10_000, 0, 0), B=(1400, 10_000, 0, 0))


def fpr(policy, table=HALF_AGAIN, group="B"):
    return one(
        evenface.audit(table, groups="race=A", measures="fpr_ratio", policy=policy),
        "fpr_ratio",
        group,
    )


@pytest.mark.parametrize(
    ("level", "band", "gini"),
    [
        ("none allowed", (1, 1), 0),
        ("Very_Light", (0.9, 1.11), 0.1),
        ("light", (0.8, 1.25), 0.2),
        ("heavy", (0.66, 1.5), 0.5),
        ("very heavy", (0.5, 2), 0.7),
    ],
)
def test_pegas_levels(level, band, gini):
    tolerance = Policy(level=level, attributes={"race": {}}).tolerance("race")
    assert (tolerance.band, tolerance.gini) == (band, gini)


def test_the_most_specific_limit_wins():
    stated = {
        "level": "heavy",
        "attributes": {"race": {"level": "light"}, "gender": {}, "age": {"gini": 0.3}},
        "uses": {
            "takedown": {"level": "very light", "attributes": {"age": {"level": "all allowed"}}}
        },
    }
    general, takedown = Policy(**stated), Policy(**stated, use="takedown")
    assert [general.tolerance(name).gini for name in ("race", "gender", "age")] == [0.2, 0.5, 0.3]
    assert takedown.tolerance("race").band == (0.9, 1.11)
    assert not takedown.tolerance("age").checked
    assert not takedown.tolerance("race", "age").checked


@pytest.mark.parametrize(
    ("policy", "verdict"),
    [
        ({}, "fail"),
        ({"level": "very heavy"}, "pass"),
        ({"band": [0.7, 1.35]}, "fail"),
        ({"band": [0.7, 1.35], "fail_on": "interval"}, "inconclusive"),
        ({"negligible_gap": 0.06}, "pass"),
        ({"negligible_gap": 0.045}, "fail"),
        ({"min_people": 20_000}, "untestable"),
    ],
)
def test_settings_move_the_verdict(policy, verdict):
    assert fpr(policy).verdict == verdict


def test_none_allowed_fails_any_significant_gap_and_passes_none():
    slight, none = (counted(A=(2000, 10_000, 0, 0), B=(b, 10_000, 0, 0)) for b in (2200, 2000))
    verdicts = [fpr({"level": "none allowed"}, table).verdict for table in (slight, none)]
    assert verdicts == ["fail", "inconclusive"]


def test_an_attribute_that_is_switched_off_keeps_its_figures_and_gets_no_verdict():
    row = fpr({"level": "all allowed"})
    assert (row.estimate, row.primary, row.isna().verdict) == (pytest.approx(1.4), False, True)


def test_a_negligible_gap_can_pass_when_neither_group_errs():
    assert (
        fpr({"negligible_gap": 0.01}, counted(A=(0, 900, 0, 0), B=(0, 900, 0, 0))).verdict == "pass"
    )


def test_a_higher_confidence_widens_the_interval_and_asks_for_more_evidence():
    table = counted(A=(20, 200, 0, 0), B=(40, 200, 0, 0))
    usual, pega = (fpr({"confidence": level}, table) for level in (0.95, 0.9999))
    assert pega.low < usual.low < usual.high < pega.high
    assert (usual.verdict, pega.verdict) == ("fail", "inconclusive")


THREE = counted(A=(10, 100, 0, 0), B=(20, 100, 0, 0), C=(60, 200, 0, 0))


def test_comparing_with_everyone_else():
    row = fpr({"compare_with": "rest"}, THREE, "A")
    assert (row.reference, row.reference_value) == ("everyone else", pytest.approx(80 / 300))


def test_comparing_with_the_highest_group_pays_for_having_looked():
    row = fpr({"compare_with": "highest"}, THREE)
    named = one(evenface.audit(THREE, groups="race=C"), "fpr_ratio")
    assert (row.reference, row.estimate) == ("C", named.estimate)
    assert row.p_value == pytest.approx(1.5 * named.p_value)
    assert row.low < named.low


def test_a_policy_can_make_plain_air_primary():
    results = evenface.audit(clustered(), groups="race", policy={"primary": ["air"]})
    assert list(results["measure"][results["primary"]]) == ["air"]


def test_a_custom_band_switches_an_attribute_on():
    assert (
        fpr({"level": "all allowed", "attributes": {"race": {"band": [0.9, 1.1]}}}).verdict
        == "fail"
    )


@pytest.mark.parametrize(
    "policy", [{"uses": {"x": {"attributes": {"rase": {}}}}}, {"thresholds": {"rase": 0.3}}]
)
def test_a_setting_under_a_misspelt_name_is_refused(policy):
    with pytest.raises(evenface.InputError, match="rase"):
        fpr(policy)


def test_two_groups_against_the_rest_are_one_comparison():
    results = evenface.audit(
        HALF_AGAIN, groups="race=A", measures="air", policy={"compare_with": "rest"}
    )
    assert list(results["group"]) == ["B"]
