"""Learning curves on axes: what every figure of them has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rlgauge.model.curves import Floats
from rlgauge.views.style import Looks, count_ticks, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Band = tuple[Floats, Floats] | None
Limits = tuple[float | None, float | None]
"""The least and most that a score can be, where it has either."""
_MOST_LEGEND_ENTRIES = 30
_MOST_MARKED_POINTS = 3
_SMALL_INCHES, _DENSE_POINTS_PER_INCH = 1.2, 90


@dataclass(frozen=True, kw_only=True)
class CurveAxes:
    """The axes of a panel of learning curves. `x_range` is the data's unless it is given."""

    x_label: str
    y_label: str
    limits: Limits = (None, None)
    log_x: bool = False
    x_range: tuple[float, float] | None = None


def draw_line(
    ax: "Axes",
    algorithm: str,
    x: Floats,
    y: Floats,
    band: Band,
    looks: Looks,
    limits: Limits = (None, None),
) -> None:
    """One algorithm's curve, with its band clipped to what the score can be."""
    look = looks[algorithm]
    marker = "o" if x.size <= _MOST_MARKED_POINTS else ""
    # The first in the order lies on top.
    above = 2 + 1 / (1 + looks.place(algorithm))
    # Small panels and dense curves want thinner lines, and bands that do not add up to mud.
    weight = 0.72 if ax.bbox.width < _SMALL_INCHES * ax.figure.dpi else 1
    (line,) = ax.plot(x, y, label=plain(algorithm), marker=marker, ms=2.5, zorder=above, **look)
    is_dense = x.size > _DENSE_POINTS_PER_INCH * ax.bbox.width / ax.figure.dpi
    line.set_linewidth((0.5 if is_dense else weight) * line.get_linewidth())
    if band:
        # A limit never cuts off the curve itself, should the data pass it.
        low = band[0] if limits[0] is None else np.maximum(band[0], np.minimum(limits[0], y))
        high = band[1] if limits[1] is None else np.minimum(band[1], np.maximum(limits[1], y))
        if x.size == 1:
            ax.vlines(x, low, high, color=look["color"], lw=0.8)
        else:
            ax.fill_between(x, low, high, color=look["color"], alpha=0.17 * weight**2, lw=0)


def finish_axes(ax: "Axes", title: str, axes: CurveAxes) -> None:
    """Ranges, ticks, labels and the legend, once the curves are drawn."""
    heights = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in ax.lines])
    least, most = float(np.nanmin(heights)), float(np.nanmax(heights))
    low, high = axes.limits
    if low is not None and high is not None:
        low, high = min(low, least), max(high, most)
        ax.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    else:
        # A band from two or three runs can dwarf the curves.
        margin, (bottom, top) = 0.25 * (most - least) or 1, ax.get_ylim()
        ax.set_ylim(max(bottom, least - margin / 2), min(top, most + margin))
    if axes.log_x:
        ax.set_xscale("log", nonpositive="mask")
    ax.set_xlim(*(axes.x_range or (None if axes.log_x else 0, None)))
    ax.set(xlabel=plain(axes.x_label), ylabel=plain(axes.y_label))
    ax.set_title(plain(title), y=1)  # a fixed height spares measuring every panel
    count_ticks(ax.xaxis)
    if not axes.log_x:
        ax.locator_params(
            axis="x", nbins=min(max(ax.xaxis.get_tick_space() + 1, 3), 6), steps=[1, 2, 2.5, 5, 10]
        )
    if max(map(abs, ax.get_ylim())) >= 2000:
        count_ticks(ax.yaxis)
    if len(ax.get_legend_handles_labels()[1]) <= _MOST_LEGEND_ENTRIES:
        ax.legend()


def x_ranges(spans: Sequence[tuple[float, float]], log_x: bool) -> list[tuple[float, float]]:
    """Each panel's range, from its first trained point and its last: one for all, if alike."""
    starts, ends = zip(*spans, strict=True)
    if log_x or min(ends) > 0.45 * max(ends):
        spans = [(min(starts), max(ends))] * len(spans)
    return [(start / 1.1, end * 1.1) if log_x else (0, end * 1.02) for start, end in spans]
