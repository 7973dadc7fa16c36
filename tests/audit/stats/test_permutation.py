import math

import numpy as np
import pytest
from scipy import stats

from audit.stats.confusion import Confusion
from audit.stats.permutation import permute_people, permute_rows_as_lift


def precision_of(*groups):
    """From (TP, FP, TN, FN) of two groups."""
    counts = np.concatenate(groups)
    fake, flagged = (np.repeat(np.tile(c, 2), counts) > 0 for c in ([1, 0, 0, 1], [1, 1, 0, 0]))
    in_group = np.arange(counts.sum()) < sum(groups[0])
    # LiFT reads 0/0 as 0, and its expected values depend on that.
    return lambda r: np.nan_to_num(Confusion.of(fake[r], flagged[r]).rate("precision")), in_group


@pytest.mark.parametrize(
    ("a", "b", "gap", "p_value", "error"),
    [
        ((1, 7, 1, 1), (0, 5, 1, 2), 0.125, 0.438, 0.12189),
        ((1, 1, 1, 1), (1, 3, 1, 1), 0.25, 0.753, 0.45904),
        ((1, 3, 1, 1), (1, 3, 0, 0), 0, 0.788, 0.32799),
    ],
)
def test_lifts_recipe_gives_lifts_answers(a, b, gap, p_value, error):
    result = permute_rows_as_lift(
        *precision_of(a, b), n_resamples=2000, rng=np.random.default_rng(0)
    )
    assert result.difference == gap
    assert result.p_value == pytest.approx(p_value, abs=0.05)
    assert result.standard_error == pytest.approx(error, abs=0.02)


def of_people(values, person, in_group, seed=0, n_resamples=199):
    rng = np.random.default_rng(seed)
    return permute_people(
        lambda rows: values[rows].mean(), in_group, person, person, n_resamples=n_resamples, rng=rng
    )


def test_no_error_in_either_group_is_no_evidence_of_a_gap():
    person, in_group, rng = np.arange(20), np.arange(20) < 8, np.random.default_rng(0)
    assert of_people(np.zeros(20), person, in_group).p_value == 1
    assert permute_rows_as_lift(lambda rows: 0.0, in_group, n_resamples=50, rng=rng).p_value == 1


def test_it_agrees_with_scipys_studentised_test_on_the_peoples_means():
    rng = np.random.default_rng(1)
    person = np.repeat(np.arange(12), 6)
    values = (rng.normal(size=12) + 1.2 * (np.arange(12) < 5))[person] + rng.normal(size=72)
    means = values.reshape(12, 6).mean(axis=1)
    exact = stats.permutation_test(
        (means[:5], means[5:]),
        lambda a, b, axis: stats.ttest_ind(a, b, axis=axis, equal_var=False)[0],
    )
    ours = of_people(values, person, person < 5, n_resamples=1999)
    assert ours.p_value == pytest.approx(exact.pvalue, abs=0.03)


def test_it_has_power_for_a_rare_error_in_a_small_group():
    person = np.arange(1060)
    errors = ((person < 12) | (person >= 1010)).astype(float)
    assert of_people(errors, person, person < 60).p_value < 0.05


def test_an_undefined_metric_has_no_p_value():
    person = np.arange(10)
    assert math.isnan(of_people(np.full(10, np.nan), person, person < 5).p_value)
