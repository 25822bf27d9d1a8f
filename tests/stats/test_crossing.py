import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlgauge.stats import suite
from rlgauge.stats.crossing import RULES, count_unreached, crossings, highest_score

X = np.arange(1.0, 8) * 10
SPIKE = [0, 8, 0, 4, 8, 10, 10]
CURVES = st.lists(st.integers(0, 20), min_size=7, max_size=7)


def cross(curve, score, rule="first", window=0):
    return crossings(X, np.array([curve], dtype=float), [score], rule, window)[0, 0]


def test_the_three_rules_on_paper():
    assert cross(SPIKE, 6) == 17.5
    # It is at or above 6 from 17.5 to 22.5, and again from 45 to the end at 70.
    assert [cross(SPIKE, 6, "sustained", w) for w in (5, 6, 25, 26)] == [17.5, 45, 45, math.inf]
    # The isotonic fit is 0, 4, 4, 4, 8, 10, 10.
    assert [cross(SPIKE, score, "monotone") for score in (2, 6)] == [15, 45]


def test_ends():
    assert (cross(SPIKE, 11), cross(SPIKE, 10), cross(SPIKE, 0)) == (math.inf, 60, 10)


def test_steady_passes_over_a_spike_and_keeps_a_curve_that_collapses():
    assert cross(SPIKE, 6, "steady") == 45
    # It is there from 15 to the evaluation at 30, which is twice as late.
    collapse = [4, 8, 8, 0, 0, 0, 0]
    assert (cross(collapse, 6, "steady"), cross(collapse, 6, "monotone")) == (15, math.inf)
    assert cross([0, 0, 4, 8, 8, 0, 0], 6, "steady") == math.inf


def test_a_few_lucky_first_episodes_of_a_long_run_are_not_steady():
    x, lucky = np.arange(1.0, 1001), np.array([[10.0] * 3 + [2] * 997])
    assert crossings(x, lucky, [7], "steady")[0, 0] == math.inf


@given(CURVES, st.integers(1, 20), st.sampled_from(RULES))
def test_counting_agrees_with_crossing(curve, score, rule):
    (count,) = count_unreached(X, np.array([curve], dtype=float), [score], rule, 12)
    assert count == math.isinf(cross(curve, score, rule, 12))


def test_rounding_in_a_mean_does_not_hide_a_score_that_every_run_has():
    block = np.tile([0, 0, 0, 0, 0, 0.7, 0.7], (7, 1))
    mean = suite.suite_curve([block], "mean")
    assert cross(mean, 0.7) == pytest.approx(60)


def test_highest_score_by_rule():
    curve = np.array([0, 20, 0, 4, 8, 10, 10.0])
    assert [highest_score(X, curve, rule, 20) for rule in RULES] == [10, 20, 8, 10]


@given(CURVES, st.integers(1, 20), st.sampled_from(RULES))
def test_a_higher_score_is_never_reached_sooner(curve, score, rule):
    assert cross(curve, score, rule, 12) <= cross(curve, score + 1, rule, 12)


@given(CURVES, st.integers(1, 20), st.sampled_from(RULES))
def test_the_scale_of_scores_does_not_matter(curve, score, rule):
    moved = cross([4 * y - 50 for y in curve], 4 * score - 50, rule, 12)
    assert moved == pytest.approx(cross(curve, score, rule, 12))


@given(CURVES, st.integers(1, 20))
def test_first_against_a_fine_scan(curve, score):
    fine = np.linspace(10, 70, 6001)
    above = fine[np.interp(fine, X, curve) >= score - 1e-9]
    assert cross(curve, score) == pytest.approx(above[0] if above.size else math.inf, abs=0.011)
