from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

import evenface
from audit.explanations.standards import measure_by_standards
from audit.inputs.policy import Policy
from audit.inputs.study import Study
from audit.record.fields import Interval
from audit.stats.contrasts import Ratio
from audit.stats.differentials import GiniOfRates, MaxOverGeometricMean, Rates
from audit.stats.estimates import Rate
from benchmarks.calibration.designs import DETECTOR, Videos, as_data
from tests.support.tables import counted

BY_GROUP = Policy.model_validate({"attributes": {"group": {}}})


def rate(errors, size):
    value = errors / size
    return Rate(value=value, variance=value * (1 - value) / size, size=size, df=np.inf)


def record_of(table, **policy):
    policy = {"measures": ["fpr_ratio"]} | policy
    return evenface.audit(table, groups="race", policy=policy).run.record.detectors[0]


def test_the_figures_of_a_published_detector(shared):
    clips = pd.read_csv(shared / "data/voice/four-detectors.csv.gz")
    person = pd.factorize(clips["person"])[0]
    male = (clips.groupby(person)["gender"].first() == "male").to_numpy(int)
    fake, logit = (clips["label"] == "fake").to_numpy(), 1.45127 - clips["rawgat_mul"].to_numpy()
    data = as_data(Videos(male, person, person, fake, logit), np.random.default_rng(0))
    found = measure_by_standards(Study(data, BY_GROUP), DETECTOR).differentials

    def values(name):
        return [getattr(each, name).value for each in found]

    assert [(each.rate, each.worst_group) for each in found] == [("fpr", "B"), ("fnr", "B")]
    assert values("gini_of_rates") == pytest.approx([0.6151, 0.7388], abs=5e-5)
    assert values("max_over_geometric_mean") == pytest.approx([2.049, 2.580], abs=5e-4)
    assert values("worst_over_everyone") == pytest.approx([2.106, 2.429], abs=5e-4)
    assert found[1].standing == "breached"


def test_the_indices_follow_their_definitions_for_many_groups():
    errors = np.array([30, 5, 12, 12, 80])
    rates = Rates.of([rate(each, 400) for each in errors])
    gaps = sum(abs(a - b) for a, b in product(errors, repeat=2))
    assert GiniOfRates(rates).value == pytest.approx(gaps / (2 * 5 * 4 * errors.mean()))
    assert MaxOverGeometricMean(rates).value == pytest.approx(80 / gmean(errors))
    assert GiniOfRates(rates).limits(0.05)[0] > 0.3
    assert MaxOverGeometricMean(rates).limits(0.05)[0] > 2


def test_for_two_groups_the_gini_has_the_interval_of_their_ratio():
    sides = rate(40, 300), rate(25, 900)
    expected = [(each - 1) / (each + 1) for each in Ratio(*sides).limits(0.05)]
    assert GiniOfRates(Rates.of(sides)).limits(0.05) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("index", [GiniOfRates, MaxOverGeometricMean])
def test_the_intervals_of_equal_groups_reach_the_value_of_no_gap(index):
    rng, sizes = np.random.default_rng(0), np.array([2000, 900, 500, 400, 300, 200, 200, 150])
    draws = [index(Rates.of(list(map(rate, rng.binomial(sizes, 0.1), sizes)))) for _ in range(200)]
    assert all(each.value > each.null for each in draws)
    assert np.mean([each.limits(0.05)[0] == each.null for each in draws]) >= 0.93


def test_a_rate_of_0_leaves_an_index_undefined():
    table = counted(A=(0, 50, 0, 50), B=(5, 50, 0, 50), C=(2, 2, 0, 0))
    one_zero, all_zero = record_of(table).explanations.standards.differentials
    assert (one_zero.left_out, one_zero.gini_of_rates.value) == (["C"], 1)
    assert one_zero.max_over_geometric_mean == Interval()
    assert one_zero.worst_over_everyone.value == pytest.approx(0.1 / (7 / 102))
    figures = all_zero.gini_of_rates, all_zero.max_over_geometric_mean, all_zero.worst_over_everyone
    assert figures == (Interval(),) * 3
    assert (all_zero.worst_group, all_zero.standing) == (None, "not testable")


def test_a_group_has_one_standing_under_the_rule_and_the_same_limit_of_a_policy():
    table = counted(A=(40, 800, 40, 400), B=(27, 240, 40, 400), C=(40, 800, 40, 400))
    alone = record_of(table).explanations.standards.differentials[0]
    stated = record_of(table, each_group_times_everyone={"fpr": 1.25})
    assert (alone.standing, len(stated.fitness.breaches)) == ("not settled", 1)
    assert stated.explanations.standards.differentials[0].groups == stated.fitness.group_limits


def test_non_response_is_counted_for_real_and_fake_apart():
    table = counted(A=(0, 60, 0, 25), B=(0, 40, 0, 25))
    table.loc[[0, 1, 60, 61, 62, 63, 64], "score"] = np.nan
    real, fake = record_of(table).explanations.standards.non_response
    assert (real.label, real.videos, real.figure.value) == ("real", 100, 0.02)
    assert (fake.label, fake.videos, fake.figure.value) == ("fake", 50, 0.1)
    assert fake.figure.low < 0.05 < 0.2 < fake.figure.high
