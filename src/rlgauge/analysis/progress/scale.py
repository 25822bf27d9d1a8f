"""Atari beyond the crossings: frames used, speed, best scores and the Pareto front."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.analysis.trend.fits import Trend, fit_trend
from rlgauge.analysis.trend.histories import headline_point
from rlgauge.analysis.trend.paper import load_paper
from rlgauge.catalog.entry import Entry
from rlgauge.catalog.record import Edition
from rlgauge.catalog.schema import Headline
from rlgauge.model.crossing import Status
from rlgauge.model.history import DAYS_PER_MONTH, History, to_months
from rlgauge.stats.frontier import doubling_months, pareto_front

FULL, SMALL = load_paper().full_suite, load_paper().small_suite
STANDARD_FRAMES = 200e6
_NEARLY_AS_LONG = 1.05
_FRAMES_PER_DAY = 60 * 3600 * 24
# Where the front looks at a curve. Any choice is arbitrary; this one is even on a log axis.
_CURVE_FRAMES = np.outer(10.0 ** np.arange(5, 12), [1, 2, 5]).ravel()


@dataclass(frozen=True)
class Run:
    """A median score after so many frames.

    Attributes:
        hours: Wall-clock time, where known.
        from_curve: It was read off a learning curve, and is no headline.
    """

    entry: Entry
    frames: float
    score: float
    hours: float | None = None
    verified: bool = True
    from_curve: bool = False

    @property
    def game_days(self) -> float:
        """The same frames, played at the console's speed."""
        return self.frames / _FRAMES_PER_DAY

    @property
    def game_years(self) -> float:
        """`game_days` in years."""
        return self.game_days / DAYS_PER_MONTH / 12

    @property
    def frames_per_second(self) -> float:
        """The speed of training; NaN if its duration is unknown."""
        return self.frames / (self.hours * 3600) if self.hours else math.nan


def _medians(edition: Edition, benchmark: str) -> list[tuple[Entry, Headline]]:
    # Scores from human starts are on another scale.
    return [
        (entry, headline)
        for entry in edition.headlines.get(benchmark, ())
        for headline in entry.headlines
        if headline.task == "median"
        and entry.protocol.starts != "human"
        and entry.date <= (edition.until or entry.date)
    ]


def headline_runs(edition: Edition, benchmark: str = FULL) -> list[Run]:
    """The headline medians whose frames are known, by date."""
    return [
        Run(entry, headline.frames, headline.score, headline.hours, headline.verified)
        for entry, headline in _medians(edition, benchmark)
        if headline.frames
    ]


@dataclass(frozen=True)
class FramesUsed:
    """Figure 1a: the first run, and every later one that did not use the standard budget.

    Attributes:
        doubling_months: From the first run to the largest, as the paper reckons it.
        fitted_months: From least squares through the runs that used more than any before.
    """

    runs: Sequence[Run]
    largest: Run
    doubling_months: float
    fitted_months: float


def frames_used(edition: Edition) -> FramesUsed:
    """How fast the largest training runs grew."""
    first, *later = headline_runs(edition)
    runs = [first, *(run for run in later if run.frames != STANDARD_FRAMES)]
    months = np.array([to_months(run.entry.date) for run in runs])
    bits = np.log2([run.frames for run in runs])
    top, growing = int(bits.argmax()), bits >= np.maximum.accumulate(bits)
    if months[top] == months[0]:
        return FramesUsed(runs, runs[top], math.inf, math.inf)
    return FramesUsed(
        runs,
        runs[top],
        doubling_months((bits[0] - bits[top]) / (months[top] - months[0])),
        doubling_months(-np.polyfit(months[growing], bits[growing], 1)[0]),
    )


@dataclass(frozen=True)
class BestScores:
    """Figure 1b: the best median within the standard budget, and with any number of frames."""

    standard: Trend
    unrestricted: Trend

    @property
    def share_by_slopes(self) -> float:
        """The share of progress owed to more samples, by the two `jumps` fits, as in the paper."""
        return 1 - self.unrestricted.months("jumps") / self.standard.months("jumps")

    @property
    def share_by_records(self) -> float:
        """The same from the two last records: the share of doublings that needed more frames."""
        gained = self.unrestricted.best[0] - self.unrestricted.best[-1]
        return float((self.standard.best[-1] - self.unrestricted.best[-1]) / gained)


