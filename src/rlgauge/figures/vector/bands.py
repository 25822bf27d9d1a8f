"""Find the shaded band around each line, among filled paths."""

from collections.abc import Sequence

import numpy as np

from rlgauge.figures.colours import SAME_COLOUR, colour_gap, is_tint
from rlgauge.figures.page import Box, Shape, Style, X, Y
from rlgauge.figures.scene import TracedLine
from rlgauge.model.curves import Floats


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


def add_bands(traces: Sequence[TracedLine], shapes: Sequence[Shape], frame: Box) -> None:
    """Give each line the one area that encloses it: in its colour, or else centred on it."""
    areas = [
        (shape.fill, max(shape.parts, key=len))
        for shape in shapes
        if shape.fill and min(shape.fill.colour) < 250 and not shape.is_rectangle
        if shape.box.width > 0.05 * frame.width and shape.box.cut(shape.clip).meets(frame)
    ]
    for trace in (trace for trace in traces if not trace.flat):
        (x, y), style = trace.points.T, trace.styles[0]
        give, found = 0.15 + trace.error, list[Floats]()
        for fill, outline in areas:
            spans = np.mean((x > outline[:, X].min() - 1) & (x < outline[:, X].max() + 1)) > 0.9
            own = _has_colour(fill, style)
            band = _edges(outline, x) if spans and (own or np.ptp(fill.colour) < 12) else None
            if band is None or np.mean((band[0] - give <= y) & (y <= band[1] + give)) < 0.9:
                continue
            off_centre = np.median(np.abs(band.mean(axis=0) - trace.points[:, Y]))
            if (own or off_centre < give) and not any(np.allclose(band, b) for b in found):
                found.append(band)
        if len(found) == 1:
            trace.band = found[0]
