"""Hold the lines that were read from paths against the page as it is rendered."""

import colorsys
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rlgauge.figures.colours import SAME_COLOUR, colour_gap
from rlgauge.figures.page import Box, Mask, Page, Pixels, Text, X, Y, around
from rlgauge.figures.scene import BARS, UNREAD_LINE, LegendKey, Placement, RefusalError, TracedLine
from rlgauge.model.diagnostics import serious

_PANEL_PIXELS = 900
# The check needs less than tracing does: so many pixels across the narrowest panel, and in all.
_CHECK_PIXELS, _MOST_PIXELS = 300, 4_000_000


class PagePicture:
    """The part of a page that holds panels, rendered once if a panel of paths asks for it."""

    def __init__(self, page: Page, frames: Sequence[Box]) -> None:
        self.page, self.frames = page, frames

    @cached_property
    def _rendered(self) -> tuple[Pixels, Placement]:
        box = around(self.frames).grown(2).cut(self.page.box)
        density = _CHECK_PIXELS / min(frame.width for frame in self.frames)
        density = min(density, float(np.sqrt(_MOST_PIXELS / box.area)))
        return self.page.render(box, density), Placement((box.left, box.top), density)

    def check(
        self,
        traces: list[TracedLine],
        frame: Box,
        keys: Sequence[LegendKey],
        legend: Sequence[LegendKey],
        insets: Sequence[Box],
        texts: Sequence[Text],
    ) -> None:
        """Doubt paths that do not show, and add lines that show but are no stroked paths."""
        import cv2

        hidden = [*insets, *(k.box for k in keys if k.text), *(t.box for t in texts if t.exact)]
        if all(trace.flat for trace in traces):
            traces += self._traced(frame, keys, hidden)
            return
        whole, place = self._rendered
        rows, columns = place.box_to_scene(frame).window()
        pixels, corner = whole[rows, columns], np.array([columns.start, rows.start])
        if min(pixels.shape[:2]) < 10:
            return
        ground = np.percentile(pixels[::4, ::4], 75, axis=(0, 1))
        inked = np.abs(pixels - ground.astype(np.int16)).max(axis=2) > 6
        inked = cv2.dilate(inked.view(np.uint8), np.ones((5, 5), np.uint8))
        known, banded = np.zeros((2, *pixels.shape[:2]), np.uint8)
        for trace in traces:
            points = (trace.points - place.corner) * place.density - corner
            width = round(trace.styles[0].width * place.density) + 4
            cv2.polylines(known, [points.astype(np.int32)], False, (1,), width)
            if trace.band is not None:
                upper, lower = (trace.band - place.corner[Y]) * place.density - corner[Y]
                outline = np.r_[np.c_[points[:, X], upper], np.c_[points[:, X], lower][::-1]]
                cv2.fillPoly(banded, [outline.astype(np.int32)], (1,))
            x = np.linspace(points[0, X], points[-1, X], 100)
            at = np.clip([np.interp(x, *points.T), x], 0, np.array([known.shape]).T - 1).astype(int)
            stands_out = np.abs(trace.styles[0].seen - ground).max() > 40
            if stands_out and not trace.bridged.any() and inked[at[0], at[1]].mean() < 0.4:
                trace.doubts.append(serious("figure-unseen", "is in the file but does not show"))
        for box in hidden:
            known[
                Box(*(np.array(place.box_to_scene(box.grown(1))) - np.tile(corner, 2))).window()
            ] = 1
        lacking = [key for key in legend if _is_left_over(key, traces, pixels, known > 0)]
        for trace in self._traced(frame, keys, hidden) if lacking else ():
            if any(colour_gap(trace.styles[0], key.styles[0]) < 5 for key in lacking):
                traces.append(trace)
        curves = [trace for trace in traces if not trace.flat]
        if _has_stray_line(traces, pixels, known > 0, banded > 0):
            curves[0].doubts.append(UNREAD_LINE)

    def _traced(
        self, frame: Box, keys: Sequence[LegendKey], hidden: Sequence[Box]
    ) -> list[TracedLine]:
        """Trace a panel's pixels: its lines may be a bitmap, or drawn as filled outlines."""
        from rlgauge.figures.bitmap.areas import shows_bars
        from rlgauge.figures.bitmap.tracing import trace_panel

        inside = [p.density for p in self.page.pictures if p.box.cut(frame).area > 0.1 * frame.area]
        density = _PANEL_PIXELS / frame.width
        place = Placement((frame.left, frame.top), density)
        seen = [
            replace(
                key,
                styles=tuple(replace(style, width=style.width * density) for style in key.styles),
                through=None if key.through is None else (key.through - place.corner) * density,
            )
            for key in keys
        ]
        pixels = self.page.render(frame, density)
        if shows_bars(pixels):
            raise RefusalError(BARS)
        traces = trace_panel(pixels, seen, list(map(place.box_to_scene, hidden)))
        for trace in traces:
            trace.points = place.to_page(trace.points)
            trace.band = None if trace.band is None else trace.band / density + frame.top
            trace.error = max(trace.error / density, 1 / min(inside, default=density))
        return traces


def _has_stray_line(
    traces: Sequence[TracedLine], pixels: Pixels, known: Mask, banded: Mask
) -> bool:
    """Whether a long, thin stretch of ink has a hue that no line has, as a band or a run would."""
    import cv2

    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL))
    # Where bands overlap they mix new hues, though pale ones.
    ink = (saturation > np.where(banded, 150, 70)) & (value > 90)
    for style in {style for trace in traces for style in trace.styles if np.ptp(style.colour) > 20}:
        own = 256 * colorsys.rgb_to_hsv(*style.colour)[0]
        ink &= np.abs((hue - own + 128) % 256 - 128) > 8
    areas = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    ink &= ~known & (cv2.dilate(areas, np.ones((9, 9), np.uint8)) == 0)
    joined = cv2.dilate(ink.view(np.uint8), np.ones((5, 9), np.uint8))
    _, _, width, height, _ = cv2.connectedComponentsWithStats(joined)[2][1:].T
    return bool(((width > 0.3 * ink.shape[1]) & (height > 12)).any())


def _is_left_over(
    key: LegendKey, traces: Sequence[TracedLine], pixels: Pixels, known: Mask
) -> bool:
    """Whether a coloured entry has no path, and yet ink of its colour runs across the plot."""
    style = key.styles[0]
    drawn = (own for trace in traces for own in trace.styles)
    if np.ptp(style.seen) < 60 or any(colour_gap(style, own) < 3 * SAME_COLOUR for own in drawn):
        return False
    alike = np.abs(pixels - style.seen.astype(np.int16)).max(axis=2) < 30
    return bool((alike & ~known).any(axis=0).mean() > 0.15)
