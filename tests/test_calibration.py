"""A seeded part of `make calibration`. The bounds leave room for so few trials."""

import pytest

from benchmarks.calibration.causes import QUESTIONS
from benchmarks.calibration.choices import CHOICES
from benchmarks.calibration.worlds import TABLES

pytestmark = pytest.mark.slow


def share(table, names, trials):
    worlds = [world for world in (TABLES | QUESTIONS)[table] if world.name in names]
    assert len(worlds) == len(names)
    return sum(world.count(range(trials)) for world in worlds) / (trials * len(worlds))


def test_a_fair_detector_seldom_fails():
    names = "few people", "few videos each", "minority variance", "hard people have more clips"
    assert share("A fair detector fails", names, 50) <= 0.05


def test_a_bias_is_found_in_small_and_hard_sets():
    names = "DFDC preview, 0.75 logits", "few people", "few videos each, independent effects"
    assert share("The planted bias is found", names, 30) >= 0.8


def test_equal_errors_with_less_extreme_scores_seldom_fail():
    assert share("A fair detector fails", ["less extreme scores"], 100) <= 0.1


def test_equal_detectors_seldom_get_a_preference():
    choices = CHOICES["One of equal detectors is preferred"]
    names = "DFDC preview", "few people", "few videos each", "one gives decisions"
    preferred = [each.count(range(50)) for each in choices if each.name in names]
    assert len(preferred) == len(names)
    assert sum(preferred) / (50 * len(names)) <= 0.05


def test_a_fair_detector_seldom_has_a_slice_and_a_planted_one_is_found():
    fair = "few people", "few videos each", "200 people"
    assert share("A slice is reported of a fair detector", fair, 50) <= 0.05
    assert share("A planted slice is found", ["one measurement, 10 videos each"], 30) >= 0.8
