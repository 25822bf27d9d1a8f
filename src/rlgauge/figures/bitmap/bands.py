"""Find the edges of each line's band: steps in the pixels that add some of its colour."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from rlgauge.figures.page import Mask, Pixels, X, Y
from rlgauge.figures.scene import TracedLine
from rlgauge.model.curves import Floats

_STEP = 2
_COLUMNS = 120


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i", one, other))


def _edge(columns: Floats, y: Floats, trace: TracedLine, usable: Mask) -> Floats:
    """For each column, how far above the line a veil of its colour begins; NaN if nowhere."""
    rows = max(int(y.max()) + _STEP + 1, 2 * _STEP + 1)  # nothing below the line counts
    columns, usable = columns[:rows], usable[:rows]
    outside, inside = columns[: -2 * _STEP], columns[2 * _STEP :]
    way, step = np.array(trace.styles[0].colour) - outside, inside - outside
    opacity = _dot(step, way) / np.maximum(_dot(way, way), 1)
    rest = step - opacity[..., None] * way
    size, astray = np.sqrt(_dot(step, step)), np.sqrt(_dot(rest, rest))
    fits = (opacity > 0.05) & (opacity < 0.65) & (size > 9) & (astray < 0.2 * size + 1.5)
    above = y - (np.arange(len(step)) + _STEP + 0.5)[:, None]
    fits &= usable[_STEP:-_STEP] & (above > trace.error + _STEP + 0.5)
    # The step shows over a few rows, and the edge lies in their middle.
    nearest = np.where(fits, above, np.inf).min(axis=0)
    same = fits & (above < nearest + 2 * _STEP)
    found = same.sum(axis=0) >= 2
    return np.where(found, (above * same).sum(axis=0) / np.maximum(same.sum(axis=0), 1), np.nan)


def _steady(x: Floats, reach: Floats, at: Floats) -> Floats | None:
    """An edge without its outliers, if it was found along most of the line."""
    found = np.isfinite(reach)
    if found.mean() < 0.45:
        return None
    x, reach = x[found], reach[found]
    usual = ndimage.median_filter(reach, 11, mode="nearest")
    kept = np.abs(reach - usual) < 0.35 * usual + 2
    return np.interp(at, x[kept], reach[kept]) if kept.mean() > 0.7 else None


def add_bands(traces: Sequence[TracedLine], pixels: Pixels, hidden: Mask) -> None:
    """Give a line its band where both edges can be made out."""
    # Lines and grids are narrow, and so drop out.
    width = max((2 * trace.error for trace in traces), default=1)
    smooth = cv2.medianBlur(pixels, min(round(2 * width + 2), 11) | 1)
    for trace in traces:
        x, y = trace.points[:: max(1, len(trace.points) // _COLUMNS)].T
        at = x.astype(int).clip(0, pixels.shape[1] - 1)
        columns, usable = smooth[:, at].astype(float), ~hidden[:, at]
        up = _steady(x, _edge(columns, y, trace, usable), trace.points[:, X])
        down = _edge(columns[::-1], len(pixels) - y, trace, usable[::-1])
        below = _steady(x, down, trace.points[:, X])
        # A lopsided band is far more often two edges of different things.
        if up is not None and below is not None and 0.4 < np.median(up / below) < 2.5:
            trace.band = np.array([trace.points[:, Y] - up, trace.points[:, Y] + below])
