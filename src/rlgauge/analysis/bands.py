"""A curve as it is drawn: with the band that was asked for, and no more points than can be seen."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from rlgauge.analysis.measure import Method
from rlgauge.analysis.series import Series
from rlgauge.model.curves import Floats
from rlgauge.stats.suite import suite_curve

BandKind = Literal["interval", "error", "range", "none"]
BAND_KINDS: tuple[BandKind, ...] = get_args(BandKind)


@dataclass(frozen=True, eq=False)
class Trace:
    """A series' line and band. `is_averaged` says that neighbouring points were taken together."""

    series: Series
    x: Floats
    score: Floats
    band: tuple[Floats, Floats] | None
    is_averaged: bool


def band_of(series: Series, kind: BandKind, method: Method) -> tuple[Floats, Floats] | None:
    """A pointwise band over seeds, within what the score can be. One seed gives none."""
    if kind == "interval":
        return series.band(method.seed, method.reps)
    if kind == "none" or not series.can_resample:
        return None
    if kind == "range":
        low, high = (
            suite_curve(
                [np.broadcast_to(end(b, axis=0), b.shape) for b in series.blocks], series.aggregate
            )
            for end in (np.nanmin, np.nanmax)
        )
        return low, high
    if len(series.blocks) > 1:
        error = series.standard_error(method.seed, method.reps)
    else:
        squares = (series.blocks[0] - series.score) ** 2
        count = (~np.isnan(squares)).sum(axis=0)
        error = np.sqrt(np.nansum(squares, axis=0) / np.maximum(count * (count - 1), 1))
    low, high = (series.score + side * error for side in (-1, 1))
    return low.clip(*series.limits), high.clip(*series.limits)


def trace(
    series: Series, kind: BandKind, method: Method, *, end: float, points: int, log_x: bool
) -> Trace:
    """The series up to `end`. One with over twice `points` is averaged within that many steps."""
    kept = slice(int(log_x and series.x[0] == 0), int(series.x.searchsorted(end)) + 1)
    rows = np.array([series.x, series.score, *(band_of(series, kind, method) or ())])[:, kept]
    is_averaged = rows.shape[1] > 2 * points
    if is_averaged:
        along = np.log(rows[0]) if log_x else rows[0]
        starts = np.unique(along.searchsorted(np.linspace(along[0], along[-1], points + 1)[:-1]))
        rows = np.add.reduceat(rows, starts, axis=1) / np.diff([*starts, along.size])
    return Trace(
        series, rows[0], rows[1], (rows[2], rows[3]) if len(rows) > 2 else None, is_averaged
    )
