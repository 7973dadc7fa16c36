"""The rate at which detectors are compared, and the shortlist."""

import numpy as np
import pytest

import evenface
from audit.inputs.policy import Policy
from audit.inputs.predictions import Predictions
from audit.ranking.common_rate import choose_common_fpr
from audit.ranking.operating_points import RankedDetector
from audit.record.ranking import RateChoice
from audit.stats.clusters import Clusters
from tests.support.tables import rivals


def rank(table):
    return evenface.audit(table, measures="fpr_ratio").run.record.ranking


@pytest.mark.parametrize(
    ("people", "each", "options", "chosen"),
    [
        (20, 5, {}, (0.1, RateChoice.NONE_SUPPORTED)),
        (100, 19, {}, (0.1, RateChoice.SUPPORTED)),
        (100, 20, {}, (0.01, RateChoice.SUPPORTED)),
        (100, 200, {}, (0.001, RateChoice.SUPPORTED)),
        (4, 500, {}, (0.1, RateChoice.NONE_SUPPORTED)),
        (100, 20, {"target_fpr": 0.2}, (0.2, RateChoice.TARGET_FPR)),
        (20, 5, {"common_fpr": 0.001}, (0.001, RateChoice.COMMON_FPR)),
    ],
)
def test_the_rate_is_the_strictest_with_20_false_positives_of_several_people(
    people, each, options, chosen
):
    rows = np.arange(people * each)
    clusters = Clusters.of(rows % people, rows % people)
    reals = Predictions(rows, rows < 0, rows / len(rows), clusters, threshold=0.5)
    detectors = [RankedDetector(name, reals, gives_decisions=False) for name in "ab"]
    assert choose_common_fpr(Policy(**options), detectors) == chosen


def test_those_that_are_not_clearly_behind_are_the_shortlist():
    table = rivals(poor=(0.3, 0, 0), good=(1.6, 0, 0), alike=(1.55, 0, 0))
    ranking = rank(table)
    assert ranking.preferred is None
    assert ranking.shortlist == [each.detector for each in ranking.standings[:2]]
    assert "poor" not in ranking.shortlist
    ranking = rank(table[table["detector"] != "alike"])
    assert (ranking.preferred, ranking.shortlist, ranking.order_changes) == ("good", [], False)
