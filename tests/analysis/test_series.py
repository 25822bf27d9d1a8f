import numpy as np
import pytest
from made_up import curve

from rlgauge.analysis.averaging import make_series
from rlgauge.analysis.measure import Method, measure_series

X = np.arange(1.0, 20_001)


@pytest.fixture
def long_suite():
    """Two tasks, each with a run at x + sqrt(x) and one at x - sqrt(x)."""
    runs = [
        curve(X + side * np.sqrt(X), X, task=task, run=side) for task in "ab" for side in (-1, 1)
    ]
    return make_series(runs, aggregate="mean")


def test_a_long_suite_is_resampled_at_few_points_and_keeps_its_error(long_suite):
    assert long_suite.probed.x.size <= 500
    # Each task's mean has a standard error of sqrt(x), and the mean of two has sqrt(x / 2).
    assert long_suite.standard_error(0, 4000) == pytest.approx(np.sqrt(X / 2), rel=0.03)


def test_a_long_suite_counts_the_replicates_that_never_cross(long_suite):
    # They end 141 above 20,000, at it, or 141 below, with chances of 1, 2 and 1 in 4.
    found = measure_series(long_suite, [19_930, 20_070], Method(rule="monotone"))
    assert [item.never_share for item in found] == pytest.approx([0.25, 0.75], abs=0.06)
