import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

from audit.stats.clusters import Clusters
from audit.stats.contrasts import Term, estimate_paired_difference
from audit.stats.roc import Roc


@pytest.mark.parametrize("digits", [0, 1, 9])
@pytest.mark.parametrize("fpr", [0.013, 0.1, 0.55])
def test_any_rate_is_met_exactly_and_the_fakes_caught_lie_on_the_roc_curve(digits, fpr):
    rng = np.random.default_rng(0)
    fake = rng.random(500) < 0.4
    scores = (rng.normal(size=500) + fake).round(digits)
    flagged = Roc.of(scores, fake).flagged(fpr)
    false_positives, true_positives, _ = roc_curve(fake, scores, drop_intermediate=False)
    assert flagged[~fake].mean() == pytest.approx(fpr)
    assert flagged[fake].mean() == pytest.approx(np.interp(fpr, false_positives, true_positives))


def test_a_video_without_a_score_is_never_flagged():
    scores = np.array([np.nan, 0.2, np.nan, 0.1])
    assert Roc.of(scores, np.array([0, 0, 1, 1], dtype=bool)).flagged(1).tolist() == [0, 1, 0, 1]


def test_the_slope_is_the_likelihood_ratio_at_the_threshold():
    quantiles = stats.norm.ppf(np.linspace(0, 1, 20_001)[1:-1])
    roc = Roc.of(np.r_[quantiles, quantiles + 1], np.repeat([False, True], len(quantiles)))
    assert roc.slope(0.1) == pytest.approx(np.exp(stats.norm.isf(0.1) - 0.5), rel=0.04)


def test_with_as_many_videos_each_it_is_the_paired_t_test_on_people():
    rng = np.random.default_rng(1)
    person = np.repeat(np.arange(12), 5)
    first, second = rng.normal(size=(2, 12))[:, person] + rng.normal(0, 0.3, (2, 60))
    everything = np.ones(60, dtype=bool)
    terms = [Term(each, everything, Clusters.of(person, person)) for each in (first, -second)]
    found = estimate_paired_difference((first - second).mean(), terms)
    expected = stats.ttest_rel(*(each.reshape(12, 5).mean(axis=1) for each in (first, second)))
    assert found.p_value() == pytest.approx(expected.pvalue)
