"""Performance profiles: the share of runs that score above each threshold."""

import numpy as np

from rlgauge.stats.arrays import Floats
from rlgauge.stats.intervals import TAIL, t_quantile
from rlgauge.stats.stratified import Sample, draw_columns, small_sample_terms

MOST_REPS = 20_000
"""A share moves in steps of one run, so more replicates would not move a percentile band."""


def profile(sample: Sample, thresholds: Floats) -> Floats:
    """The share of runs strictly above each threshold, with every task weighing the same."""
    return np.asarray(_task_shares(sample, thresholds).mean(axis=1))


def _task_shares(sample: Sample, thresholds: Floats) -> Floats:
    row, layout = sample.flat
    return layout.task_means((row > thresholds[:, None]).astype(float))


def profile_band(
    sample: Sample, thresholds: Floats, reps: int, generator: np.random.Generator, kind: str = "t"
) -> tuple[Floats, Floats] | None:
    """A pointwise 95% band of the profile, if there are runs to resample. Thresholds must rise.

    A task's resampled share is binomial, so the t band needs no replicates.
    """
    if not sample.can_resample or sample.errors is not None:
        return None
    if kind == "percentile":
        return _percentile_band(sample, thresholds, min(reps, MOST_REPS), generator)
    shares = _task_shares(sample, thresholds)
    reach = np.zeros(thresholds.size)
    for index, variances in enumerate(shares * (1 - shares) / sample.sizes):
        factor, freedom = small_sample_terms(variances, sample.sizes)
        reach[index] = t_quantile(freedom) * factor * np.sqrt(variances.sum()) / variances.size
    centre = shares.mean(axis=1)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def _percentile_band(
    sample: Sample, thresholds: Floats, reps: int, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    row, layout = sample.flat
    passed, bins, shares = np.searchsorted(thresholds, row), thresholds.size + 1, []
    for columns in draw_columns(layout, reps, generator):
        size = len(columns)
        cells = passed.take(columns) + bins * np.arange(size)[:, None]
        weight = np.bincount(cells.ravel(), np.tile(layout.weights, size), size * bins)
        shares.append(np.cumsum(weight.reshape(size, bins)[:, :0:-1], axis=1)[:, ::-1])
    low, high = np.quantile(np.minimum(np.concatenate(shares), 1), [TAIL, 1 - TAIL], axis=0)
    return low, high
