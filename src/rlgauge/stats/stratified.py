"""The stratified bootstrap of final scores: runs are resampled within each task."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlgauge.stats.aggregates import AGGREGATES, HUMAN_PERCENT, Layout, lay_out
from rlgauge.stats.arrays import Floats, Ints, batch_sizes
from rlgauge.stats.intervals import TAIL, Interval

_CHUNK_VALUES = 60_000  # bounds memory, and stays inside the processor's cache
_REPS_FOR_FREEDOM = 2000


@dataclass(frozen=True, eq=False)
class Sample:
    """One algorithm's scores.

    Attributes:
        runs: An array of runs for each task.
        errors: Where each task has only a mean, its standard error.
        counts: How many observations stand behind each of those means.
    """

    runs: Sequence[Floats]
    errors: Floats | None = None
    counts: Ints | None = None

    @cached_property
    def flat(self) -> tuple[Floats, Layout]:
        """All runs in one row."""
        return lay_out(self.runs)

    @property
    def sizes(self) -> Ints:
        """Observations per task."""
        return self.flat[1].sizes if self.counts is None else self.counts

    @property
    def can_resample(self) -> bool:
        """Whether most tasks show their spread; if not, an interval would be far too narrow."""
        return bool(np.mean(self.sizes > 1) > 0.5)


@dataclass(frozen=True, eq=False)
class Resampled:
    """A statistic with what is known of its error.

    Attributes:
        replicates: Only a percentile interval needs them.
        error: The standard error, corrected for few runs; NaN without runs to resample.
        freedom: The degrees of freedom of that error.
    """

    value: float
    replicates: Floats | None = None
    error: float = math.nan
    freedom: float = math.nan

    @property
    def has_error(self) -> bool:
        """Whether there were runs to resample."""
        return not math.isnan(self.error)

    def interval(self, kind: str = "t", alpha: float = 2 * TAIL) -> Interval | None:
        """The interval that misses the truth with the chance `alpha`, if there is one."""
        from scipy.special import stdtrit

        if kind == "percentile" and self.replicates is not None:
            low, high = np.quantile(self.replicates, [alpha / 2, 1 - alpha / 2])
            return float(low), float(high)
        if not self.has_error:
            return None
        reach = float(stdtrit(self.freedom, 1 - alpha / 2)) * self.error
        return self.value - reach, self.value + reach


def draw_columns(layout: Layout, reps: int, generator: np.random.Generator) -> Iterator[Ints]:
    """For each replicate and column, the column of a run of the same task; a batch at a time."""
    sizes, starts = (np.repeat(each, layout.sizes) for each in (layout.sizes * 1.0, layout.starts))
    for size in batch_sizes(reps, sizes.size, _CHUNK_VALUES):
        uniform = generator.random((size, sizes.size))
        uniform *= sizes if layout.ragged else sizes[0]  # a scalar is quicker
        columns = uniform.astype(np.int64)
        columns += starts
        yield columns


def resample(sample: Sample, reps: int, generator: np.random.Generator) -> Iterator[Floats]:
    """Replicates of the sample's row, a batch at a time."""
    row, layout = sample.flat
    if sample.errors is None:
        return (row.take(columns, mode="clip") for columns in draw_columns(layout, reps, generator))
    sizes = batch_sizes(reps, row.size, _CHUNK_VALUES)
    return (row + sample.errors * generator.standard_normal((size, row.size)) for size in sizes)


def satterthwaite(variances: Floats, freedoms: Floats) -> float:
    """The degrees of freedom of a sum of independently estimated variances."""
    if not variances.any():
        return float(freedoms.min())
    shares = variances / variances.sum()
    return float(1 / (shares**2 / freedoms).sum())


def small_sample_terms(variances: Floats, sizes: Ints) -> tuple[float, float]:
    """By what factor resampling understates a standard error, and its degrees of freedom.

    Drawing n of n runs shrinks a variance by (n - 1) / n.

    Args:
        variances: What each group of runs adds to the variance of the replicates.
        sizes: The runs in each group.
    """
    variances, sizes = variances[sizes > 1], sizes[sizes > 1]
    unbiased = variances * sizes / (sizes - 1)
    factor = math.sqrt(unbiased.sum() / variances.sum()) if variances.any() else 1.0
    return factor, satterthwaite(unbiased, sizes.astype(float) - 1)


