"""A seeded part of `make calibration`. The bounds leave room for so few trials."""

import re

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.calibration.causes import QUESTIONS
from benchmarks.calibration.challenge_tables import CHALLENGES
from benchmarks.calibration.choices import CHOICES
from benchmarks.calibration.confounded import REAL_SCORES
from benchmarks.calibration.log_tables import LOGS
from benchmarks.calibration.unseen_tables import UNSEEN
from benchmarks.calibration.worlds import TABLES
from tests.support.manual import read_page

pytestmark = pytest.mark.slow

VERDICTS = TABLES | CHALLENGES | UNSEEN


def read_share(table, world):
    rows = read_page("methods/calibration").split(f"| {table} | Share |")[1].split("\n\n")[0]
    (published,) = re.findall(rf"(?m)^\| {re.escape(world.name)} \| ([\d.]+)% ", rows)
    return float(published) / 100


def shares(table, names, trials):
    """For each world, the share of its trials in which the table's event happens."""
    worlds = {world.name: world for world in (VERDICTS | QUESTIONS | CHOICES)[table]}
    return np.array([worlds[name].count(range(trials)) / trials for name in names])


def assert_seldom(table, names):
    """Hold the worlds together to 5%, and each by itself to 4 of its 50 trials."""
    found = shares(table, names, 50)
    assert found.mean() <= 0.05
    assert found.max() <= 0.08, dict(zip(names, found, strict=True))


@pytest.mark.parametrize(
    ("table", "world"),
    [
        pytest.param(table, world, id=f"{table}: {world.name}")
        for table, worlds in VERDICTS.items()
        for world in worlds
    ],
)
def test_each_world_agrees_with_its_figure_in_the_manual(table, world):
    if world.needs_real_scores and not REAL_SCORES.exists():
        pytest.skip("the folder of real data, ../shared, is absent")
    published = read_share(table, world)
    trials = 3 if world.is_large else max(10 // world.together, 1)
    assert binomtest(world.count(range(trials)), trials, published).pvalue > 0.005


@pytest.mark.parametrize("table", LOGS)
def test_each_table_of_logs_agrees_with_the_manual(table):
    """Its worlds are taken together, since each has only a few audits."""
    worlds = LOGS[table]
    trials = 2 if worlds[0].has_dates else 4
    published = np.array([read_share(table, world) for world in worlds])
    found = np.array([world.count(range(trials)) for world in worlds])
    surprises = np.where(published > 0.5, trials - found, found).sum()
    expected = np.minimum(published, 1 - published).mean()
    assert binomtest(int(surprises), trials * len(worlds), expected).pvalue > 0.005


def test_a_fair_detector_seldom_fails():
    names = "few people", "few videos each", "minority variance", "hard people have more clips"
    assert_seldom("A fair detector fails", names)


@pytest.mark.parametrize(
    "name", ["DFDC preview, 0.75 logits", "few people", "few videos each, independent effects"]
)
def test_a_bias_is_found_in_small_and_hard_sets(name):
    assert shares("The planted bias is found", [name], 30) >= 0.8


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("A fair detector fails", "less extreme scores"),
        ("A detector with equal error rates fails", "less_sure_of_minorities"),
    ],
)
def test_equal_errors_with_less_extreme_scores_seldom_fail(table, name):
    """These two lie near their target, so they get all the trials that it is set for."""
    assert shares(table, [name], 400) <= 0.07


def test_equal_detectors_seldom_get_a_preference():
    names = "DFDC preview", "few people", "few videos each", "one gives decisions"
    assert_seldom("One of equal detectors is preferred", names)


def test_a_fair_detector_seldom_has_a_slice():
    names = "few people", "few videos each", "200 people"
    assert_seldom("A slice is reported of a fair detector", names)


def test_a_planted_slice_is_found():
    assert shares("A planted slice is found", ["one measurement, 10 videos each"], 30) >= 0.8