def best_scores(edition: Edition, reps: int, seed: int) -> BestScores:
    """The two trends in the median score."""
    medians = _medians(edition, FULL)
    points = [(headline_point(entry, h), h.frames or math.inf) for entry, h in medians]
    whole = History(
        benchmark=FULL,
        task="median",
        quantity="score",
        results=tuple(point for point, _ in points),
        until=edition.until or max(entry.date for entry, _ in medians),
    )
    standard = tuple(point for point, frames in points if frames <= STANDARD_FRAMES)
    return BestScores(
        *(fit_trend(h, reps, seed) for h in (replace(whole, results=standard), whole))
    )


def _curve_runs(entry: Entry) -> list[Run]:
    curve = next((curve for curve in entry.curves() if curve.task == "median"), None)
    if curve is None:
        stated = [r.stored("median") for r in entry.readings if r.primary]
        reached = [c for crossings in stated for c in crossings if c.status is Status.REACHED]
        places = [(crossing.samples or 0, crossing.score) for crossing in reached]
    else:
        # A plot does not resolve the first hundredth of its axis.
        first = max(curve.x[0], curve.x[-1] / 100)
        frames = [*(x for x in _CURVE_FRAMES if first <= x < curve.x[-1]), curve.x[-1]]
        places = [(float(x), float(np.interp(x, curve.x, curve.score))) for x in frames]
    return [Run(entry, frames, score, from_curve=True) for frames, score in places if frames]


def _front(runs: Sequence[Run], benchmark: str) -> list[Run]:
    own = [run for run in runs if run.entry.benchmark == benchmark]
    frames, scores = np.array([(run.frames, run.score) for run in own]).reshape(-1, 2).T
    return [own[index] for index in pareto_front(frames, scores)]


def pareto_fronts(edition: Edition) -> dict[int, list[Run]]:
    """Figure 2b: the front at the end of each year in which it moved.

    Medians over 26 games come first, on a front of their own: they beat no median over 57.
    """
    runs = [*headline_runs(edition), *headline_runs(edition, SMALL)]
    fewest = min(run.frames for run in runs)
    entries = [e for e in edition.trends.get(FULL, ()) if e.protocol.starts != "human"]
    entries += [entry for entry in edition.trends.get(SMALL, ()) if entry.study]
    runs += [run for entry in entries for run in _curve_runs(entry) if run.frames >= fewest]
    until = edition.until or datetime.date.max
    runs = sorted(
        (r for r in runs if r.score >= 1 and r.entry.date <= until), key=lambda r: r.entry.date
    )
    fronts: dict[int, list[Run]] = {}
    for year in dict.fromkeys(run.entry.date.year for run in runs):
        known = [run for run in runs if run.entry.date.year <= year]
        front = [run for name in (SMALL, FULL) for run in _front(known, name)]
        if any(run.entry.date.year == year for run in front):
            fronts[year] = front
    return fronts


@dataclass(frozen=True)
class Gap:
    """A headline median beside the peak of the same result's curve, within the same frames."""

    entry: Entry
    headline: float
    peak: float

    @property
    def shortfall(self) -> float:
        """The share of the headline that the curve never reaches."""
        return 1 - self.peak / self.headline


def headline_gaps(edition: Edition) -> list[Gap]:
    """Section 6.1, for each result that has both. A later headline is of a longer run."""
    gaps: dict[Entry, Gap] = {}
    for run in headline_runs(edition):
        peak = run.entry.peak("median")
        for curve in run.entry.curves():
            if curve.task == "median" and curve.x[0] < run.frames < curve.x[-1] / _NEARLY_AS_LONG:
                peak = float(curve.score[curve.x <= run.frames].max())
        if peak is not None and run.frames <= STANDARD_FRAMES and run.score > 0:
            gaps.setdefault(run.entry, Gap(run.entry, run.score, peak))
    return list(gaps.values())
