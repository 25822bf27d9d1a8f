"""Tests of the difference between two algorithms, and the runs that such a test needs."""

import math
from bisect import bisect_left

import numpy as np

from rlgauge.stats.arrays import Floats
from rlgauge.stats.stratified import Resampled, satterthwaite

ALPHA = 0.05
POWER = 0.8
MOST_RUNS = 10_000


def difference(ours: Resampled, theirs: Resampled) -> Resampled:
    """Ours minus theirs, for independent estimates, with Welch's degrees of freedom."""
    value = ours.value - theirs.value
    if ours.replicates is None or theirs.replicates is None:
        return Resampled(value)
    variances = np.array([ours.error, theirs.error]) ** 2
    freedom = satterthwaite(variances, np.array([ours.freedom, theirs.freedom]))
    return Resampled(
        value, ours.replicates - theirs.replicates, math.sqrt(variances.sum()), freedom
    )


def t_test(estimate: Resampled) -> float | None:
    """The two-sided p-value of no difference; None where the runs show no spread to judge by."""
    from scipy.special import stdtr

    if not estimate.error > 0:
        return 1.0 if estimate.value == 0 else None
    return float(2 * stdtr(estimate.freedom, -abs(estimate.value) / estimate.error))


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value that a task is as likely to be won as lost."""
    tasks = wins + losses
    return min(
        1.0, 2 * sum(math.comb(tasks, k) for k in range(min(wins, losses) + 1)) / (1 << tasks)
    )


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment: the chance of any false claim among all the tests stays at their level."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(p_values.size, 0, -1))
    return np.minimum(adjusted, 1)


def runs_needed(estimate: Resampled, runs: float, alpha: float = ALPHA) -> int | None:
    """Runs per task with which `t_test` finds a difference of this size 80% of the time.

    `runs` is how many there are now. None if it takes more than 10,000.
    """
    from scipy.special import stdtrit

    if not estimate.error > 0:
        return None

    def enough(count: int) -> bool:
        freedom = max(estimate.freedom * (count - 1) / (runs - 1), 1)
        reach = stdtrit(freedom, 1 - alpha / 2) + stdtrit(freedom, POWER)
        return bool(reach * estimate.error * math.sqrt(runs / count) <= abs(estimate.value))

    count = bisect_left(range(MOST_RUNS + 1), True, lo=2, key=enough)
    return count if count <= MOST_RUNS else None
