"""How often the trend's tests and intervals are right, in seeded simulations."""

import math

import numpy as np
from harness import report

from rlgauge.stats.frontier import fit_lines
from rlgauge.stats.frontier_chance import (
    doubling_interval,
    resampled_lines,
    share_as_low,
    shuffled_slopes,
)
from rlgauge.stats.frontier_ranks import change_p, rank_slope

FIELDS, LINE_FIELDS, REPS = 4000, 1000, 199
PAPERS, MONTHS = 13, 57


def field(rng, kind, papers, months, trend):
    """Dates, and the limits of each result in log2. `trend(dates)` gives the doublings gained."""
    dates = np.sort(rng.uniform(0, months, papers))
    if kind == "base":
        costs = np.where(rng.random(papers) < 0.2, np.nan, rng.normal(25 - trend(dates)))[None]
        return dates, costs, costs
    is_weak = rng.random(papers) < 0.6
    costs = 25 + rng.standard_t(3, papers) / math.sqrt(3)
    if kind == "stale":
        costs -= trend(np.where(is_weak, rng.uniform(0, dates), dates))
    else:
        costs += is_weak * rng.exponential(2, papers) - trend(dates)
    offsets = np.linspace(-2, 2, 8)[:, None] if kind == "suite" else np.zeros((1, 1))
    costs = costs + offsets
    if kind == "suite":
        costs = np.where(rng.random(costs.shape) < 0.25, np.nan, rng.normal(costs, 0.6))
    budget = rng.normal(27.5 - trend(dates) / 2)
    first = budget - 6.6  # the first evaluation, at a hundredth of the budget
    lows = np.where(costs < first, -np.inf, np.minimum(costs, budget))
    return dates, lows, np.where(costs > budget, np.inf, np.maximum(costs, first))


def read(dates, lows, highs):
    """Without the papers that have no limit on any pair, as `trend` leaves them out."""
    kept = ~np.isnan(lows).all(axis=0)
    return dates[kept], lows[:, kept], highs[:, kept]


def by_ranks(kind, doubling):
    rng, found = np.random.default_rng(0), []
    for _ in range(FIELDS):
        arrays = read(*field(rng, kind, PAPERS, MONTHS, lambda dates: dates / doubling))
        found.append(rank_slope(*arrays))
    one_sided = 100 * np.mean([item.one_sided_p < 0.05 for item in found])
    two_sided = 100 * np.mean([item.high < 0 for item in found])
    held = 100 * np.mean([item.low <= -1 / doubling <= item.high for item in found])
    is_flat, is_promised = math.isinf(doubling), kind != "stale" or math.isinf(doubling)
    case = f"{kind}, {'no progress' if is_flat else f'{doubling} months'}"
    limit = {"at_most": 6} if is_flat else {"at_least": 75} if is_promised else {}
    report(f"{case}: progress found (%)", one_sided, **limit)
    report(f"{case}: clear progress found (%)", two_sided)
    report(f"{case}: interval holds the truth (%)", held, at_least=93 if is_promised else None)


def by_line(doubling):
    """The all-sota line, for comparison. Its interval is open where chance explains it."""
    rng, found, held = np.random.default_rng(0), [], []
    for _ in range(LINE_FIELDS):
        dates, (costs,), _ = field(rng, "base", PAPERS, MONTHS, lambda dates: dates / doubling)
        arrays = dates, np.where(np.isnan(costs), np.inf, costs), MONTHS
        p = share_as_low(fit_lines(*arrays).slope, shuffled_slopes(*arrays, REPS, rng))[0]
        low, high = doubling_interval(resampled_lines(*arrays, REPS, rng).slope[0])
        found.append(p <= 0.05)
        held.append(low <= doubling <= (high if p <= 0.05 else math.inf))
    case = f"all-sota line, {'no progress' if math.isinf(doubling) else f'{doubling} months'}"
    report(f"{case}: progress found (%)", 100 * np.mean(found))
    report(f"{case}: interval holds the truth (%)", 100 * np.mean(held))


def changes(kind, last_month):
    rng, found = np.random.default_rng(0), []
    for _ in range(FIELDS // 2):
        drawn = field(rng, kind, 2 * PAPERS, 2 * MONTHS, lambda t: np.minimum(t, last_month) / 12)
        slope = rank_slope(*read(*drawn)).slope
        found.append(not math.isnan(slope) and change_p(*read(*drawn), slope, MONTHS) < 0.05)
    is_steady = last_month > MONTHS
    case = f"{kind}, {'steady' if is_steady else 'a halt'}: change of pace found (%)"
    report(case, 100 * np.mean(found), at_most=7 if is_steady else None)


if __name__ == "__main__":
    for name in ("base", "heavy", "suite", "stale"):
        for true_months in (math.inf, 12):
            by_ranks(name, true_months)
        for halt in (math.inf, MONTHS):
            changes(name, halt)
    for true_months in (math.inf, 12):
        by_line(true_months)
