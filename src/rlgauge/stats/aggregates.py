"""Aggregates of final scores over a suite (Agarwal et al. 2021), for any number of runs per task.

Every task weighs the same, however many runs it has. Scores are in percent. Each function takes
rows of shape (replicates, runs of all tasks), laid out task by task as `Layout` describes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlgauge.stats.arrays import Floats, Ints

HUMAN_PERCENT = 100.0
_MOST_SORTED = 1000  # beyond this, selecting is quicker than sorting, and grows linearly


@dataclass(frozen=True, eq=False)
class Layout:
    """How many runs each task has, and so which columns of a row are its own."""

    sizes: Ints

    @cached_property
    def starts(self) -> Ints:
        """The first column of each task."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def weights(self) -> Floats:
        """Each column's share of the whole; they add up to one."""
        return np.repeat(1 / (self.sizes * self.sizes.size), self.sizes)

    @cached_property
    def ragged(self) -> bool:
        """Whether tasks differ in their number of runs."""
        return bool(np.ptp(self.sizes))

    def task_means(self, rows: Floats) -> Floats:
        """The mean of each task's runs; (replicates, tasks)."""
        if self.ragged:
            return np.asarray(np.add.reduceat(rows, self.starts, axis=-1) / self.sizes)
        sums = rows.reshape(-1, self.sizes[0]) @ np.ones(self.sizes[0])  # several times quicker
        return np.asarray(sums.reshape(*rows.shape[:-1], -1) / self.sizes[0])


def lay_out(runs: Sequence[Floats]) -> tuple[Floats, Layout]:
    """One row of all runs, from an array of runs per task."""
    return np.concatenate(runs), Layout(np.array([len(task) for task in runs]))


