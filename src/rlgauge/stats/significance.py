"""Tests of the difference between two algorithms, and the runs that such a test needs."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from rlgauge.stats.arrays import Floats
from rlgauge.stats.stratified import Resampled, satterthwaite

ALPHA = 0.05
POWER = 0.8
MOST_RUNS = 10_000


def difference(ours: Resampled, theirs: Resampled) -> Resampled:
    """Ours minus theirs, for independent estimates, with Welch's degrees of freedom."""
    value = ours.value - theirs.value
    if not (ours.has_error and theirs.has_error):
        return Resampled(value)
    variances = np.array([ours.error, theirs.error]) ** 2
    freedom = satterthwaite(variances, np.array([ours.freedom, theirs.freedom]))
    left, right = ours.replicates, theirs.replicates
    replicates = None if left is None or right is None else left - right
    return Resampled(value, replicates, math.sqrt(variances.sum()), freedom)


def p_value(estimate: Resampled, kind: str = "t") -> float | None:
    """The two-sided p-value of no difference, from the test that an interval of `kind` inverts.

    None where the runs show no spread to judge by.
    """
    from scipy.special import stdtr

    if not estimate.error > 0:
        return 1.0 if estimate.value == 0 else None
    by_t = float(2 * stdtr(estimate.freedom, -abs(estimate.value) / estimate.error))
    if kind == "percentile" and (drawn := estimate.replicates) is not None:
        share = min(0.5, _share_up_to_zero(drawn), _share_up_to_zero(-drawn))
        # Beyond the last replicate, only the t distribution says how far out zero lies.
        return 2 * share or min(by_t, 2 / drawn.size)
    return by_t


def _share_up_to_zero(drawn: Floats) -> float:
    """The largest share at which `np.quantile` is not above 0."""
    below, above = drawn[drawn <= 0], drawn[drawn > 0]
    if not (below.size and above.size):
        return float(below.size > 0)
    return float(below.size - 1 + below.max() / (below.max() - above.min())) / (drawn.size - 1)


def tied_with_best(
    estimates: Sequence[Resampled], sign: int = 1, *, corrected: bool = True
) -> list[bool]:
    """Which cannot be told from the best at 5%, by Welch's test; `corrected` adds Holm's method.

    A number without an error is taken as exact. `sign` is -1 where less is better.
    """
    known = [e if e.has_error else Resampled(e.value, None, 0.0, math.inf) for e in estimates]
    best = max(known, key=lambda estimate: sign * estimate.value)
    gaps = [difference(other, best) for other in known if other is not best]
    p_values = np.array([p_value(gap) or 0.0 for gap in gaps])
    adjusted = iter(holm(p_values) if corrected else p_values)
    return [other is best or bool(next(adjusted) >= ALPHA) for other in known]


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value that a task is as likely to be won as lost."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def holm_factors(p_values: Floats) -> Floats:
    """By how much Holm's method multiplies each p-value. Dividing an interval's 5% by the same
    factor makes it agree with the adjusted test.
    """
    order = np.argsort(p_values)
    ordered, factors = np.maximum(p_values[order], 1e-300), np.empty(p_values.size)
    factors[order] = np.maximum.accumulate(ordered * np.arange(ordered.size, 0, -1)) / ordered
    return factors


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment: the chance of any false claim among all the tests stays at their level."""
    return np.minimum(p_values * holm_factors(p_values), 1)


def runs_needed(estimate: Resampled, runs: float, alpha: float = ALPHA) -> int | None:
    """Runs per task with which the t-test finds a difference of this size 80% of the time.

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
