"""The rate at which detectors are compared, and the shortlist."""

import pytest

import evenface
from audit.record.ranking import RateChoice
from tests.support.tables import rivals


def rank(table, **options):
    return evenface.audit(table, measures="fpr_ratio", **options).run.record.ranking


@pytest.mark.parametrize(
    ("people", "each", "options", "chosen"),
    [
        (20, 5, {}, (0.1, RateChoice.NONE_SUPPORTED)),
        (100, 19, {}, (0.1, RateChoice.SUPPORTED)),
        (100, 20, {}, (0.01, RateChoice.SUPPORTED)),
        (4, 500, {}, (0.1, RateChoice.NONE_SUPPORTED)),
        (100, 20, {"target_fpr": 0.2}, (0.2, RateChoice.TARGET_FPR)),
        (20, 5, {"policy": {"common_fpr": 0.001}}, (0.001, RateChoice.COMMON_FPR)),
    ],
)
def test_the_rate_is_the_strictest_with_20_false_positives_of_several_people(
    people, each, options, chosen
):
    ranking = rank(rivals(people=(people,), each=each, a=(2, 0, 0), b=(1, 0, 0)), **options)
    assert (ranking.common_fpr, ranking.rate_choice) == chosen
    assert [at.fpr for at in ranking.at_rates] == [0.1, 0.01, 0.001]


def test_those_that_are_not_clearly_behind_are_the_shortlist():
    table = rivals(poor=(0.3, 0, 0), good=(1.6, 0, 0), alike=(1.55, 0, 0))
    ranking = rank(table)
    assert ranking.preferred is None
    assert ranking.shortlist == [each.detector for each in ranking.standings[:2]]
    assert "poor" not in ranking.shortlist
    ranking = rank(table[table["detector"] != "alike"])
    assert (ranking.preferred, ranking.shortlist, ranking.order_changes) == ("good", [], False)
