"""Draw parsed SVG content as pixels, for the overlay and for tracing."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlgauge.figures.page import Box, Colour, Pixels, Shape, Style


@dataclass(frozen=True)
class Label:
    """One character, placed by the left end of its baseline."""

    char: str
    at: tuple[float, float]
    size: float
    angle: float
    colour: Colour


@dataclass(frozen=True, eq=False)
class Placed:
    """A bitmap with its alpha channel, stretched over a box."""

    pixels: Pixels
    box: Box


def _rgba(style: Style | None) -> tuple[float, float, float, float]:
    red, green, blue = style.colour if style else (0, 0, 0)
    return red / 255, green / 255, blue / 255, style.alpha if style else 0


def paint(items: Sequence[Shape | Label | Placed], box: Box, density: float) -> Pixels:
    """The RGB pixels of a box, on white."""
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.transforms import Affine2D, Bbox
    from PIL import Image

    width, height = (max(1, round(box.length(axis) * density)) for axis in (0, 1))
    renderer: Any = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
    to_pixels = Affine2D().translate(-box.left, -box.top).scale(density, -density)
    to_pixels.translate(0, height)
    for item in items:
        pen = renderer.new_gc()
        pen.set_snap(False)
        if isinstance(item, Shape):
            stroke = item.stroke
            pen.set_foreground(_rgba(stroke), isRGBA=True)
            pen.set_linewidth(stroke.width * density if stroke else 0)
            if stroke and sum(stroke.dash) * density > 1 and min(stroke.dash) >= 0:
                pen.set_dashes(0, [length * density for length in stroke.dash * 2])
            if item.clip:
                corners = to_pixels.transform(np.reshape(item.clip.cut(box), (2, 2)))
                pen.set_clip_rectangle(Bbox(np.sort(corners, axis=0)))
            path = Path.make_compound_path(*map(Path, item.parts))
            renderer.draw_path(pen, path, to_pixels, _rgba(item.fill) if item.fill else None)
        elif isinstance(item, Label):
            if item.char.strip() and 1 < item.size * density < height:
                pen.set_foreground(_rgba(Style(item.colour)), isRGBA=True)
                x, y = to_pixels.transform(item.at)
                font = FontProperties(size=0.9 * item.size * density)
                with warnings.catch_warnings(action="ignore"):
                    renderer.draw_text(pen, x, height - y, item.char, font, item.angle)
        elif (seen := item.box.cut(box)).area:
            rows, columns = item.pixels.shape[:2]
            zoom = np.array([columns / item.box.width, rows / item.box.height])
            part = ((np.reshape(seen, (2, 2)) - item.box[:2]) * zoom).clip(0, (columns, rows))
            size = (max(1, round(seen.width * density)), max(1, round(seen.height * density)))
            picture = Image.fromarray(item.pixels).resize(size, box=tuple(part.ravel()))
            x, y = to_pixels.transform((seen.left, seen.bottom))
            renderer.draw_image(pen, round(x), round(y), np.array(picture)[::-1])
    ground = Image.new("RGBA", (width, height), "white")
    ground.alpha_composite(Image.fromarray(np.asarray(renderer.buffer_rgba())))
    return np.array(ground.convert("RGB"))
