"""The 2020 trends held against what came after them, and the spells without a record."""

import datetime
import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from rlgauge.analysis.trend.fits import Line, Trend
from rlgauge.model.history import History, Point, to_months
from rlgauge.stats import frontier
from rlgauge.stats.arrays import Floats
from rlgauge.stats.frontier import Fit

FIT: Fit = "all-sota"
"""The main fit of Dorner (2021)."""
MARGINAL_GAIN = 1.25
STAGNATION_MONTHS = 18
_MOST_DOUBLINGS = 1000  # a float holds no more


def gain_over(months: float, doubling: float) -> float:
    """The factor that a doubling time gives in so many months."""
    return math.exp2(min(months / doubling if doubling else math.inf, _MOST_DOUBLINGS))


def extended(line: Line, months: Floats) -> tuple[Floats, Floats, Floats]:
    """The line's cost at these months, and the central 95% of the resampled lines there."""
    slopes, intercepts = line.replicates
    # A replicate in which nothing reaches the score foretells that nothing will.
    drawn = np.nan_to_num(intercepts, nan=np.inf, posinf=np.inf) + np.outer(months, slopes)
    low, high = np.quantile(drawn, [0.025, 0.975], axis=1, method="inverted_cdf")
    return line.intercept + line.slope * months, low, high


@dataclass(frozen=True, kw_only=True)
class Hindsight:
    """An earlier trend held against what came after it.

    Attributes:
        date: Of the last later result with a reading. Nothing is claimed beyond it.
        standing: The record at the end of the earlier trend.
        best: The record at `date`.
        forecast: The earlier line's frames at `date`, and their 95% interval.
        promised_gain: The factor that the published doubling time gives by `date`.
        unresolved: Later results whose bounds would allow a lower record.
    """

    then: Trend
    now: Trend
    date: datetime.date
    later: tuple[Point, ...]
    standing: Point
    best: Point
    forecast: tuple[float, float, float]
    promised_gain: float
    unresolved: tuple[Point, ...]

    @property
    def months(self) -> float:
        """From the end of the earlier trend to `date`."""
        return to_months(self.date) - self.then.history.end

    @property
    def gain(self) -> float:
        """How many times fewer samples the record needs now."""
        return self.gain_without(())

    def gain_without(self, names: Collection[str]) -> float:
        """The same if these later results had not come."""
        kept = [self.standing, *(point for point in self.later if point.name not in names)]
        values = [point.value for point in kept if point.value]
        return values[0] / min(values)


def hindsight(then: Trend, now: Trend, published_months: float) -> Hindsight | None:
    """None if there was no trend then, or no result has been read since."""
    until = then.history.until
    later = tuple(p for p in now.history.points if p.date > until and p.status is not None)
    if not (then.lines and later):
        return None
    last = to_months(later[-1].date)
    costs = np.concatenate(extended(then.lines[FIT], np.array([last])))
    middle, low, high = now.history.value_at(costs).tolist()
    best = now.records[-1]
    return Hindsight(
        then=then,
        now=now,
        date=later[-1].date,
        later=later,
        standing=[record for record in now.records if record.date <= until][-1],
        best=best,
        forecast=(middle, low, high),
        promised_gain=gain_over(last - then.history.end, published_months),
        unresolved=tuple(p for p in later if p.limits and p.limits[0] < (best.value or 0)),
    )


@dataclass(frozen=True)
class Spell:
    """A time in which the record fell only marginally. With no `ended_by` it still lasts."""

    history: History
    start: Point
    ended_by: Point | None
    months: float
    publications: int


def stagnations(trend: Trend) -> list[Spell]:
    """The long spells. The last ends at the last result with a reading, not at the end date."""
    history = trend.history
    read = [point for point in history.points if point.status is not None]
    if not trend.lines:
        return []
    by_month = {to_months(record.date): record for record in trend.records}
    end, margin = to_months(read[-1].date), math.log2(MARGINAL_GAIN)
    spells = frontier.stagnations(history.months, history.costs, end, margin)
    return [
        Spell(
            history,
            by_month[first],
            by_month[last] if index + 1 < len(spells) else None,
            last - first,
            sum(first < to_months(point.date) <= last for point in read),
        )
        for index, (first, last) in enumerate(spells)
        if last - first >= STAGNATION_MONTHS
    ]
