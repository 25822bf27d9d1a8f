"""The trend among all published results, by ranks, which needs no result to be known exactly.

`months` has shape (papers,). `lows` and `highs` have shape (pairs, papers), a row for each task
and score, and hold the limits of log2(samples): equal where it is known, infinite where a side is
open, and NaN where the paper has no reading.

At a trial slope, a paper is surely worse than another if its limits, less the trend, lie wholly
above the other's (Gehan 1965). A paper's rank sums its net losses over the pairs, so each paper
counts once however many tasks it reports. At the true slope, ranks and dates are uncorrelated.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rlgauge.stats.arrays import Floats

FEWEST_PAPERS = 5
_TAIL = 0.025
_DECIMALS = 10  # slopes that differ by rounding alone are one slope
_NOTHING = 1e-9
_MOST_COMPARISONS = 250_000
_STEEPEST = 4096.0  # beyond any slope between two days


@dataclass(frozen=True)
class RankSlope:
    """A slope in log2(samples) a month. An infinite end is open.

    Attributes:
        slope: NaN if the limits order too few papers to give one.
        low: The steep end of the 95% interval.
        high: Its shallow end.
        one_sided_p: The chance of ranks that fall as clearly with no progress. It is under 0.025
            exactly when the interval lies below 0.
    """

    slope: float
    low: float
    high: float
    one_sided_p: float


def ranks_at(months: Floats, lows: Floats, highs: Floats, slope: float) -> Floats:
    """Each paper's sure losses less its sure wins, as a share of the papers on a pair, summed."""
    trend = slope * (months - months.mean())
    ranks = np.zeros(len(months))
    for low, high in zip(lows - trend, highs - trend, strict=True):
        read = ~np.isnan(low)
        low, high = low[read], high[read]
        losses = np.searchsorted(np.sort(high), low - _NOTHING)
        wins = len(low) - np.searchsorted(np.sort(low), high + _NOTHING)
        ranks[read] += (losses - wins) / max(len(low), 1)
    return ranks


def rank_slope(months: Floats, lows: Floats, highs: Floats) -> RankSlope:
    """The estimate, its interval and the test for progress. Needs three papers and two dates."""
    from scipy.special import stdtr, stdtrit

    degrees, centred = len(months) - 2, months - months.mean()
    critical = -float(stdtrit(degrees, _TAIL))
    is_small = lows.size * len(months) <= _MOST_COMPARISONS
    sums = _sweep(centred, lows, highs) if is_small else _search(centred, lows, highs, critical)
    edges, products, squares = sums
    z = _student(products, squares, centred)  # z[k] holds from edges[k] to edges[k + 1]
    low = edges[np.append(z <= critical, True).argmax()]
    high = edges[::-1][np.append(z[::-1] >= -critical, True).argmax()]
    zero = edges[(products > _NOTHING).sum()], edges[(products > -_NOTHING).sum()]

    flat = ranks_at(months, lows, highs, 0.0)
    z_flat = float(_student(flat @ centred, flat @ flat, centred)) if flat.any() else np.inf
    if z_flat < -critical and high >= 0:
        # With ties, or where z turns back, a slope at or beyond 0 is the harder one to reject.
        z_flat = z[edges[1:] >= 0].max()
    slope = sum(zero) / 2 if np.isfinite(zero).all() else np.nan
    return RankSlope(float(slope), float(low), float(high), float(stdtr(degrees, z_flat)))


def _student(products: Floats, squares: Floats, centred: Floats) -> Floats:
    """Student's statistic for the correlation of ranks, which sum to 0, with dates."""
    r = products / np.sqrt(np.maximum(squares, _NOTHING) * (centred @ centred))
    z: Floats = r * np.sqrt((len(centred) - 2) / np.maximum(1 - r**2, _NOTHING))
    return z


