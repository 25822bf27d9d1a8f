import math

import numpy as np
import pytest
from scipy import stats

from rlgauge.stats.intervals import Estimate, combined, pooled_variance, ratio_interval, ratio_p


def test_independent_errors_add_in_squares_of_logs():
    low, high = combined(1, (math.exp(-3), 1), (math.exp(-4), 2))
    assert (low, high) == pytest.approx((math.exp(-5), 2))
    assert combined(1, (0, 1), (1, math.inf)) == (0, math.inf)


def test_runs_that_agree_by_chance_take_spread_from_their_neighbours():
    pooled = pooled_variance(np.array([1, 2, 4, 100.0]), np.array([6, 0, 6, 8.0]))
    assert pooled.tolist() == [4.5, 2, 4.5, 8]


def test_ratio_interval_is_welch_on_logs():
    logs = [np.log([90, 130, 100, 170, 150.0]), np.log([40, 44, 52.0])]
    estimates = [
        Estimate(
            np.exp(v.mean()), *np.exp(stats.ttest_1samp(v, 0).confidence_interval()), v.size - 1
        )
        for v in logs
    ]
    welch = stats.ttest_ind(*logs, equal_var=False).confidence_interval()
    assert ratio_interval(*estimates) == pytest.approx(np.exp(welch))
    assert ratio_p(*estimates) == pytest.approx(stats.ttest_ind(*logs, equal_var=False).pvalue)
