"""From aligned runs to one curve, and to resampled copies of it.

`blocks` holds one array of shape (runs, points) per task, with NaN where a run is absent. A single
task is a suite of one.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rlgauge.stats.aggregates import Layout, iqm, sort_for_median, weighted_middle
from rlgauge.stats.arrays import Floats, batch_sizes, times_drawn
from rlgauge.stats.stratified import satterthwaite

Draws = Sequence[NDArray[np.int64]]

_CHUNK_VALUES = 400_000  # bounds memory, and keeps the sort inside the processor's cache
_MOST_DRAWS = 2_000_000  # held at once
_FREEDOM_REPS = 1_000


def suite_curve(blocks: Sequence[Floats], aggregate: str) -> Floats:
    """The curve of all the runs: the estimate itself."""
    every_run = [np.arange(len(block))[None] for block in blocks]
    return np.asarray(next(suite_curves(blocks, every_run, aggregate))[0])


def replicates(blocks: Sequence[Floats], aggregate: str, seed: int, reps: int) -> Iterator[Floats]:
    """Resampled curves, in chunks whose size does not grow with `reps`."""
    generator = np.random.default_rng(seed)
    for size in batch_sizes(reps, sum(map(len, blocks)), _MOST_DRAWS):
        yield from suite_curves(blocks, draw_runs(blocks, size, generator), aggregate)


def draw_runs(blocks: Sequence[Floats], reps: int, generator: np.random.Generator) -> Draws:
    """For each task, which whole runs each replicate takes.

    It takes n - 1 of n runs: taking n understates the variance by (n - 1) / n.
    """
    return [generator.integers(len(block), size=(reps, max(len(block) - 1, 1))) for block in blocks]


def task_means(block: Floats, drawn: NDArray[np.int64]) -> Floats:
    """Each replicate's mean over those of its runs that have a value; (replicates, points)."""
    return _weighted_means(block, times_drawn(drawn, len(block)))


def _weighted_means(block: Floats, weights: Floats) -> Floats:
    absent = np.isnan(block)
    if not absent.any():
        return np.asarray((weights / weights[0].sum()) @ block)
    with np.errstate(invalid="ignore"):
        return np.asarray((weights @ np.where(absent, 0, block)) / (weights @ ~absent))


def _iqm(values: Floats, layout: Layout) -> Floats:
    """Along the last axis; the runs that a task still has share its weight."""
    present = ~np.isnan(values)
    if present.all():
        return iqm(values, layout)
    shares = np.repeat(layout.task_means(present.astype(float)), layout.sizes, axis=-1)
    weights = np.divide(layout.weights, shares, out=np.zeros_like(values), where=present)
    counts = present.sum(axis=-1, keepdims=True)
    return weighted_middle(values, weights, counts // 4 / np.maximum(counts, 1))


def _mean_where(values: Floats, kept: NDArray[np.bool_]) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(values.sum(axis=-1, where=kept) / kept.sum(axis=-1))


def suite_curves(blocks: Sequence[Floats], draws: Draws, aggregate: str) -> Iterator[Floats]:
    """The curve of each draw, a chunk of shape (replicates, points) at a time.

    `median` and `mean` are over the tasks' means. `iqm` pools all runs, as rliable's does.
    """
    reps, points = len(draws[0]), blocks[0].shape[1]
    if aggregate == "iqm":
        pooled = np.ascontiguousarray(np.concatenate(blocks).T)
        offsets = np.cumsum([0, *map(len, blocks[:-1])])
        taken = np.hstack([drawn + offset for drawn, offset in zip(draws, offsets, strict=True)])
        layout = Layout(np.array([drawn.shape[1] for drawn in draws]))
        for rows in _chunks(reps, points * taken.shape[1]):
            yield _iqm(pooled.take(taken[rows], axis=1), layout).T
        return
    weights = [times_drawn(drawn, len(block)) for drawn, block in zip(draws, blocks, strict=True)]
    for rows in _chunks(reps, points * len(blocks)):
        means = np.array(
            [_weighted_means(b, w[rows]) for b, w in zip(blocks, weights, strict=True)]
        )
        values = np.moveaxis(means, 0, -1)
        if len(blocks) == 1:
            yield means[0]
        elif aggregate == "mean":
            yield _mean_where(values, ~np.isnan(values))
        else:
            yield sort_for_median(np.ascontiguousarray(values))


def _chunks(reps: int, values_each: int) -> Iterator[slice]:
    step = max(1, _CHUNK_VALUES // values_each)
    return (slice(start, start + step) for start in range(0, reps, step))


def degrees_of_freedom(
    blocks: Sequence[Floats], aggregate: str, points: Sequence[int], seed: int
) -> list[float]:
    """Satterthwaite's degrees of freedom for the suite's curve at each of these points.

    A median rests on the few tasks near the middle, and a mean often on one outlier, so each
    task counts by the share of the replicates' variance that it explains. The result is halved,
    though not below one task's own: real scores have heavy tails, and with an excess kurtosis
    of 2 a variance is known half as well as the formula assumes.
    """
    freedom = np.array([len(block) - 1 for block in blocks])
    if len(blocks) == 1:
        return [float(freedom[0])] * len(points)
    draws = draw_runs(blocks, _FREEDOM_REPS, np.random.default_rng(seed))
    columns = [block[:, points] for block in blocks]
    suite = _centred(np.concatenate(list(suite_curves(columns, draws, aggregate))))
    means = np.array([_centred(task_means(b, d)) for b, d in zip(columns, draws, strict=True)])
    found = []
    for variance, shared in zip((means**2).sum(1).T, (means * suite).sum(1).T, strict=True):
        varies = (variance > 0) & (freedom > 0)
        explained = shared[varies] ** 2 / variance[varies]
        least = float(freedom[varies if explained.any() else freedom > 0].min())
        pooled = satterthwaite(explained, freedom[varies]) / 2 if explained.any() else 0
        found.append(max(pooled, least))
    return found


def _centred(columns: Floats) -> Floats:
    means = _mean_where(columns.T, ~np.isnan(columns.T))
    return np.nan_to_num(columns - means)
