"""How many samples a curve needs to reach a score, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Crossing, Status, classify
from rlgauge.model.curves import Floats
from rlgauge.stats import suite, typical
from rlgauge.stats.crossing import (
    STEADY_FACTOR,
    Rule,
    count_unreached,
    crossings,
    first_crossing,
    highest_score,
    monotone_fit,
)
from rlgauge.stats.intervals import Interval, combined, pooled_variance, t_quantile

Seeds = Literal["runs", "usual spread"]
"""Where an interval's spread over seeds comes from: the runs or their band, or `stats.typical`."""

DEFAULT_WINDOW_SHARE = 0.1
_FITTED_RULES = ("steady", "monotone")
_NEVER_REPS, _NEVER_VALUES = 200, 500_000
_SAME_SHARE = 0.01


@dataclass(frozen=True, kw_only=True)
class Method:
    """How crossings are found. `window` is the sustained rule's, in the unit of x."""

    rule: Rule = "steady"
    window: float | None = None
    seed: int = 0
    reps: int = 2000

    def for_budget(self, budget: float) -> "Method":
        """With the sustained rule's window set, if the user left it open."""
        if self.rule == "sustained" and self.window is None:
            return replace(self, window=DEFAULT_WINDOW_SHARE * budget)
        return self


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurement:
    """A crossing, and what is needed to judge it.

    Attributes:
        seeds: How the interval allows for seeds; None if it does not.
        first: The crossing by the `first` rule; infinite if there is none.
        monotone: The same by the `monotone` rule.
        dropped: The crossing if runs were dropped once they end, where that differs.
        never_share: The share of replicates that never reach the score.
        freedom: The interval's degrees of freedom; infinite where unknown.
    """

    series: Series
    method: Method
    crossing: Crossing
    seeds: Seeds | None
    first: float
    monotone: float
    dropped: float | None
    never_share: float | None
    freedom: float

    @property
    def interval(self) -> str | None:
        """What `low` and `high` allow for."""
        return interval_kind(self.seeds, is_figure=self.series.precision is not None)


def interval_kind(seeds: Seeds | None, *, is_figure: bool) -> str | None:
    """`runs`, `reading`, `runs and reading`, ..."""
    return " and ".join(part for part in (seeds, is_figure and "reading") if part) or None


class _Spread(NamedTuple):
    interval: Interval | None = None
    never_share: float | None = None
    freedom: float = math.inf


def seeds_behind(series: Series) -> Seeds | None:
    """What is known of the spread over seeds. One run, or copies of it, says nothing."""
    if series.can_resample or series.stated_interval:
        return "runs"
    return "usual spread" if series.is_summary else None


def peak(series: Series, method: Method | None = None) -> float:
    """The best score that the curve reaches by the rule."""
    method, start = (method or Method()).for_budget(series.x[-1]), _untrained_points(series)
    rising = series.sign * series.score[start:]
    return series.sign * highest_score(series.x[start:], rising, method.rule, method.window or 0)


def measure_series(
    series: Series,
    scores: Sequence[float],
    method: Method | None = None,
    *,
    needs_interval: bool = False,
) -> list[Measurement]:
    """Measure each score. All scores share one set of replicates.

    With `needs_interval`, a single run too is taken to have the usual spread over seeds.
    """
    method = (method or Method()).for_budget(series.x[-1])
    levels = np.array(scores, dtype=float)
    estimates, first, monotone = (
        _cross(series, series.score[None], levels, replace(method, rule=rule))[:, 0]
        for rule in (method.rule, "first", "monotone")
    )
    seeds = seeds_behind(series) or ("usual spread" if needs_interval else None)
    spreads = _spreads(series, levels, estimates, method) if seeds else [_Spread()] * len(levels)
    dropped: list[float | None] = [None] * len(levels)
    if going := series.without_ended_runs:
        others = _cross(going, going.score[None], levels, method)[:, 0]
        differing = np.flatnonzero(~np.isclose(others, estimates, rtol=_SAME_SHARE, atol=0))
        wider = _spreads(going, levels[differing], others[differing], method)
        for index, other in zip(differing, wider, strict=True):
            ends = [*(spreads[index].interval or ()), *(other.interval or ())]
            spreads[index] = spreads[index]._replace(interval=seeds and (min(ends), max(ends)))
            dropped[index] = float(others[index])
    return [
        Measurement(
            series=series,
            method=method,
            crossing=_crossing(series, levels[i].item(), estimates[i].item(), spread, method),
            seeds=seeds,
            first=float(first[i]),
            monotone=float(monotone[i]),
            dropped=dropped[i],
            never_share=spread.never_share,
            freedom=spread.freedom,
        )
        for i, spread in enumerate(spreads)
    ]


