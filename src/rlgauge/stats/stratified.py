"""The stratified bootstrap of final scores: runs are resampled within each task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlgauge.stats.aggregates import AGGREGATES, HUMAN_PERCENT, Layout, lay_out
from rlgauge.stats.arrays import Floats, Ints, batch_sizes
from rlgauge.stats.intervals import TAIL, Interval, t_quantile

INTERVALS = ("t", "percentile")
_CHUNK_VALUES = 60_000  # bounds memory, and stays inside the processor's cache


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
    """A statistic with its replicates.

    Attributes:
        error: The standard error, corrected for few runs.
        freedom: The degrees of freedom of that error.
    """

    value: float
    replicates: Floats | None = None
    error: float = float("nan")
    freedom: float = float("nan")

    def interval(self, kind: str = "t") -> Interval | None:
        """The 95% interval, if there were runs to resample."""
        if self.replicates is None:
            return None
        if kind == "percentile":
            low, high = np.quantile(self.replicates, [TAIL, 1 - TAIL])
            return float(low), float(high)
        reach = t_quantile(self.freedom) * self.error
        return self.value - reach, self.value + reach


def chunk_sizes(reps: int, values_each: int) -> Iterator[int]:
    """Split the replicates into batches that fit the cache."""
    return batch_sizes(reps, values_each, _CHUNK_VALUES)


def draw_columns(layout: Layout, reps: int, generator: np.random.Generator) -> Ints:
    """For each replicate and column, the column of a run of the same task."""
    uniform = generator.random((reps, layout.weights.size))
    uniform *= np.repeat(layout.sizes, layout.sizes)
    columns = uniform.astype(np.int64)
    columns += np.repeat(layout.starts, layout.sizes)
    return columns


def resample(sample: Sample, reps: int, generator: np.random.Generator) -> Iterator[Floats]:
    """Replicates of the sample's row, a batch at a time."""
    row, layout = sample.flat
    for size in chunk_sizes(reps, row.size):
        if sample.errors is None:
            yield row.take(draw_columns(layout, size, generator))
        else:
            yield row + sample.errors * generator.standard_normal((size, row.size))


def satterthwaite(variances: Floats, freedoms: Floats) -> float:
    """The degrees of freedom of a sum of independently estimated variances."""
    if not variances.any():
        return float(freedoms.min())
    shares = variances / variances.sum()
    return float(1 / (shares**2 / freedoms).sum())


def small_sample_terms(parts: Sequence[Floats]) -> tuple[float, float]:
    """For a sum of the parts' means: by what factor resampling understates its standard error,
    and the degrees of freedom. Drawing n of n runs shrinks a variance by (n - 1) / n.
    """
    parts = [part for part in parts if part.size > 1]
    sizes = np.array([part.size for part in parts], dtype=float)
    variances = np.array([part.var(ddof=1) for part in parts]) / sizes
    shrunk = variances @ (1 - 1 / sizes)
    factor = np.sqrt(variances.sum() / shrunk) if shrunk else 1.0
    return float(factor), satterthwaite(variances, sizes - 1)


def estimate_aggregates(
    sample: Sample, names: Sequence[str], reps: int, generator: np.random.Generator
) -> dict[str, Resampled]:
    """The named aggregates, each with replicates if the sample has runs to resample."""
    row, layout = sample.flat
    values = {name: float(AGGREGATES[name](row, layout)) for name in names}
    if not sample.can_resample:
        return {name: Resampled(value) for name, value in values.items()}
    replicates = np.concatenate(
        [
            np.array([AGGREGATES[name](rows, layout) for name in names])
            for rows in resample(sample, reps, generator)
        ],
        axis=1,
    )
    estimates = {}
    for name, drawn in zip(names, replicates, strict=True):
        factor, freedom = _terms(name, sample)
        estimates[name] = Resampled(values[name], drawn, factor * spread_of(drawn), freedom)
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
        return small_sample_terms([np.clip(task, low, high) for task in sample.runs])
    variances = sample.errors**2 * ((low <= row) & (row <= high))
    return 1.0, satterthwaite(variances[varies], sample.sizes[varies].astype(float) - 1)
