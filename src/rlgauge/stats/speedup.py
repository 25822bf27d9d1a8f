"""One ratio over tasks and levels: the stretch of x that gives two sides the same mean score.

Stretch our curves by exp(shift), and take each run's mean score on log samples over the window
that both sides then cover. Our lead over them shrinks as the shift grows, and the speed-up is
where it falls through zero. If every crossing is seen, that is the geometric mean of the ratios of
crossings over all tasks and levels; but a task that one side never learns counts too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlgauge.stats.arrays import Floats
from rlgauge.stats.crossing import monotone_fit
from rlgauge.stats.intervals import Interval

LEAST_WINDOW = math.log(1.5)
_STEP = math.log(2) / 32
_STEPS = 160  # to each side: 32 times
_CACHED_VALUES = 30_000
_FEW_POINTS = 30
_DENSER = 1.4
_NO_LEAD = 1e-9  # rounding, on scores from 0 to 1


def usable_shifts(spans: Floats) -> Floats:
    """The shifts that leave every task a window; `spans` is (tasks, 2 sides, first and last log x).

    They lie around 0, unless the sides cover such different x that none of those is usable.
    """
    least = (spans[:, 1, 0] - spans[:, 0, 1]).max() + LEAST_WINDOW
    most = (spans[:, 1, 1] - spans[:, 0, 0]).min() - LEAST_WINDOW
    centre = 0 if least <= 0 <= most else round((least + most) / 2 / _STEP)
    shifts = _STEP * np.arange(centre - _STEPS, centre + _STEPS + 1)
    return np.asarray(shifts[(least <= shifts) & (shifts <= most)])


class Averager(NamedTuple):
    """Takes one side's (rows, points) to their means over the window, as (rows, shifts).

    Attributes:
        window: Its two ends at each shift, in this side's log x.
        nodes: Where the other side was evaluated, if that was far less often; (nodes, shifts).
    """

    log_x: Floats
    window: Floats
    nodes: Floats | None = None

    def whole(self, rows: Floats) -> Floats:
        """From every evaluation."""
        chunks = np.array_split(rows, min(rows.size // _CACHED_VALUES + 1, len(rows)))
        return np.vstack([window_means(self.log_x, self.window, chunk) for chunk in chunks])

    def sampled(self, rows: Floats) -> Floats:
        """As if it had been evaluated only when the other side was, missing the same dips."""
        if (nodes := self.nodes) is None:
            return self.whole(rows)
        widths = np.diff(nodes, axis=0, prepend=nodes[:1], append=nodes[-1:])
        weights = (widths[1:] + widths[:-1]) / (2 * (nodes[-1] - nodes[0]))
        at = (self.log_x.searchsorted(nodes) - 1).clip(0, self.log_x.size - 2)
        share = (nodes - self.log_x[at]) / np.diff(self.log_x)[at]
        means = np.zeros((len(rows), nodes.shape[1]))
        for left, right, column in zip(weights * (1 - share), weights * share, at, strict=True):
            means += left * rows[:, column] + right * rows[:, column + 1]
        return means

    def corners_cut(self, curve: Floats) -> Floats:
        """What the other side's few evaluations would add to this curve's mean, noise apart."""
        fit = monotone_fit(curve)[0][None]
        return np.asarray((self.sampled(fit) - self.whole(fit))[0])

    def sag(self, curve: Floats) -> Floats:
        """At most what lines that are straight on x, and not on log x, would add to its mean."""
        areas = np.concatenate([[0], np.cumsum(-np.diff(curve) * np.diff(self.log_x) ** 2 / 8)])
        start, end = np.interp(self.window, self.log_x, areas)
        return np.asarray((end - start) / (self.window[1] - self.window[0]))


def averagers(ours: Floats, theirs: Floats, shifts: Floats) -> list[Averager]:
    """For each side's log x, its means over the window that both cover at each shift."""
    window = np.array(
        [np.maximum(ours[0] + shifts, theirs[0]), np.minimum(ours[-1] + shifts, theirs[-1])]
    )
    moved = shifts, np.zeros_like(shifts)
    sides = [Averager(ours, window - shifts), Averager(theirs, window)]
    gaps = [np.median(np.diff(np.exp(side.log_x))) for side in sides]
    dense = int(np.argmin(gaps))
    sparse_x = sides[1 - dense].log_x
    if sparse_x.size <= _FEW_POINTS and max(gaps) > _DENSER * min(gaps):
        nodes = np.clip(sparse_x[:, None] + moved[1 - dense], *window) - moved[dense]
        sides[dense] = sides[dense]._replace(nodes=nodes)
    return sides


