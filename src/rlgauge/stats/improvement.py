"""By how much, and how often, one algorithm beats another."""

import math

import numpy as np

from rlgauge.stats.aggregates import HUMAN_PERCENT
from rlgauge.stats.arrays import Floats, times_drawn
from rlgauge.stats.intervals import TAIL, Interval, t_quantile
from rlgauge.stats.stratified import Resampled, Sample, chunk_sizes, small_sample_terms, spread_of


def improvement_percent(ours: Floats, baseline: Floats) -> Floats:
    """The gain over a baseline as the Dueling paper measures it, from scores in percent.

    That is (agent - baseline) / (max(human, baseline) - random): neither a tiny baseline nor a
    tiny human score can make a small change look large.
    """
    return 100 * (ours - baseline) / np.maximum(baseline, HUMAN_PERCENT)


def probability_of_improvement(
    ours: Sample, theirs: Sample, reps: int, generator: np.random.Generator
) -> Resampled:
    """The chance that a run of ours beats a run of theirs on a random task; a tie counts half."""
    wins = [(np.sign(a[:, None] - b) + 1) / 2 for a, b in zip(ours.runs, theirs.runs, strict=True)]
    value = float(np.mean([table.mean() for table in wins]))
    if any(not side.can_resample or side.errors is not None for side in (ours, theirs)):
        return Resampled(value)
    replicates = np.zeros(reps)
    for table in wins:
        if table.min() == table.max():
            replicates += table[0, 0]
            continue
        done = 0
        for size in chunk_sizes(reps, max(table.shape)):
            left, right = (
                times_drawn(generator.integers(runs, size=(size, runs)), runs)
                for runs in table.shape
            )
            replicates[done : done + size] += (
                np.einsum("ij,ij->i", left @ table, right) / table.size
            )
            done += size
    replicates /= len(wins)
    factor, freedom = small_sample_terms([table.mean(axis) for table in wins for axis in (0, 1)])
    return Resampled(value, replicates, factor * spread_of(replicates), freedom)


def probability_interval(estimate: Resampled, pairs: int, kind: str = "t") -> Interval | None:
    """The 95% interval of a probability of improvement; the t-interval is on the log odds.

    When no resampling changes the outcome, it rests on `pairs` independent pairs of runs: five
    wins out of five do not make a win certain.
    """
    if estimate.replicates is None or kind == "percentile":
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
