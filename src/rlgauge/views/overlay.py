"""A figure's reading laid over the original. Drawn directly, which is far faster than a plot."""

import math
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rlgauge.figures.colours import as_colour
from rlgauge.figures.digitized import DigitizedPage, DigitizedPanel, DigitizedSeries
from rlgauge.figures.page import Box, Colour, X, Y, around
from rlgauge.model.curves import Floats
from rlgauge.model.text import format_count, printable

_FOUND, _REFUSED, _BLACK, _WHITE = (0, 80, 255), (208, 0, 0), (0, 0, 0), (255, 255, 255)
_SIDE = 1800
_MARGIN = 56
_PALING = 0.45


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    spec = find_spec("matplotlib")
    fonts = Path(str(spec and spec.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / "DejaVuSans.ttf", size)


def _shown(reading: DigitizedPage) -> Box:
    """The panels and their surroundings; the whole page if none was read."""
    if not reading.panels:
        return reading.page.box
    margin = 0.35 * max(max(p.frame.width, p.frame.height) for p in reading.panels)
    boxes = [panel.frame.grown(margin) for panel in reading.panels]
    return around(boxes + [box for panel in reading.panels for box in panel.legend]).cut(
        reading.page.box
    )


def _ink(series: DigitizedSeries) -> Colour:
    return as_colour(0.75 * np.array(series.colour))


def _spaced(edge: Floats, step: float) -> Floats:
    x = np.arange(edge[0, X], edge[-1, X], step)
    return np.column_stack([x, np.interp(x, *edge.T)])


class _Overlay:
    def __init__(self, reading: DigitizedPage, side: int, bare: bool) -> None:
        self.box = _shown(reading)
        self.zoom = side / max(self.box.width, self.box.height)
        pixels = reading.page.render(self.box, self.zoom)
        lines = [line for panel in reading.panels for line in panel.series + panel.withheld]
        if lines and not bare:
            pixels = np.asarray(cv2.convertScaleAbs(pixels, None, _PALING, 255 * (1 - _PALING)))
        pixels = np.pad(pixels, ((_MARGIN, 12), (_MARGIN, 30), (0, 0)), constant_values=255)
        for series in () if bare else lines:
            for edge in series.drawn_band:
                dots = np.round(self.place(_spaced(edge, 5 / self.zoom)) - 0.5).astype(int)
                dots = dots[Box(0, 0, pixels.shape[1] - 1, len(pixels) - 1).inside(dots)]
                pixels[dots[:, Y], dots[:, X]] = _ink(series)
            points = self.place(series.drawn) - 0.5
            fixed = np.round(points * 16).astype(np.int32)
            cv2.polylines(pixels, [fixed], False, _ink(series), 1, cv2.LINE_AA, 4)
            for x, y in points[series.bridged].round().astype(int).tolist():
                pixels[y - 1 : y + 1, x - 1 : x + 1] = _BLACK
        self.image = Image.fromarray(pixels)
        self.pen = ImageDraw.Draw(self.image)

    def place(self, points: Floats | tuple[float, float]) -> Floats:
        return np.asarray((np.asarray(points) - self.box[:2]) * self.zoom + _MARGIN)

    def write(self, x: float, y: float, text: str, ink: Colour, anchor: str, size: int) -> None:
        text = " ".join(printable(text).split())
        self.pen.text((x, y), text, ink, _font(size), anchor, stroke_width=1, stroke_fill=_WHITE)

    def rulers(self, unit: str) -> None:
        rough = 90 / self.zoom
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= rough)
        for axis in (X, Y):
            low, high = (10 * end / step for end in self.box.span(axis))
            for tenth in range(math.ceil(low), math.floor(high) + 1):
                value = tenth * step / 10
                at = float(self.place((value, value))[axis])
                length = 4 if tenth % 5 else 7 if tenth % 10 else 11
                ends = [(at, _MARGIN - length), (at, _MARGIN - 1)]
                self.pen.line(ends if axis == X else [end[::-1] for end in ends], _BLACK)
                if not tenth % 10:
                    x, y, anchor = (at, 42, "ms") if axis == X else (43, at, "rm")
                    self.write(x, y, f"{value:g}", _BLACK, anchor, 14)
        self.write(_MARGIN, 6, f"{unit} from the top left of the page", _BLACK, "la", 14)

    def panel(self, panel: DigitizedPanel) -> None:
        left, top, right, bottom = self.place(np.reshape(panel.frame, (2, 2))).ravel().tolist()
        ink, size = _REFUSED if panel.refusal else _FOUND, 12 if right - left < 450 else 16
        self.pen.rectangle((left, top, right, bottom), outline=ink)
        for axis, ticks in enumerate(panel.ticks):
            for position, value in ticks:
                at = float(self.place((position, position))[axis])
                x, y = (at, bottom) if axis == X else (left, at)
                self.pen.line((x - 5, y, x + 5, y), ink)
                self.pen.line((x, y - 5, x, y + 5), ink)
                x, y, anchor = (x, y - 6, "ms") if axis == X else (x + 7, y, "lm")
                self.write(x, y, format_count(value, 4), ink, anchor, size)
        heading = f"{panel.number}: {panel.name}" + " (not read)" * bool(panel.refusal)
        self.write((left + right) / 2, top + 3, heading, ink, "ma", size + 2)
        lowest = -math.inf
        for series in sorted(panel.series + panel.withheld, key=lambda series: series.drawn[-1, Y]):
            x, y = self.place(series.drawn[-1]).tolist()
            lowest = max(y - 3, lowest + size)
            name = series.name + " (withheld)" * bool(series.failure)
            room = x - left > 0.6 * size * len(name)
            ink = _REFUSED if series.failure else _ink(series)
            self.write(x, lowest, name, ink, "rs" if room else "ls", size)


def draw_overlay(reading: DigitizedPage, side: int = _SIDE, *, bare: bool = False) -> Image.Image:
    """The original, paled, with the lines and ticks that were read and with rulers.

    Args:
        side: Its longer side, in pixels.
        bare: Only the original, cut and placed alike.
    """
    overlay = _Overlay(reading, side, bare)
    if not bare:
        overlay.rulers(reading.page.unit)
        for panel in reading.panels:
            overlay.panel(panel)
    return overlay.image
