"""By how much, and how often, one algorithm beats another."""

import math

import numpy as np

from rlgauge.stats.aggregates import HUMAN_PERCENT, lay_out
from rlgauge.stats.arrays import Floats, times_drawn
from rlgauge.stats.intervals import TAIL, Interval, t_quantile
from rlgauge.stats.stratified import (
    Resampled,
    Sample,
    draw_columns,
    mean_variances,
    small_sample_terms,
)


def improvement_percent(ours: Floats, baseline: Floats) -> Floats:
    """The gain over a baseline as the Dueling paper measures it, from scores in percent.

    That is (agent - baseline) / (max(human, baseline) - random): neither a tiny baseline nor a
    tiny human score can make a small change look large.
    """
    return 100 * (ours - baseline) / np.maximum(baseline, HUMAN_PERCENT)


def probability_of_improvement(
    ours: Sample, theirs: Sample, reps: int = 0, generator: np.random.Generator | None = None
) -> Resampled:
    """The chance that a run of ours beats a run of theirs on a random task; a tie counts half.

    Its variance under resampling is that of Mann and Whitney's U, and is computed exactly.
    Replicates, which only a percentile interval needs, are drawn if there is a `generator`.
    """
    (_, layout), (_, other) = ours.flat, theirs.flat
    # One key for each run, in the order of its task and then its score.
    ranks = np.unique(np.concatenate([ours.flat[0], theirs.flat[0]]), return_inverse=True)[1]
    tasks = [np.repeat(np.arange(side.sizes.size), side.sizes) for side in (layout, other)]
    keys = np.split(np.concatenate(tasks) * ranks.size + ranks, [tasks[0].size])
    left, right = np.sort(keys[0]), np.sort(keys[1])
    below, not_above = np.searchsorted(right, left), np.searchsorted(right, left, "right")
    first, rivals = other.starts[tasks[0]], other.sizes[tasks[0]]
    wins = ((below + not_above) / 2 - first) / rivals
    chances = layout.task_means(wins)
    value = float(chances.mean())
    if any(not side.can_resample or side.errors is not None for side in (ours, theirs)):
        return Resampled(value)
    beaten = (np.searchsorted(left, right) + np.searchsorted(left, right, "right")) / 2
    losses = (beaten - layout.starts[tasks[1]]) / layout.sizes[tasks[1]]
    by_ours, by_theirs = mean_variances(wins, layout), mean_variances(losses, other)
    by_pair = chances * (1 - chances) - layout.task_means((not_above - below) / rivals) / 4
    variances = by_ours * (1 - 1 / other.sizes) + by_theirs * (1 - 1 / layout.sizes)
    variances += np.maximum(by_pair, 0) / (layout.sizes * other.sizes)
    factor, freedom = small_sample_terms(
        np.concatenate([by_ours, by_theirs]), np.concatenate([layout.sizes, other.sizes])
    )
    error = factor * math.sqrt(variances.sum()) / chances.size
    if generator is None:
        return Resampled(value, None, error, freedom)
    replicates = []
    for drawn in draw_columns(lay_out([*ours.runs, *theirs.runs])[1], reps, generator):
        times, rival_times = np.split(times_drawn(drawn, ranks.size), [left.size], axis=1)
        passed = np.pad(np.cumsum(rival_times, axis=1), ((0, 0), (1, 0)))
        won = ((passed[:, below] + passed[:, not_above]) / 2 - first) / rivals
        replicates.append((times * won) @ layout.weights)
    return Resampled(value, np.concatenate(replicates), error, freedom)


def probability_interval(estimate: Resampled, pairs: int, kind: str = "t") -> Interval | None:
    """The 95% interval of a probability of improvement; the t-interval is on the log odds.

    When no resampling changes the outcome, it rests on `pairs` independent pairs of runs: five
    wins out of five do not make a win certain.
    """
    if not estimate.has_error or kind == "percentile":
        return estimate.interval(kind)
    chance = estimate.value
    if estimate.error == 0:
        unseen = 1 - TAIL ** (1 / pairs)
        return chance * (1 - unseen), chance + (1 - chance) * unseen
    odds = chance / (1 - chance)
    reach = math.exp(
        min(t_quantile(estimate.freedom) * estimate.error / (chance * (1 - chance)), 50)
    )
    return odds / (odds + reach), odds * reach / (odds * reach + 1)
