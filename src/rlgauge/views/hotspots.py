"""Points of a plot that name their paper on hover and link to it, wherever the plot is SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rlgauge.model.text import printable

_RADIUS_POINTS = 6
_COINCIDE_POINTS = 2.0  # nearer than this, a pointer cannot tell two points apart
_OCTAGON = _RADIUS_POINTS * np.exp(1j * np.pi * np.arange(8) / 4)


@dataclass(frozen=True)
class Spot:
    """A place in data coordinates, what to say of it, and its source."""

    x: float
    y: float
    text: str
    url: str | None = None


class _Hotspots(Artist):
    def __init__(self, ax: Axes, spots: Sequence[Spot]) -> None:
        super().__init__()
        self._ax, self._spots = ax, spots
        self.set_zorder(100)
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        writer = getattr(renderer, "writer", None)  # only the SVG renderer has one
        if writer is None:
            return
        places = self._ax.transData.transform([(s.x, s.y) for s in self._spots]).reshape(-1, 2)
        inside = [self._ax.bbox.padded(1).contains(*place) for place in places]
        spots = list(compress(self._spots, inside))
        centres = places[inside] @ [1, -1j] + renderer.height * 1j  # in SVG, y runs down
        for spot, centre in zip(spots, centres, strict=True):
            offsets = centres - centre
            distances = np.abs(offsets)
            near = [spots[i] for i in distances.argsort() if distances[i] < _COINCIDE_POINTS]
            texts = dict.fromkeys(printable(item.text) for item in (spot, *near))
            is_link = (spot.url or "").startswith(("https://", "http://"))
            link = {"href": printable(spot.url or "")} if is_link else {}
            writer.start("a" if is_link else "g", {"class": "spot", **link})
            writer.element("title", "\n".join(texts))
            corners = centre + _nearest_area(offsets[distances < 2 * _RADIUS_POINTS])
            outline = " ".join(f"{corner.real:.1f},{corner.imag:.1f}" for corner in corners)
            writer.element("polygon", attrib={"points": outline, "fill-opacity": "0"})
            place = {
                "cx": f"{centre.real:.1f}",
                "cy": f"{centre.imag:.1f}",
                "r": str(_RADIUS_POINTS),
            }
            writer.element("circle", attrib={**place, "fill": "none", "pointer-events": "none"})
            writer.end()


def _nearest_area(neighbours: Any) -> Any:
    """The corners of what lies nearer to the origin than to any neighbour, as complex numbers."""
    corners = list(_OCTAGON)
    for other in neighbours[np.abs(neighbours) > 0]:
        beyond = [((corner - other / 2) * other.conjugate()).real for corner in corners]
        cut = []
        for index, corner in enumerate(corners):
            previous, was, now = corners[index - 1], beyond[index - 1], beyond[index]
            if (was > 0) != (now > 0):
                cut.append(previous + (corner - previous) * was / (was - now))
            cut += [corner] * bool(now <= 0)
        corners = cut
    return np.array(corners)


def add_hotspots(ax: Axes, spots: Sequence[Spot]) -> None:
    """Make these places hoverable: the nearest answers, with any that coincide with it.

    Other formats draw nothing for them.
    """
    ax.add_artist(_Hotspots(ax, spots))
