"""Put runs that were logged at different x on one grid."""

from collections.abc import Sequence

import numpy as np

from rlgauge.stats.arrays import Floats


def common_grid(xs: Sequence[Floats], most_points: int) -> tuple[Floats, bool]:
    """Every x of every run, and whether that had to be thinned.

    A thinned grid keeps evenly spaced ranks, and never has fewer points than the longest run.
    """
    if all(np.array_equal(x, xs[0]) for x in xs[1:]):
        return xs[0], False
    grid = np.unique(np.concatenate(xs))
    size = max(most_points, *(x.size for x in xs))
    if grid.size <= size:
        return grid, False
    return grid[np.linspace(0, grid.size - 1, size).round().astype(int)], True


def on_grid(
    grid: Floats, xs: Sequence[Floats], scores: Sequence[Floats], *, hold: bool = False
) -> Floats:
    """Runs by grid points, interpolated linearly, and NaN beyond each run's ends.

    With `hold`, a run that has ended keeps its last value.
    """
    after = None if hold else np.nan
    return np.array([np.interp(grid, x, y, np.nan, after) for x, y in zip(xs, scores, strict=True)])
