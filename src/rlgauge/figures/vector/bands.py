"""Find the shaded band around each line, among filled paths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlgauge.figures.colours import SAME_COLOUR, colour_gap, is_tint
from rlgauge.figures.page import Box, Shape, Style, X, Y
from rlgauge.figures.scene import LegendKey, TracedLine
from rlgauge.model.curves import Floats

_GIVE = 0.15


def _edges(outline: Floats, x: Floats) -> Floats | None:
    """The upper and lower edge at each x, if the outline runs once to the right and once back."""
    outline = np.roll(outline, -int(outline[:, X].argmin()), axis=0)
    turn = int(outline[:, X].argmax())
    sides = outline[: turn + 1], np.vstack([outline[turn:], outline[:1]])[::-1]
    if any(len(side) < 3 or np.diff(side[:, X]).min() < -0.05 for side in sides):
        return None
    edges = []
    for side in sides:
        # The upright ends of the outline belong to neither edge.
        inner = np.flatnonzero(np.diff(side[:, X]) > 1e-4)
        if not len(inner):
            return None
        edges.append(np.interp(x, *side[inner[0] : inner[-1] + 2].T))
    return np.sort(edges, axis=0)


def _has_colour(fill: Style, line: Style) -> bool:
    return colour_gap(fill, line) < SAME_COLOUR or is_tint(fill, line, 0.8, 14)


def _areas(shapes: Sequence[Shape], frame: Box) -> list[tuple[Style, Floats]]:
    return [
        (shape.fill, max(shape.parts, key=len))
        for shape in shapes
        if shape.fill and min(shape.fill.colour) < 250 and not shape.is_rectangle
        if shape.box.width > 0.05 * frame.width and shape.box.cut(shape.clip).meets(frame)
    ]


def _band_around(trace: TracedLine, outline: Floats) -> Floats | None:
    """The edges of an area, if it encloses the line."""
    (x, y), give = trace.points.T, _GIVE + trace.error
    spans = np.mean((x > outline[:, X].min() - 1) & (x < outline[:, X].max() + 1)) > 0.9
    band = _edges(outline, x) if spans else None
    if band is None or np.mean((band[0] - give <= y) & (y <= band[1] + give)) < 0.9:
        return None
    return band


def _is_centred(trace: TracedLine, band: Floats) -> bool:
    return bool(np.median(np.abs(band.mean(axis=0) - trace.points[:, Y])) < _GIVE + trace.error)


def add_bands(traces: Sequence[TracedLine], shapes: Sequence[Shape], frame: Box) -> None:
    """Give each line the one area that encloses it: in its colour, or else centred on it."""
    areas = _areas(shapes, frame)
    for trace in (trace for trace in traces if not trace.flat):
        found = list[Floats]()
        for fill, outline in areas:
            own = _has_colour(fill, trace.styles[0])
            band = _band_around(trace, outline) if own or np.ptp(fill.colour) < 12 else None
            if band is None or any(np.allclose(band, other) for other in found):
                continue
            if own or _is_centred(trace, band):
                found.append(band)
        if len(found) == 1:
            trace.band = found[0]


def colour_by_bands(
    traces: Sequence[TracedLine], shapes: Sequence[Shape], frame: Box, legend: Sequence[LegendKey]
) -> None:
    """Where all lines have one colour that the legend lacks, its colours are their bands'."""
    curves, samples = [t for t in traces if not t.flat], [key.styles[0] for key in legend]
    if len({trace.styles[0].colour for trace in curves}) != 1:
        return
    if any(colour_gap(curves[0].styles[0], sample) < SAME_COLOUR for sample in samples):
        return
    areas = [a for a in _areas(shapes, frame) if any(colour_gap(a[0], s) < 5 for s in samples)]
    bands = {
        (trace, fill): band
        for trace in (curves if len(areas) == len(curves) > 1 else ())
        for fill, outline in areas
        if (band := _band_around(trace, outline)) is not None
    }
    # A pair is settled where neither has a rival; that may leave others without one.
    while True:
        centred = [pair for pair, band in bands.items() if _is_centred(pair[0], band)]
        settled = (
            (trace, fill)
            for pairs in (centred, list(bands))
            for trace, fill in pairs
            if sum(other is trace or own == fill for other, own in pairs) == 1
        )
        if (pair := next(settled, None)) is None:
            return
        trace, fill = pair
        trace.styles, trace.band = (replace(trace.styles[0], colour=fill.colour),), bands[pair]
        bands = {own: band for own, band in bands.items() if own[0] is not trace and own[1] != fill}
