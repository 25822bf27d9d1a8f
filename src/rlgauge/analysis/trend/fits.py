"""How fast the state of the art improves on one task, and how sure that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rlgauge.analysis.trend.options import Method
from rlgauge.analysis.trend.pace import Pace, pace
from rlgauge.model.history import History, Point
from rlgauge.stats import frontier, frontier_chance
from rlgauge.stats.arrays import Floats
from rlgauge.stats.frontier import FITS, Fit, doubling_months
from rlgauge.stats.frontier_bounds import slope_range
from rlgauge.stats.significance import ALPHA


@dataclass(frozen=True, kw_only=True)
class Line:
    """One fit. A doubling time is infinite where the frontier does not fall.

    Attributes:
        interval: The 95% interval of the doubling time, open where chance explains the fit.
        flat_share: The share of replicates with no progress.
        bounds: The doubling times that results known only as bounds allow, if they matter.
            The fit's own is among them, though it counts some of those results as no record.
        replicates: The slope and the intercept of each resampled line.
    """

    slope: float
    intercept: float
    points: int
    interval: tuple[float, float]
    flat_share: float
    chance_p: float
    bounds: tuple[float, float] | None
    replicates: tuple[Floats, Floats] = field(repr=False)

    @property
    def doubling_months(self) -> float:
        """Months for the samples needed to halve, or for the score to double."""
        return doubling_months(self.slope)


@dataclass(frozen=True, eq=False)
class Trend:
    """A history and its three fits, of which there are none if it has fewer than two dates."""

    history: History
    lines: Mapping[Fit, Line]

    @cached_property
    def pace(self) -> Pace:
        """The trend by ranks."""
        return pace([self.history])

    def months(self, fit: Method) -> float:
        """One fit's doubling time; NaN if the history is too thin."""
        if fit == "ranks":
            return self.pace.doubling_months
        return self.lines[fit].doubling_months if self.lines else np.nan

    @cached_property
    def best(self) -> Floats:
        """The state of the art at each point, as a cost."""
        return frontier.state_of_the_art(self.history.months, self.history.costs)

    @cached_property
    def records(self) -> tuple[Point, ...]:
        """The points that set a record, by date."""
        if not self.history.points:
            return ()
        flags = frontier.sets_record(self.history.months, self.history.costs)
        return tuple(point for point, flag in zip(self.history.points, flags, strict=True) if flag)

    @property
    def record(self) -> Point | None:
        """The standing record."""
        return self.records[-1] if self.records else None

    @cached_property
    def unmodified_record(self) -> Point | None:
        """The standing record without results from modified environments."""
        return Trend(self.history.keeping(lambda point: not point.modified), {}).record

    @cached_property
    def unresolved(self) -> tuple[Point, ...]:
        """The points known only as bounds that allow them to lower the frontier."""
        history = self.history
        return tuple(
            point
            for point, best in zip(history.points, self.best, strict=True)
            if point.limits and history.cost(point.limits[0]) < best
        )


def plain_fits(history: History, fits: Sequence[Method] = FITS) -> dict[Method, float]:
    """The doubling times alone; NaN if the history is too thin."""
    months: dict[Method, float] = dict.fromkeys(FITS, np.nan)
    if history.dates >= 2:
        slopes = frontier.fit_lines(history.months, history.costs, history.end).slope
        months = dict(zip(FITS, map(doubling_months, slopes), strict=True))
    return {fit: pace([history]).doubling_months if fit == "ranks" else months[fit] for fit in fits}


def fit_trend(history: History, reps: int, seed: int) -> Trend:
    """Fit, resample and test. The draws depend on the seed alone, not on what else is fitted."""
    if history.dates < 2:
        return Trend(history, {})
    arrays = history.months, history.costs, history.end
    rng = np.random.default_rng(seed)
    fitted = frontier.fit_lines(*arrays)
    drawn = frontier_chance.resampled_lines(*arrays, reps, rng)
    shuffled = frontier_chance.shuffled_slopes(*arrays, reps, rng)
    chance_p = frontier_chance.share_as_low(fitted.slope, shuffled)
    intervals = [frontier_chance.doubling_interval(slopes) for slopes in drawn.slope]
    bounds = _bounds(history, fitted.slope) if Trend(history, {}).unresolved else [None] * len(FITS)
    lines = {
        fit: Line(
            slope=float(fitted.slope[index]),
            intercept=float(fitted.intercept[index]),
            points=int(fitted.points[index]),
            interval=(intervals[index][0], np.inf) if chance_p[index] > ALPHA else intervals[index],
            flat_share=float((drawn.slope[index] >= 0).mean()),
            chance_p=float(chance_p[index]),
            bounds=bounds[index],
            replicates=(drawn.slope[index], drawn.intercept[index]),
        )
        for index, fit in enumerate(FITS)
    }
    return Trend(history, lines)


def _bounds(history: History, fitted: Floats) -> list[tuple[float, float]]:
    lowest, highest = np.array(
        [[history.cost(end) for end in p.limits or (p.value, p.value)] for p in history.points]
    ).T
    slopes = np.column_stack([slope_range(history.months, lowest, highest, history.end), fitted])
    return [(doubling_months(own.min()), doubling_months(own.max())) for own in slopes]