def mean_variances(row: Floats, layout: Layout) -> Floats:
    """The variance of each task's mean under resampling; exactly 0 where its runs are equal."""
    row = row - np.repeat(row[..., layout.starts], layout.sizes, axis=-1)
    distances = row - np.repeat(layout.task_means(row), layout.sizes, axis=-1)
    return np.asarray(layout.task_means(distances**2) / layout.sizes)


def estimate_aggregates(
    sample: Sample, names: Sequence[str], reps: int, generator: np.random.Generator
) -> dict[str, Resampled]:
    """The named aggregates, each with replicates if the sample has runs to resample."""
    row, layout = sample.flat
    values = {name: float(AGGREGATES[name](row, layout)) for name in names}
    if not sample.can_resample:
        return {name: Resampled(value) for name, value in values.items()}
    replicates, done = np.empty((len(names), reps)), 0
    for rows in resample(sample, reps, generator):
        for index, name in enumerate(names):
            replicates[index, done : done + len(rows)] = AGGREGATES[name](rows, layout)
        done += len(rows)
    estimates = {}
    for name, drawn in zip(names, replicates, strict=True):
        factor, freedom = _terms(name, sample)
        estimates[name] = Resampled(values[name], drawn, factor * spread_of(drawn), freedom)
    return estimates


def estimate_statistic(
    sample: Sample, statistic: Callable[[Floats], Floats], reps: int, generator: np.random.Generator
) -> list[Resampled]:
    """Each number that a function of runs by tasks returns. Short columns end in NaN."""
    row, layout = sample.flat
    is_run = np.arange(layout.sizes.max()) < layout.sizes[:, None]

    def apply(runs: Floats) -> Floats:
        table = np.full(is_run.shape, np.nan)
        table[is_run] = runs
        return statistic(table.T)

    values = apply(row).tolist()
    if not sample.can_resample:
        return [Resampled(value) for value in values]
    replicates, means = np.empty((reps, len(values))), []
    rows = (drawn for batch in resample(sample, reps, generator) for drawn in batch)
    for index, drawn in enumerate(rows):
        replicates[index] = apply(drawn)
        if index < _REPS_FOR_FREEDOM:
            means.append(layout.task_means(drawn))
    # A task counts by how much of the statistic's variance its own mean explains.
    moves = np.array(means) - np.mean(means, axis=0)
    moves /= np.maximum(np.linalg.norm(moves, axis=0), np.finfo(float).tiny)
    estimates = []
    for value, drawn in zip(values, replicates.T, strict=True):
        explained = ((drawn[: len(moves)] - drawn.mean()) @ moves) ** 2
        factor, freedom = small_sample_terms(explained, sample.sizes)
        factor = factor if sample.errors is None else 1.0
        estimates.append(Resampled(value, drawn, factor * spread_of(drawn), freedom))
    return estimates


def spread_of(replicates: Floats) -> float:
    """Their standard deviation; exactly 0 where they differ by rounding alone."""
    spread = float(replicates.std())
    return spread if spread > 1e-12 * abs(replicates[0]) else 0.0


def _terms(name: str, sample: Sample) -> tuple[float, float]:
    row, layout = sample.flat
    varies = sample.sizes > 1
    if name == "median":
        # The one or two tasks in the middle decide a median, and which they are is itself luck.
        # Pooling degrees of freedom over tasks covered only 80% with 3 runs.
        means = layout.task_means(row)[varies]
        middle = np.argsort(np.abs(means - np.median(means)))[:4]
        size = int(sample.sizes[varies][middle].min())
        return (np.sqrt(size / (size - 1)) if sample.errors is None else 1.0), size - 1.0
    # A run moves the aggregate only while it lies between these limits.
    low, high = -np.inf, HUMAN_PERCENT if name == "optimality-gap" else np.inf
    if name == "iqm" and row.size >= 4:
        ordered = np.sort(row)
        low, high = ordered[row.size // 4], ordered[-1 - row.size // 4]
    if sample.errors is None:
        return small_sample_terms(mean_variances(np.clip(row, low, high), layout), layout.sizes)
    variances = sample.errors**2 * ((low <= row) & (row <= high))
    return 1.0, satterthwaite(variances[varies], sample.sizes[varies].astype(float) - 1)
