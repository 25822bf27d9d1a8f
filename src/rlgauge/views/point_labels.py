"""Names beside points, each where it covers no other."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rlgauge.views.style import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FONT_POINTS = 7.5
_LETTER_WIDTH = 0.62  # of the font size; measuring the text would need a renderer
_LONGEST_NAME = 28
# Offsets in points. Nothing lies below and left of a falling frontier, so that is tried first.
BELOW_LEFT = ((-6, 0), (-3, -8), (2, -9), (4, 8), (-3, 8))
ABOVE_LEFT = tuple((dx, -dy) for dx, dy in BELOW_LEFT)


def label_points(
    ax: "Axes",
    labels: Iterable[tuple[float, float, str, str]],
    others: Iterable[tuple[float, float]],
    offsets: Iterable[tuple[int, int]] = BELOW_LEFT,
) -> None:
    """Write (x, y, name, colour) in order of importance; a name with no room is left out.

    No name covers one of `others`. Call it after the limits are set.
    """
    from matplotlib.transforms import Bbox

    scale = 72 / ax.figure.dpi
    frame = Bbox(ax.bbox.get_points() * scale)
    labels, offsets = list(labels), list(offsets)
    places = [ax.transData.transform(label[:2]) * scale for label in labels]
    marks = [ax.transData.transform(place) * scale for place in others]
    taken = [Bbox.from_bounds(left - 3, up - 3, 6, 6) for left, up in marks]
    for (x, y, name, colour), (left, up) in zip(labels, places, strict=True):
        short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        width = len(short) * _LETTER_WIDTH * _FONT_POINTS
        for dx, dy in offsets:
            start = left + dx - (width if dx < 0 else 0)
            box = Bbox.from_bounds(start, up + dy - _FONT_POINTS / 2, width, _FONT_POINTS)
            inside = frame.contains(box.x0, box.y0) and frame.contains(box.x1, box.y1)
            if inside and not box.count_overlaps(taken):
                taken.append(box)
                ax.annotate(
                    plain(short),
                    (x, y),
                    xytext=(dx, dy),
                    textcoords="offset points",
                    ha="right" if dx < 0 else "left",
                    va="center",
                    fontsize=_FONT_POINTS,
                    color=colour,
                    bbox={"fc": "white", "alpha": 0.75, "lw": 0, "pad": 0.3},
                    zorder=3.5,
                    in_layout=False,
                )
                break