def sort_for_median(values: Floats) -> Floats:
    """The median along the last axis, passing over NaN.

    It sorts `values` in place, which is far quicker than nanmedian.
    """
    values.sort(axis=-1)  # NaN goes last
    if not np.isnan(values[..., -1]).any():
        size = values.shape[-1]
        return np.asarray((values[..., (size - 1) // 2] + values[..., size // 2]) / 2)
    counts = (~np.isnan(values)).sum(axis=-1, keepdims=True)
    below, above = (np.take_along_axis(values, i, -1) for i in ((counts - 1) // 2, counts // 2))
    return np.asarray((below + above)[..., 0] / 2)


def median(rows: Floats, layout: Layout) -> Floats:
    """The median over tasks of each task's mean."""
    return sort_for_median(layout.task_means(rows))


def mean(rows: Floats, layout: Layout) -> Floats:
    """The mean over tasks of each task's mean."""
    if rows.ndim == 1:  # the estimate itself, which round scores should leave round
        return np.asarray(layout.task_means(rows).mean())
    return np.asarray(rows @ layout.weights)


def iqm(rows: Floats, layout: Layout) -> Floats:
    """The mean of the middle half of all runs.

    As in rliable, a quarter of the runs, rounded down, is cut from each end. With ragged seeds
    the same share of the weight is cut, through the middle of a run if need be.
    """
    size = rows.shape[-1]
    if not layout.ragged:
        if size > _MOST_SORTED:
            upper = np.partition(rows, size // 4, axis=-1)[..., size // 4 :]
            upper.partition(size - size // 4 * 2 - 1, axis=-1)
        else:
            upper = np.sort(rows, axis=-1)[..., size // 4 :]
        middle = upper[..., : size - size // 4 * 2]
        return np.asarray(middle @ np.ones(middle.shape[-1]) / middle.shape[-1])
    return weighted_middle(rows, layout.weights, (size // 4) / size)


def weighted_middle(rows: Floats, weights: Floats, cut: Floats | float) -> Floats:
    """The weighted mean along the last axis, without the share `cut` of the weight at each end.

    `weights` and `cut` broadcast against `rows`. A value of no weight may be NaN.
    """
    order = np.argsort(rows, axis=-1)
    total = np.cumsum(np.take_along_axis(np.broadcast_to(weights, rows.shape), order, -1), axis=-1)
    with np.errstate(invalid="ignore"):
        kept = np.diff(np.clip(total / total[..., -1:] - cut, 0, 1 - 2 * cut), axis=-1, prepend=0)
        ordered = np.nan_to_num(np.take_along_axis(rows, order, -1), copy=False)
        return np.asarray((ordered * kept).sum(axis=-1) / kept.sum(axis=-1))


def shortfall(percent: Floats) -> Floats:
    """How far each score is below 100%; one above it falls short by nothing."""
    short = HUMAN_PERCENT - percent
    return short.clip(0, np.inf, out=short)  # twice as quick as np.maximum with a scalar


def optimality_gap(rows: Floats, layout: Layout) -> Floats:
    """The mean shortfall."""
    return mean(shortfall(rows), layout)


def capped(percent: Floats) -> Floats:
    """Scores held between 0 and 100% (Badia et al. 2020)."""
    return np.clip(percent, 0, HUMAN_PERCENT)


def capped_mean(rows: Floats, layout: Layout) -> Floats:
    """The mean over tasks of each task's capped mean."""
    return np.asarray(capped(layout.task_means(rows)).mean(axis=-1))


Aggregate = Callable[[Floats, Layout], Floats]
AGGREGATES: dict[str, Aggregate] = {
    "median": median,
    "mean": mean,
    "iqm": iqm,
    "optimality-gap": optimality_gap,
}


def aggregate_of(name: str, runs: Sequence[Floats]) -> float:
    """The named aggregate of one array of runs per task."""
    return float(AGGREGATES[name](*lay_out(runs)))


def leave_one_out(name: str, runs: Sequence[Floats]) -> Floats:
    """The named aggregate without each task in turn, for the cost of one sort."""
    row, layout = lay_out(runs)
    if name == "iqm":
        return _iqm_without_each(np.concatenate([np.sort(task) for task in runs]), layout)
    means = layout.task_means(shortfall(row) if name == "optimality-gap" else row)
    left = means.size - 1
    if name != "median":
        return np.asarray((means.sum() - means) / left)
    order = np.argsort(means)
    places = np.argsort(order)
    below, above = (means[order[i + (places <= i)]] for i in ((left - 1) // 2, left // 2))
    return np.asarray((below + above) / 2)


def _iqm_without_each(row: Floats, layout: Layout) -> Floats:
    """Each task's runs must be sorted. Every task has a weight of 1 here."""
    weights, order = np.repeat(1 / layout.sizes, layout.sizes), np.argsort(row, kind="stable")
    # Centred, so that one huge task does not round the running sums of the others away.
    centre = row[order[row.size // 2]]
    parts = weights * (row - centre)
    edges = np.concatenate([[0], np.cumsum(weights[order])])
    lower, upper = np.minimum(parts[order], 0), np.maximum(parts[order], 0)
    sums = np.append(0, np.cumsum(upper)) - np.append(np.cumsum(lower[::-1])[::-1], 0)
    own_below = (np.arange(row.size) - np.repeat(layout.starts, layout.sizes)) * weights
    others_below = edges[np.argsort(order)] - own_below
    left, total = row.size - layout.sizes, layout.sizes.size - 1
    cut = total * (left // 4) / left
    passed = [others_below < np.repeat(end - 1e-9, layout.sizes) for end in (cut, total - cut)]
    low, high = (
        np.interp(end + layout.task_means(own * 1.0), edges, sums)
        for end, own in zip((cut, total - cut), passed, strict=True)
    )
    own_between = np.add.reduceat(parts * (passed[1] & ~passed[0]), layout.starts)
    return np.asarray(centre + (high - low - own_between) / (total - 2 * cut))


def log_weighted_mean(percent: Floats, weights: Floats) -> float:
    """Atari-5's estimate of a median: a weighted sum of log10(1 + score), turned back."""
    return float(10 ** (weights @ np.log10(1 + np.maximum(percent, 0))) - 1)
