"""How fast the typical paper improves, on one task or over a benchmark: the trend by ranks."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rlgauge.model.groups import grouped
from rlgauge.model.history import History, Source, to_months
from rlgauge.model.text import counted
from rlgauge.stats.arrays import Floats
from rlgauge.stats.frontier import doubling_months
from rlgauge.stats.frontier_ranks import FEWEST_PAPERS, change_p, rank_slope
from rlgauge.stats.significance import ALPHA

Verdict = Literal["progress", "probable-progress", "no-evidence", "too-few"]
CHANGE_DATE = datetime.date(2020, 8, 10)
"""The last day of Dorner (2021). A date chosen by looking at the results would bias the test."""
_FEWEST_ON_A_SIDE = 3


@dataclass(frozen=True, kw_only=True)
class Pace:
    """The months in which the samples that a typical paper needs halve.

    Attributes:
        dates: Of the papers that have a number or a bound.
        doubling_months: Infinite if the samples needed do not fall; NaN if there is no estimate.
        interval: Its 95% interval. The fast end is 0 where it is open, and the slow end infinite.
        one_sided_p: The test for progress.
        reason: Why there is no interval, or no estimate.
        change_p: The two-sided test for another pace after `CHANGE_DATE`.
        periods: The pace up to that date and after it, where that test could be made.
    """

    dates: tuple[datetime.date, ...]
    doubling_months: float = math.nan
    interval: tuple[float, float] | None = None
    one_sided_p: float | None = None
    reason: str | None = None
    change_p: float | None = None
    periods: "tuple[Pace, Pace] | None" = None

    @property
    def chance_p(self) -> float | None:
        """The test as it agrees with the interval: under 0.05 if that excludes no progress."""
        return None if self.one_sided_p is None else min(2 * self.one_sided_p, 1.0)

    @property
    def verdict(self) -> Verdict:
        """`probable-progress` passes the one-sided test, though the interval is open."""
        if self.one_sided_p is None:
            return "too-few"
        if self.one_sided_p < ALPHA:
            return "progress" if self.one_sided_p < ALPHA / 2 else "probable-progress"
        return "no-evidence"

    @property
    def shows_progress(self) -> bool:
        """Whether it passes the one-sided test."""
        return self.verdict in ("progress", "probable-progress")

    @property
    def has_changed(self) -> bool:
        """Whether one pace would misdescribe the two periods."""
        return self.change_p is not None and self.change_p < ALPHA


def pace(histories: Sequence[History]) -> Pace:
    """The pace of one history, or of several that share their papers."""
    limits: dict[Source, dict[int, tuple[float, float]]] = {}
    for row, history in enumerate(histories):
        for point in history.points:
            if any(map(math.isfinite, ends := history.cost_limits(point))):
                limits.setdefault(point.source, {})[row] = ends
    sources = sorted(limits, key=lambda source: source[::-1])
    ends_by_pair = np.full((2, len(histories), len(sources)), np.nan)
    for column, source in enumerate(sources):
        ends_by_pair[:, list(limits[source]), column] = np.transpose(list(limits[source].values()))
    lows, highs = ends_by_pair
    dates = tuple(date for _, date in sources)
    whole, slope = _fitted(dates, lows, highs)
    split = sum(date <= CHANGE_DATE for date in dates)
    sides = slice(split), slice(split, None)
    if math.isnan(slope) or min(len(set(dates[side])) for side in sides) < _FEWEST_ON_A_SIDE:
        return whole
    before, after = (_fitted(dates[side], lows[:, side], highs[:, side])[0] for side in sides)
    p = change_p(np.array(list(map(to_months, dates))), lows, highs, slope, to_months(CHANGE_DATE))
    return replace(whole, change_p=p, periods=(before, after))


def benchmark_paces(histories: Sequence[History]) -> list[tuple[list[History], Pace]]:
    """Each benchmark's histories with their joint pace. Its higher levels stand apart."""
    groups = grouped(histories, lambda h: (h.benchmark, h.higher, h.quantity))
    return [(own, pace(own)) for own in groups.values()]


def typical_lines(history: History, found: Pace) -> list[tuple[Floats, Floats]]:
    """The months and costs at the ends of a line for each period that shows progress.

    Ranks give only a slope, so each line is laid through the median of the known results.
    """
    lines = []
    for period in found.periods if found.periods and found.has_changed else (found,):
        if period.shows_progress and math.isfinite(period.doubling_months):
            ends = np.array([to_months(period.dates[0]), to_months(period.dates[-1])])
            known = np.isfinite(history.costs) & (history.months.clip(*ends) == history.months)
            heights = (history.costs + history.months / period.doubling_months)[known]
            lines += (
                [(ends, np.median(heights) - ends / period.doubling_months)] if known.any() else []
            )
    return lines


def _fitted(dates: tuple[datetime.date, ...], lows: Floats, highs: Floats) -> tuple[Pace, float]:
    if len(dates) < FEWEST_PAPERS:
        few = f"it needs {FEWEST_PAPERS} papers with a number or a bound, and has {len(dates)}"
        return Pace(dates=dates, reason=few), math.nan
    if dates[0] == dates[-1]:
        return Pace(
            dates=dates, reason=f"all {counted(len(dates), 'paper')} share a date"
        ), math.nan
    found = rank_slope(np.array(list(map(to_months, dates))), lows, highs)
    is_known = not math.isnan(found.slope)
    fitted = Pace(
        dates=dates,
        doubling_months=doubling_months(found.slope) if is_known else math.nan,
        interval=(doubling_months(found.low), doubling_months(found.high)),
        one_sided_p=found.one_sided_p,
        reason=None if is_known else "too many results are known only as bounds",
    )
    return fitted, found.slope
