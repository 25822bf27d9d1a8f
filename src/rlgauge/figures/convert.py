"""Turn a line as drawn into numbers, with their reading error."""

import numpy as np

from rlgauge.figures.digitized import DigitizedSeries
from rlgauge.figures.page import Box, X, Y
from rlgauge.figures.scale import Scale
from rlgauge.figures.scene import Placement, TracedLine
from rlgauge.model.curves import Precision
from rlgauge.model.diagnostics import warning


def _half_width(scale: Scale, position: float, error: float) -> float:
    return float(np.ptp(scale.values([position - error, position + error]))) / 2


def level_of(trace: TracedLine, scale: Scale) -> float:
    """A level line's score, without digits far below its reading error."""
    at = float(trace.points[:, Y].mean())
    error = _half_width(scale, at, scale.error + trace.error)
    return round(scale.value(at), 1 - int(np.floor(np.log10(error)))) + 0.0


def to_series(
    trace: TracedLine, scales: tuple[Scale, Scale], frame: Box, place: Placement
) -> DigitizedSeries | None:
    """A line's values. x rises strictly, from 0 or above."""
    across, up = scales
    x_error, y_error = across.error + trace.error, up.error + trace.error
    points, bridged = trace.points.copy(), trace.bridged
    if not across.log:
        zero = float(across.positions(0.0))
        kept = points[:, X] >= zero - x_error
        if zero - points[0, X] > 0.05 * frame.width:
            trace.doubts.append(warning("figure-negative-x", "is left out where x is negative"))
        points, bridged = points[kept], bridged[kept]
        # What starts within the calibration's own error of zero starts at zero.
        points[points[:, X] < zero + min(across.error, 0.002 * frame.width), X] = zero
        first = max(int((points[:, X] == zero).sum()) - 1, 0)
        points, bridged = points[first:], bridged[first:]
    moved = np.abs(np.diff(points, axis=0, prepend=np.inf)).max(axis=1) > 1e-9
    points, bridged = points[moved], bridged[moved]
    if len(points) < 2:
        return None
    # An upright step keeps both its ends, a hair apart.
    hair = 1e-6 * frame.width * np.arange(len(points))
    points[:, X] = np.maximum.accumulate(points[:, X] - hair) + hair
    x = across.values(points[:, X])
    x[0] = x[0] if x[0] > 1e-9 * x[-1] or across.log else 0.0
    precision = Precision(
        x=0.0 if across.log else _half_width(across, frame.left, x_error),
        x_fraction=10 ** (x_error / across.slope) - 1 if across.log else 0.0,
        score=max(_half_width(up, float(end(points[:, Y])), y_error) for end in (np.min, np.max)),
        score_floor=up.value(float(points[:, Y].max())) if trace.cut_bottom else None,
        score_ceiling=up.value(float(points[:, Y].min())) if trace.cut_top else None,
    )
    y, colour = up.values(points[:, Y]), trace.styles[0].colour
    series = DigitizedSeries(trace.name, colour, x, y, bridged, precision, place.to_page(points))
    if trace.band is not None:
        edges = [np.interp(points[:, X], trace.points[:, X], edge) for edge in trace.band]
        series.band = np.minimum(up.values(edges[1]), y), np.maximum(up.values(edges[0]), y)
        series.drawn_band = [place.to_page(np.column_stack([points[:, X], e])) for e in edges]
    series.run_of = trace.run_of
    return series