def evaluation_gap(series: Series, samples: float) -> Interval:
    """The evaluations on either side of `samples`, in a typical run. Filled points are not seen."""
    gaps = []
    for curve in series.curves:
        x = curve.x if curve.bridged is None else curve.x[~curve.bridged]
        if 0 < (after := int(x.searchsorted(samples))) < x.size and x[after - 1] > 0:
            gaps.append(x[after - 1 : after + 1])
    before, later = np.median(gaps, axis=0) if gaps else (samples, samples)
    return float(before), float(later)


def _untrained_points(series: Series) -> int:
    return int(series.x[0] == 0)


def _seen(series: Series) -> Interval:
    return float(series.x[_untrained_points(series)]), float(series.x[-1])


def _cross(series: Series, curves: Floats, scores: Floats, method: Method) -> Floats:
    start, sign = _untrained_points(series), series.sign
    rising = sign * curves[:, start:]
    return crossings(series.x[start:], rising, sign * scores, method.rule, method.window or 0)


def _spreads(series: Series, scores: Floats, estimates: Floats, method: Method) -> list[_Spread]:
    """Each interval runs from where a 95% band's better edge crosses to where its worse does."""
    if not scores.size:
        return []
    if series.can_resample:
        return _spreads_of_runs(series, scores, estimates, method)
    speed_reach, freedom = 0.0, stated_freedom(series)
    if not (band := series.stated_interval):
        freedom = typical.FREEDOM
        reach = t_quantile(freedom) / math.sqrt(assumed_runs(series))
        fit = monotone_fit(series.sign * series.score)[0]
        error = reach * typical.LEVEL_SD * (fit - fit[0])
        band, speed_reach = (series.score - error, series.score + error), reach * typical.SPEED_SD
    ends = np.sort(_cross(series, np.array(band), scores, method))
    return [
        _Spread(_interval(series, estimate, (early, late), speed_reach), None, freedom)
        for estimate, (early, late) in zip(estimates, ends, strict=True)
    ]


def assumed_runs(series: Series) -> float:
    """How many runs on one task a curve is as steady as."""
    return typical.effective_runs(series.seeds, series.tasks)


def stated_freedom(series: Series) -> float:
    """The degrees of freedom behind a summary's own 95% band."""
    return (series.runs or 1) - 1 or math.inf


def _spreads_of_runs(
    series: Series, scores: Floats, estimates: Floats, method: Method
) -> list[_Spread]:
    start = _untrained_points(series)
    x, starts = series.x[start:], np.arange(start, series.x.size)
    if method.rule in _FITTED_RULES:
        # The fit averages each flat stretch, so only what lasts that long is its error.
        starts = start + monotone_fit(series.sign * series.score[start:])[1]
    variance = series.averaged(starts).variance(method.seed, method.reps)
    variance = np.repeat(variance, np.diff(starts, append=series.x.size))
    error = np.pad(np.sqrt(pooled_variance(x, variance)), (start, 0))
    points = series.x.searchsorted(np.minimum(estimates, x[-1])).tolist()
    freedoms = suite.degrees_of_freedom(series.blocks, series.aggregate, points, method.seed)
    any_run, every_run = _crossings_of_extremes(series, scores, method)
    allowed, never = _allowed(x, any_run, every_run), np.isinf(any_run).astype(float)
    if (unsure := np.isfinite(any_run) & np.isinf(every_run)).any():
        never[unsure] = _never_shares(series, scores[unsure], method)
    spreads = []
    for index, freedom in enumerate(freedoms):
        band = series.score + np.outer((-1, 1), t_quantile(freedom) * error)
        early, late = np.sort(_cross(series, band, scores[[index]], method)[0])
        low, high = _interval(series, estimates[index], (early, late))
        interval = max(low, allowed[index][0]), min(high, allowed[index][1])
        spreads.append(_Spread(interval, float(never[index]), freedom))
    return spreads


