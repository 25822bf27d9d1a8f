"""What one algorithm's scores come to: aggregates, a profile and a learning curve."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.analysis.scores.normalised import Normalised
from rlgauge.analysis.series import make_series
from rlgauge.model.curves import Floats, Spread
from rlgauge.model.errors import InputError
from rlgauge.model.remarks import Remarks
from rlgauge.model.text import counted, listing
from rlgauge.model.units import Unit
from rlgauge.stats import aggregates, profiles
from rlgauge.stats.aggregates import AGGREGATES, HUMAN_PERCENT
from rlgauge.stats.intervals import Interval
from rlgauge.stats.stratified import Resampled, estimate_aggregates
from rlgauge.suites.references import choose_reference
from rlgauge.suites.subsets import ATARI_5_WEIGHTS

_CURVE_POINTS = 200
_CURVE_REPS = 2000
_THRESHOLDS = 81


@dataclass(frozen=True)
class Resampling:
    """How intervals are drawn."""

    seed: int = 0
    reps: int = 2000
    interval: str = "t"

    def generator(self, *names: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that one more algorithm changes no other."""
        keys = (zlib.crc32(name.encode(errors="replace")) for name in names)
        return np.random.default_rng([self.seed, *keys])


@dataclass(frozen=True)
class Value:
    """A number with its 95% interval, if it has one."""

    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def within(cls, value: float, interval: Interval | None) -> "Value":
        """From a number and an interval."""
        return cls(value, *(interval or (None, None)))


@dataclass(frozen=True, eq=False)
class Line:
    """A curve with its pointwise 95% band."""

    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None
    unit: Unit | None = None


@dataclass(frozen=True, kw_only=True)
class TaskScore:
    """One algorithm on one task.

    Attributes:
        score: The mean as it was given; None if it came normalised.
        normalised: The same in percent; None for raw scores.
        capped: That, held between 0 and 100.
        sd: The standard deviation of `score`, or else of `normalised`.
        count: How many runs or episodes it is `over`.
    """

    task: str
    score: float | None
    normalised: float | None
    capped: float | None
    sd: float | None
    sem: float | None
    count: int | None
    over: str | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Standing:
    """One algorithm over its tasks.

    Attributes:
        estimate: The leading aggregate with its replicates, for comparisons.
        above_human: Tasks whose mean is at or above the human score.
        capped_mean: The mean with each task held between 0 and 100%.
        atari_5: The 57-game median as five games predict it.
    """

    scores: Normalised
    aggregates: Mapping[str, Value]
    tasks: Sequence[TaskScore]
    estimate: Resampled
    above_human: int | None
    capped_mean: float | None
    atari_5: float | None
    profile: Line
    curve: Line | None


def aggregate_names(scores: Normalised) -> list[str]:
    """Raw scores have no 100% to fall short of."""
    return [name for name in AGGREGATES if scores.reference or name != "optimality-gap"]


def summarise(
    scores: Normalised, leading: str, thresholds: Floats, how: Resampling, remarks: Remarks
) -> Standing:
    """Everything that concerns one algorithm alone."""
    sample, name = scores.sample(), scores.algorithm
    estimates = estimate_aggregates(sample, aggregate_names(scores), how.reps, how.generator(name))
    values = {key: Value.within(e.value, e.interval(how.interval)) for key, e in estimates.items()}
    if (gap := values.get("optimality-gap")) and gap.low is not None:
        values["optimality-gap"] = replace(gap, low=max(gap.low, 0.0))
    band = profiles.profile_band(
        sample, thresholds, how.reps, how.generator(name, "profile"), how.interval
    )
    _remark_on_runs(scores, remarks)
    relative = scores.reference is not None
    return Standing(
        scores=scores,
        aggregates=values,
        tasks=[_task_score(scores, task) for task in scores.runs],
        estimate=estimates[leading],
        above_human=above_human(scores, list(scores.runs)) if relative else None,
        capped_mean=float(aggregates.capped_mean(*sample.flat)) if relative else None,
        atari_5=_atari_5(scores),
        profile=Line(thresholds, profiles.profile(sample, thresholds), band),
        curve=_learning_curve(scores, leading, how, remarks),
    )


