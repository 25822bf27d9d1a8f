"""95% intervals that hold their level with few runs."""

import math
from typing import NamedTuple

import numpy as np

from rlgauge.stats.arrays import Floats

Interval = tuple[float, float]

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2


def t_quantile(freedom: float) -> float:
    """How many standard errors a 95% interval reaches to each side."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - TAIL))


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


def ratio_interval(top: Estimate, bottom: Estimate) -> Interval:
    """The interval of top / bottom, for independent estimates.

    It is Welch's interval on the log scale, taken one side at a time, so an open side of either
    interval opens the matching side of the ratio's.
    """

    def reach(top_end: float, bottom_end: float) -> float:
        a, b = top.log_error(top_end) ** 2, bottom.log_error(bottom_end) ** 2
        if not 0 < a + b < math.inf:
            return a + b
        spread = a**2 / top.freedom + b**2 / bottom.freedom
        return t_quantile((a + b) ** 2 / spread if spread else math.inf) * math.sqrt(a + b)

    ratio = top.value / bottom.value
    return (
        ratio * math.exp(-reach(top.low, bottom.high)),
        ratio * math.exp(reach(top.high, bottom.low)),
    )
