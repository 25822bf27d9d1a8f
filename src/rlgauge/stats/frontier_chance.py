"""How sure a trend in records is: resampled lines and the chance test.

Arrays are as in `stats.frontier`. Records fall by chance alone, so nothing here uses the
regression's own errors: every replicate rebuilds the frontier from the results.
"""

import numpy as np

from rlgauge.stats.arrays import Floats, batch_sizes
from rlgauge.stats.frontier import Lines, doubling_months, fit_lines

_BATCH_VALUES = 250_000  # keeps memory flat however many replicates are asked for
_ROUNDING = 1e-7  # a shuffle that rebuilds the same frontier must count as a tie


def resampled_lines(
    months: Floats, costs: Floats, end: float, reps: int, rng: np.random.Generator
) -> Lines:
    """Refit after drawing publications with replacement. The shape is (fits, reps).

    A replicate with no frontier counts as flat.
    """
    size, parts = len(months), []
    for batch in batch_sizes(reps, size, _BATCH_VALUES):
        counts = rng.multinomial(size, np.full(size, 1 / size), batch).astype(float)
        parts.append(fit_lines(months, costs, end, counts))
    return Lines(
        np.concatenate([part.slope for part in parts], axis=-1),
        np.concatenate([part.intercept for part in parts], axis=-1),
        np.concatenate([part.points for part in parts], axis=-1),
    )


def doubling_interval(slopes: Floats) -> tuple[float, float]:
    """The central 95% of replicates' doubling times. Flat ones count, as infinite."""
    steep, shallow = np.quantile(slopes, [0.025, 0.975], method="inverted_cdf")
    return doubling_months(steep), doubling_months(shallow)


def shuffled_slopes(
    months: Floats, costs: Floats, end: float, reps: int, rng: np.random.Generator
) -> Floats:
    """Slopes, shaped (fits, reps), after dealing all results out over the dates afresh."""
    batches = batch_sizes(reps, costs.size, _BATCH_VALUES)
    shuffles = (rng.permuted(np.tile(costs, (batch, 1)), axis=1) for batch in batches)
    return np.concatenate([fit_lines(months, dealt, end).slope for dealt in shuffles], axis=-1)


def share_as_low(observed: Floats, replicates: Floats) -> Floats:
    """A one-sided p-value along the last axis. The data count as a replicate: it is never 0."""
    as_low = (replicates <= observed[..., None] + _ROUNDING).sum(axis=-1)
    share: Floats = (as_low + 1) / (replicates.shape[-1] + 1)
    return share