def _task_score(scores: Normalised, task: str) -> TaskScore:
    given, spread = scores.source.runs[task], scores.source.spreads.get(task)
    if given.size > 1:
        spread = Spread(float(given.std(ddof=1)), given.size, "runs")
    percent = scores.means[task] if scores.reference else None
    return TaskScore(
        task=task,
        score=None if scores.source.reference else float(given.mean()),
        normalised=percent,
        capped=None if percent is None else float(aggregates.capped(np.array(percent))),
        sd=spread.sd if spread else None,
        sem=spread.sem if spread else None,
        count=spread.count if spread else None,
        over=spread.over if spread else None,
    )


def above_human(scores: Normalised, tasks: Sequence[str]) -> int:
    """How many of these tasks are at or above the human score."""
    return sum(scores.means[task] >= HUMAN_PERCENT - 1e-9 for task in tasks)


def profile_thresholds(everyone: Sequence[Normalised]) -> Floats:
    """Even, round steps that cover all but the highest fifth of any algorithm's runs."""
    pooled = [np.concatenate(list(scores.runs.values())) for scores in everyone]
    top = max(float(np.quantile(runs, 0.8)) for runs in pooled)
    bottom, top = 0.0, max(top, min(HUMAN_PERCENT, *map(np.max, pooled)))
    if everyone[0].reference is None or top <= 0:
        bottom, top = min(map(np.min, pooled)), max(map(np.max, pooled))
    least = (top - bottom or 1) / (_THRESHOLDS - 2)
    power = 10 ** np.floor(np.log10(least))
    step = next(power * size for size in (1, 1.25, 2, 2.5, 4, 5, 10) if power * size >= least)
    return np.asarray(step * (np.floor(bottom / step) + np.arange(_THRESHOLDS)))


def _remark_on_runs(scores: Normalised, remarks: Remarks) -> None:
    sample, name = scores.sample(), scores.algorithm
    single = [task for task, size in zip(scores.runs, sample.sizes, strict=True) if size == 1]
    if sample.can_resample and single:
        text = f"one run on {listing(single, most=3)}; the intervals leave out the noise there."
        remarks.warn(name, text)
    elif not sample.can_resample and len(single) < len(scores.runs):
        remarks.warn(name, f"no interval, as {counted(len(single), 'task')} have only one run.")
    elif sample.can_resample and np.median(sample.sizes) < 3:
        remarks.warn(name, "two runs a task give only a rough interval; run at least five.")
    if sample.errors is not None:
        text = "only means and deviations are known, so the IQM and the gap are over task means."
        remarks.note(name, text)
    elif sample.flat[1].ragged:
        remarks.note(name, "tasks differ in their number of runs; each task weighs the same.")


def _atari_5(scores: Normalised) -> float | None:
    # The weights were fitted to this table, whichever the rest of the result uses.
    table = choose_reference(None)
    source = scores.source
    if source.protocol.starts == "human" or not ATARI_5_WEIGHTS.keys() <= source.runs.keys():
        return None
    means = (scores if source.reference else Normalised(source, table)).means
    return aggregates.log_weighted_mean(
        np.array([means[game] for game in ATARI_5_WEIGHTS]), np.array([*ATARI_5_WEIGHTS.values()])
    )


def _learning_curve(
    scores: Normalised, aggregate: str, how: Resampling, remarks: Remarks
) -> Line | None:
    curves = [curve for curve in scores.source.curves if curve.task in scores.runs]
    if not any(curve.x.size > 1 for curve in curves):
        return None
    curves = [replace(c, score=scores.scaled(c.task, c.score), band=None) for c in curves]
    if aggregate == "optimality-gap":
        curves = [replace(c, score=aggregates.shortfall(c.score)) for c in curves]
        aggregate = "mean"
    try:
        series = make_series(curves, aggregate=aggregate)
    except InputError as error:
        remarks.note(scores.algorithm, f"no learning curve, as {error.cause}.")
        return None
    covered = np.flatnonzero(series.well_covered)
    kept = covered[np.unique(np.linspace(0, covered.size - 1, _CURVE_POINTS).round().astype(int))]
    blocks = tuple(block[:, kept] for block in series.blocks)
    series = replace(series, x=series.x[kept], score=series.score[kept], blocks=blocks)
    band = series.band(how.seed, min(how.reps, _CURVE_REPS))
    return Line(series.x, series.score, band, series.unit)
