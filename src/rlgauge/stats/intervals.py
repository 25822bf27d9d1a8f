"""95% intervals that hold their level with few runs."""

import math
from typing import NamedTuple

import numpy as np

from rlgauge.stats.arrays import Floats

Interval = tuple[float, float]

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2


def t_quantile(freedom: float, alpha: float = 2 * TAIL) -> float:
    """How many standard errors an interval reaches to each side; by default a 95% one."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - alpha / 2))


def combined(centre: float, *intervals: Interval) -> Interval:
    """One interval from those of independent errors: on each side, they add in squares of logs."""
    below = (math.log(centre / low) if low > 0 else math.inf for low, _ in intervals)
    above = (math.log(high / centre) for _, high in intervals)
    return centre * math.exp(-math.hypot(*below)), centre * math.exp(math.hypot(*above))


def pooled_variance(x: Floats, variance: Floats) -> Floats:
    """Each point's variance, averaged with the mean variance from half its x to twice its x.

    A few runs often agree at one evaluation by chance, and an interval would end right there.
    """
    total = np.concatenate([[0], variance.cumsum()])
    first, last = x.searchsorted(x / 2), x.searchsorted(2 * x, "right")
    return np.asarray((variance + (total[last] - total[first]) / (last - first)) / 2)


class Estimate(NamedTuple):
    """A positive value with its 95% interval, and the interval's degrees of freedom if known."""

    value: float
    low: float
    high: float
    freedom: float = math.inf

    def log_error(self, end: float) -> float:
        """The standard error of log(value) that one end of the interval implies."""
        return abs(math.log(end / self.value)) / t_quantile(self.freedom) if end > 0 else math.inf


def _log_errors(top: Estimate, bottom: Estimate) -> list[tuple[float, float]]:
    """Welch's standard error and degrees of freedom of log(top / bottom): downward, then upward."""
    found = []
    for top_end, bottom_end in ((top.low, bottom.high), (top.high, bottom.low)):
        a, b = top.log_error(top_end) ** 2, bottom.log_error(bottom_end) ** 2
        spread = a**2 / top.freedom + b**2 / bottom.freedom if a + b < math.inf else 0
        found.append((math.sqrt(a + b), (a + b) ** 2 / spread if spread else math.inf))
    return found


def ratio_interval(top: Estimate, bottom: Estimate, alpha: float = 2 * TAIL) -> Interval:
    """The interval of top / bottom, for independent estimates.

    It is Welch's interval on the log scale, taken one side at a time, so an open side of either
    interval opens the matching side of the ratio's.
    """
    down, up = (error * t_quantile(freedom, alpha) for error, freedom in _log_errors(top, bottom))
    ratio = top.value / bottom.value
    return ratio * math.exp(-down), ratio * math.exp(up)


def ratio_p(top: Estimate, bottom: Estimate) -> float:
    """The least `alpha` at which that interval leaves out 1."""
    from scipy.special import stdtr

    distance = math.log(top.value / bottom.value)
    error, freedom = _log_errors(top, bottom)[distance < 0]
    return float(2 * stdtr(freedom, -abs(distance) / (error or 1e-30)))