def _sweep(centred: Floats, lows: Floats, highs: Floats) -> tuple[Floats, Floats, Floats]:
    """The slopes at which ranks change, and between them Σ rank × date and Σ rank².

    Each comparison of two papers turns at one slope, so sorting those is exact and needs no grid.
    """
    start, turns, later, earlier, weights = np.zeros(len(centred)), [], [], [], []
    for low, high in zip(lows, highs, strict=True):
        weight = 1 / max(int(np.sum(~np.isnan(low))), 1)
        worse, better = np.nonzero(np.outer(np.isfinite(low), np.isfinite(high)))
        gap, span = low[worse] - high[better], centred[worse] - centred[better]
        holds = np.where(span == 0, gap > _NOTHING, span > 0)  # at the steepest fall
        np.add.at(start, worse[holds], weight)
        np.add.at(start, better[holds], -weight)
        turning = span != 0
        turns.append(gap[turning] / span[turning])
        later.append(np.where(span > 0, worse, better)[turning])
        earlier.append(np.where(span > 0, better, worse)[turning])
        weights.append(np.full(turning.sum(), weight))
    slopes = np.concatenate(turns).round(_DECIMALS)
    order = slopes.argsort()
    slopes, step = slopes[order], np.concatenate(weights)[order]
    # At each turn the later paper's rank falls by the step, and the earlier one's rises.
    papers = np.stack([np.concatenate(later)[order], np.concatenate(earlier)[order]], axis=1)
    moves = np.stack([-step, step], axis=1)
    before = start[papers] + _sums_before(papers.ravel(), moves.ravel()).reshape(-1, 2)
    last = np.diff(slopes, append=np.inf) > 0
    products = np.append(0, np.cumsum((moves * centred[papers]).sum(axis=1))[last])
    squares = np.append(0, np.cumsum((moves * (2 * before + moves)).sum(axis=1))[last])
    edges = np.concatenate([[-np.inf], slopes[last], [np.inf]])
    return edges, products + start @ centred, squares + start @ start


def _search(
    centred: Floats, lows: Floats, highs: Floats, critical: float
) -> tuple[Floats, Floats, Floats]:
    """What `_sweep` gives, but only around the estimate and the interval's ends, by bisection.

    It serves hundreds of papers, whose z falls smoothly and whose comparisons would fill memory.
    """
    seen: dict[float, tuple[float, float]] = {}

    def z_at(slope: float) -> float:
        ranks = ranks_at(centred, lows, highs, slope)
        seen[slope] = float(ranks @ centred), float(ranks @ ranks)
        return float(_student(ranks @ centred, ranks @ ranks, centred))

    for level in (critical, _NOTHING, -_NOTHING, -critical):
        steep, shallow = -_STEEPEST, _STEEPEST
        while shallow - steep > _NOTHING:
            middle = (steep + shallow) / 2
            steep, shallow = (middle, shallow) if z_at(middle) > level else (steep, middle)
    slopes = sorted(seen)
    products, squares = np.array([seen[slope] for slope in slopes]).T
    return np.array([-np.inf, *slopes[1:], np.inf]).round(_DECIMALS - 2), products, squares


def _sums_before(groups: NDArray[np.intp], values: Floats) -> Floats:
    """For each value, the sum of the earlier values in its group."""
    order = groups.argsort(kind="stable")
    running = np.cumsum(values[order]) - values[order]
    sums = np.empty_like(values)
    sums[order] = running - running[np.searchsorted(groups[order], groups[order])]
    return sums


def change_p(months: Floats, lows: Floats, highs: Floats, slope: float, split: float) -> float:
    """The two-sided test for a bend at month `split`, which must be chosen in advance.

    It regresses the ranks at the fitted `slope` on 1, the date, and the time since `split`.
    """
    from scipy.special import stdtr

    ranks, since = ranks_at(months, lows, highs, slope), months - split
    design = np.stack([np.ones_like(since), since, np.maximum(since, 0)], axis=1)
    inverse, degrees = np.linalg.pinv(design), len(months) - 3
    fitted = inverse @ ranks
    variance = np.sum((ranks - design @ fitted) ** 2) / degrees * (inverse[2] @ inverse[2])
    return float(2 * stdtr(degrees, -abs(fitted[2]) / np.sqrt(max(variance, _NOTHING**2))))
