import itertools
import math

import numpy as np
import pytest

from rlgauge.stats.frontier import fit_lines
from rlgauge.stats.frontier_chance import (
    doubling_interval,
    resampled_lines,
    share_as_low,
    shuffled_slopes,
)


def field(rng, papers=13, span=57, doubling=math.inf, never=0.2):
    months = np.sort(rng.uniform(0, span, papers))
    costs = rng.normal(25 - months / doubling)
    return months, np.where(rng.random(papers) < never, np.inf, costs)


def chance_p(months, costs, end, reps, rng):
    observed = fit_lines(months, costs, end).slope
    return share_as_low(observed, shuffled_slopes(months, costs, end, reps, rng))


def test_the_chance_test_rejects_at_most_7_percent_without_progress():
    rng = np.random.default_rng(0)
    p_values = np.array([chance_p(*field(rng), 57, 99, rng) for _ in range(1500)])
    rejected = (p_values <= 0.05).mean(axis=0)
    assert (rejected <= 0.07).all()
    assert (rejected >= 0.03).all()


def test_the_chance_test_finds_real_progress():
    rng = np.random.default_rng(1)
    p_values = np.array([chance_p(*field(rng, doubling=6), 57, 99, rng) for _ in range(100)])
    assert (p_values[:, 0] <= 0.05).mean() > 0.5  # ten times the rate without progress


def test_the_chance_test_matches_all_orders_counted_out():
    months, costs = np.array([0.0, 4, 9, 11, 20]), np.array([9, np.inf, 7.5, 8, 6])
    slopes = fit_lines(months, np.array(list(itertools.permutations(costs))), 24).slope
    exact = (slopes <= fit_lines(months, costs, 24).slope[:, None] + 1e-12).mean(axis=1)
    found = chance_p(months, costs, 24, 20_000, np.random.default_rng(0))
    assert found == pytest.approx(exact, abs=0.01)


def test_flat_replicates_are_counted_not_dropped():
    # Half of all draws of two results hold only one of them.
    months, costs = np.array([0.0, 10]), np.array([5.0, 4])
    slopes = resampled_lines(months, costs, 10, 4000, np.random.default_rng(0)).slope[0]
    assert (slopes == 0).mean() == pytest.approx(0.5, abs=0.03)
    assert doubling_interval(slopes) == (pytest.approx(10), math.inf)


def test_the_interval_usually_holds_a_true_doubling_time():
    rng = np.random.default_rng(2)
    held = 0
    for _ in range(200):
        slopes = resampled_lines(*field(rng, doubling=9), 57, 200, rng).slope[0]
        low, high = doubling_interval(slopes)
        held += low <= 9 <= high
    assert 170 <= held < 200