def window_means(log_x: Floats, window: Floats, rows: Floats) -> Floats:
    """Each row's mean over each window, of shape (2 ends, shifts), with straight lines between."""
    steps = np.diff(log_x)
    areas = np.zeros_like(rows)
    np.cumsum((rows[:, 1:] + rows[:, :-1]) * (steps / 2), axis=1, out=areas[:, 1:])
    at = (log_x.searchsorted(window) - 1).clip(0, steps.size - 1)
    past, left = window - log_x[at], rows[:, at]
    upto = areas[:, at] + past * (left + (rows[:, at + 1] - left) * past / (2 * steps[at]))
    return np.asarray((upto[:, 1] - upto[:, 0]) / (window[1] - window[0]))


class Lead(NamedTuple):
    """Our mean score less theirs, at each shift, with its variance and degrees of freedom."""

    value: Floats
    variance: Floats
    freedom: Floats

    def moved(self, by: Floats) -> "Lead":
        """With its value changed."""
        return self._replace(value=self.value + by)


def mean_lead(leads: Sequence[Lead]) -> Lead:
    """The mean of independent leads, with Satterthwaite's degrees of freedom."""
    values, variances, freedoms = np.moveaxis(np.array(leads), 1, 0)
    total, count = variances.sum(axis=0), len(leads)
    shares = np.divide(variances, total, out=np.zeros_like(variances), where=total > 0)
    freedom = 1 / np.maximum((shares**2 / freedoms).sum(axis=0), 1e-9)
    return Lead(values.sum(axis=0) / count, total / count**2, freedom)


def difference(ours: Lead, theirs: Lead) -> Lead:
    """One side's mean less the other's, as in Welch's test."""
    value, variance, freedom = mean_lead([ours, theirs._replace(value=-theirs.value)])
    return Lead(2 * value, 4 * variance, freedom)


def over_rows(values: Floats) -> Lead:
    """The mean of (rows, shifts), where the rows are a sample of runs or of tasks."""
    count = len(values)
    variance = values.var(axis=0, ddof=1) / count
    return Lead(values.mean(axis=0), variance, np.full(variance.shape, count - 1.0))


def _falls(shifts: Floats, values: Floats) -> Floats:
    """Where the values fall through zero, interpolated."""
    kept = np.abs(values) > _NO_LEAD
    shifts, values = shifts[kept], values[kept]
    at = np.flatnonzero((values[:-1] > 0) & (values[1:] < 0))
    exact = shifts[at] + np.diff(shifts)[at] * values[at] / (values[at] - values[at + 1])
    return np.asarray(exact)


def estimate(shifts: Floats, lead: Floats) -> Interval:
    """The ratio twice over; or, if the lead never falls through zero, what bounds it."""
    if (falls := _falls(shifts, lead)).size:
        zeros = shifts[np.abs(lead) <= _NO_LEAD]
        fall = np.median(falls)
        # A lead of exactly zero, as between equal curves, is better than an interpolated one.
        near = zeros[np.abs(zeros - fall) < _STEP / 2]
        return (math.exp(near[0] if near.size else fall),) * 2
    ahead, behind = shifts[lead > _NO_LEAD], shifts[lead < -_NO_LEAD]
    if ahead.size and behind.size:
        return 0.0, math.inf
    return (
        math.exp(ahead[-1]) if ahead.size else 0.0,
        math.exp(behind[0]) if behind.size else math.inf,
    )


def interval(shifts: Floats, lead: Lead, alpha: float) -> Interval:
    """From the first ratio that a t-test does not reject to the last; 0 and infinity are open."""
    from scipy.special import stdtrit

    reach = stdtrit(lead.freedom, 1 - alpha / 2) * np.sqrt(lead.variance)

    def first_kept(shifts: Floats, margin: Floats) -> float:
        kept = np.flatnonzero(margin <= _NO_LEAD)
        if not kept.size:
            return float(shifts[-1])
        if not (at := kept[0]):
            return -math.inf
        return float(np.interp(0, -margin[at - 1 : at + 1], shifts[at - 1 : at + 1]))

    return (
        math.exp(first_kept(shifts, lead.value - reach)),
        math.exp(-first_kept(-shifts[::-1], -(lead.value + reach)[::-1])),
    )


def chance_of_lead(lead: Lead) -> Floats:
    """The one-sided p of each lead, if the true one were zero."""
    from scipy.special import stdtr

    value = np.where(np.abs(lead.value) > _NO_LEAD, lead.value, 0)
    return np.asarray(stdtr(lead.freedom, -value / np.sqrt(lead.variance + 1e-30)))


def p_value(shifts: Floats, lead: Lead) -> float:
    """The least `alpha` at which the interval leaves out 1, so that the two always agree."""
    chance = chance_of_lead(lead)
    faster = chance[shifts <= max(shifts[0], 0)].max() if shifts[-1] > 0 else 1
    slower = 1 - chance[shifts >= min(shifts[-1], 0)].min() if shifts[0] < 0 else 1
    return float(min(1, 2 * faster, 2 * slower))