def _never_shares(series: Series, scores: Floats, method: Method) -> Floats:
    """It needs whole curves, and no interval rests on it, so long ones get fewer replicates."""
    if method.rule in _FITTED_RULES:  # the others turn on single points
        series = series.probed
    values = sum(map(len, series.blocks)) if series.aggregate == "iqm" else len(series.blocks)
    affordable = _NEVER_VALUES // (series.x.size * values)
    reps, start = min(method.reps, max(affordable, _NEVER_REPS)), _untrained_points(series)
    x, levels, window = series.x[start:], series.sign * scores, method.window or 0
    counts = (
        count_unreached(x, series.sign * chunk[:, start:], levels, method.rule, window)
        for chunk in series.replicates(method.seed, reps)
    )
    return np.asarray(sum(counts) / reps)


def _crossings_of_extremes(series: Series, scores: Floats, method: Method) -> tuple[Floats, Floats]:
    """When the best of the runs first touches each score, and when the worst has crossed it."""
    best, worst = (
        suite.suite_curve([pick.reduce(b)[None] for b in series.blocks], series.aggregate)[None]
        for pick in (np.fmax, np.fmin)[:: series.sign]
    )
    touched = _cross(series, best, scores, Method(rule="first"))
    return touched[:, 0], _cross(series, worst, scores, method)[:, 0]


def _allowed(x: Floats, any_run: Floats, every_run: Floats) -> list[Interval]:
    """No end lies well before any run is at the score, or well after all of them are.

    With two or three runs, a t-interval can. The margin is for the seeds that were not run.
    """
    touched = x.searchsorted(any_run)
    before = x.searchsorted(x[touched.clip(max=x.size - 1)] / STEADY_FACTOR, "right") - 1
    after = x.searchsorted(STEADY_FACTOR * every_run)
    lows = np.where(touched > 0, x[before.clip(min=0)], 0)
    return list(zip(lows.tolist(), np.append(x, math.inf)[after].tolist(), strict=True))


def _interval(series: Series, estimate: float, band: Interval, speed_reach: float = 0) -> Interval:
    """Add what the band leaves out: the gap between evaluations, and any assumed spread.

    An end is open (0 or infinity) if it lies before the first evaluation or after the last.
    """
    start, end = _seen(series)
    early, late = min(band[0], estimate), max(band[1], estimate)
    # Where the band was seen to miss the score, no gap can hide a crossing.
    least = 0.0 if early <= start else evaluation_gap(series, early)[0]
    most = evaluation_gap(series, late)[1]
    if math.isinf(estimate):
        return min(least, end), math.inf
    low, high = combined(estimate, (early, late), evaluation_gap(series, estimate))
    # An end is interpolated too, so it goes at least half-way to the evaluation beyond it.
    low, high = min(low, math.sqrt(early * least)), max(high, math.sqrt(late * most))
    usual = estimate * math.exp(-speed_reach), estimate * math.exp(speed_reach)
    low, high = combined(estimate, (max(low, least), min(high, most)), usual)
    return low, high if high <= end * (1 + 1e-9) else math.inf


def _crossing(
    series: Series, score: float, estimate: float, spread: _Spread, method: Method
) -> Crossing:
    precision, interval = series.precision, spread.interval
    if precision and series.lower_is_better:
        floor = precision.score_floor
        precision = replace(precision, score_ceiling=None if floor is None else -floor)
    crossing = classify(series.sign * score, estimate, _seen(series), precision)
    crossing = replace(crossing, score=score, unit=series.unit)
    if crossing.status is Status.CANNOT_TELL:
        return crossing
    if precision:
        interval = _with_reading_error(series, score, estimate, interval, method)
    if crossing.status is Status.UPPER_BOUND:
        interval = interval and (0.0, interval[1])
        line, level = series.sign * series.score[None, :2], series.sign * score
        if _untrained_points(series) and line[0, 0] < level <= line[0, 1]:
            between = first_crossing(series.x[:2], line, level)
            crossing = replace(crossing, interpolated=float(between[0]))
    low, high = interval or (math.inf, math.inf)
    return replace(crossing, low=_finite(low), high=_finite(high))


def _with_reading_error(
    series: Series, score: float, estimate: float, interval: Interval | None, method: Method
) -> Interval:
    """Widen each side by the crossing's movement when the score and x move by their errors."""
    assert series.precision
    error, (start, end) = series.precision, _seen(series)
    moved = np.array([score - error.score, score + error.score])
    early, late = np.sort(_cross(series, series.score[None], moved, method)[:, 0])
    early = 0.0 if early <= start else min(early, end) * (1 - error.x_fraction) - error.x
    late = late * (1 + error.x_fraction) + error.x
    centre = min(estimate, end)
    low, high = interval or evaluation_gap(series, centre)
    return max(float(low - (centre - early)), 0.0), float(high + (late - centre))


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
