"""One history as a panel: its results, its frontier and the line through it."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.options import Method
from rlgauge.analysis.trend.pace import typical_lines
from rlgauge.model.crossing import Status
from rlgauge.model.history import History, Point, to_months
from rlgauge.stats.arrays import Floats
from rlgauge.views.document import Panel
from rlgauge.views.point_labels import ABOVE_LEFT, BELOW_LEFT, label_points
from rlgauge.views.style import GREY, PALETTE, count_ticks, plain
from rlgauge.views.trend.tables import verdict_text
from rlgauge.views.trend.words import history_title, months_text, point_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RECORD, ADDED, OTHER = PALETTE[0], PALETTE[1], "#8C8C8C"
_MARKS = {
    "s": "■ modified",
    "v": "▼ at most",
    "_": "bar: bounds",
    "x": "× not reached",
    "+": "+ no reading",
}
_MARGIN_BITS = 0.9
_LEAST_BITS = 3.0
_EPOCH_MONTHS = to_months(datetime.date(2000, 1, 1))


def years(months: Any) -> Any:
    """Months on the axis of the fits, as years such as 2020.6."""
    return 2000 + (months - _EPOCH_MONTHS) / 12


@dataclass(frozen=True)
class Window:
    """The months and the costs that a panel shows."""

    first: float
    last: float
    lowest: float
    highest: float


def window_of(history: History) -> Window:
    """A window that holds every result with a value."""
    reached = history.costs[np.isfinite(history.costs)]
    costs = reached if reached.size else np.array([20.0])
    first = min(history.months, default=history.end)
    pad = max(0.04 * (history.end - first), 0.5)
    margin = max(_MARGIN_BITS, 0.12 * np.ptp(costs), (_LEAST_BITS - np.ptp(costs)) / 2)
    return Window(first - pad, history.end + pad, costs.min() - margin, costs.max() + margin)


def equal_windows(histories: Sequence[History]) -> list[Window]:
    """Windows of the same dates and the same height, so equal slopes mean equal doubling times."""
    own = [window_of(history) for history in histories]
    first, last = min(w.first for w in own), max(w.last for w in own)
    half = max(w.highest - w.lowest for w in own) / 2
    middles = [(w.highest + w.lowest) / 2 for w in own]
    return [Window(first, last, middle - half, middle + half) for middle in middles]


def trend_panels(trends: Sequence[Trend], fit: Method, *, full_titles: bool = True) -> list[Panel]:
    """One panel for each trend, all to one scale."""
    windows = equal_windows([trend.history for trend in trends])
    return [
        partial(_draw_trend, trend=trend, fit=fit, window=window, full_title=full_titles)
        for trend, window in zip(trends, windows, strict=True)
    ]


def key_text(fit: Method) -> str:
    """What the lines and marks of a panel mean."""
    line = "the typical paper, where progress is shown" if fit == "ranks" else f"the {fit} fit"
    return (
        f"Black: {line}. Blue: records. Grey: other papers, each at its best. Hollow: not the"
        " reference protocol. Squares: a modified environment. Triangles: upper bounds. Bars: known"
        " only between bounds. Along the top: × never reached the score, + has no reading."
    )


def _draw_trend(ax: "Axes", trend: Trend, fit: Method, window: Window, full_title: bool) -> None:
    history = trend.history
    draw_history(ax, trend, window, to_end=fit == "continuous")
    verb = "halves" if history.quantity == "samples" else "doubles"
    months_each = trend.months(fit)
    pace = months_text(months_each)
    pace = f"{verb} in {pace} months" if math.isfinite(months_each) else pace
    if fit == "ranks":
        for months, costs in typical_lines(history, trend.pace):
            draw_line(ax, history, months, costs)
        if trend.pace.has_changed or not trend.pace.shows_progress:
            pace = verdict_text(trend.pace).replace("none", "no progress")
        else:
            pace = f"typical paper {'probably ' * (trend.pace.verdict != 'progress')}{pace}"
    elif line := trend.lines.get(fit):
        last = {"jumps": to_months(trend.records[-1].date), "all-sota": history.months[-1]}
        months = np.array([to_months(trend.records[0].date), last.get(fit, history.end)])
        draw_line(ax, history, months, line.intercept + line.slope * months)
    name = history_title(history) if full_title else history.label
    if full_title:  # a saved plot has no caption to explain its marks
        ax.set_xlabel(_key(trend, fit), size=7, color=GREY)
    set_title(ax, f"{name}\n{pace}" if name else pace.capitalize())


def _key(trend: Trend, fit: Method) -> str:
    """The marks that a panel uses: a line for their colours, and one for their shapes."""
    points = trend.history.points
    colours = {
        "black: typical paper": fit == "ranks" and bool(typical_lines(trend.history, trend.pace)),
        "blue: record": any(not point.added for point in trend.records),
        "grey: other": any(not point.added and point not in trend.records for point in points),
        "orange: yours": any(point.added for point in points),
        "○ other protocol": any(point.comparable == "no" for point in points),
    }
    markers = set(map(_marker, points))
    shapes = {text: marker in markers for marker, text in _MARKS.items()}
    return "\n".join("   ".join(filter(line.get, line)) for line in (colours, shapes)).strip()


def set_title(ax: "Axes", title: str) -> None:
    """A title at a fixed height: finding a free one takes a third of a panel's drawing time."""
    ax.set_title(plain(title), loc="left", fontsize=9.5, y=1.0)


def draw_line(ax: "Axes", history: History, months: Floats, costs: Floats, **style: Any) -> None:
    """A line given on the scale of the fits."""
    style = {"color": "black", "lw": 1.1, "zorder": 3, **style}
    ax.plot(years(months), history.value_at(costs), **style)


def date_axis(ax: "Axes", first: float, last: float) -> None:
    """Ticks at whole years, or at months if the span is short."""
    from matplotlib.ticker import MaxNLocator, MultipleLocator

    ax.set_xlim(years(first), years(last))
    if last - first > 26:
        ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:.0f}")
    else:
        step_months = 6 if last - first > 13 else 3 if last - first > 5 else 1
        ax.xaxis.set_major_locator(MultipleLocator(step_months / 12))
        ax.xaxis.set_major_formatter(lambda year, _: _month_label(year))


def _month_label(year: float) -> str:
    whole, month = divmod(round(year * 12), 12)
    return f"{whole}-{month + 1:02}"


def log_axis(ax: "Axes", name: str, ends: Sequence[float] | Floats, label: str) -> None:
    """A logarithmic `x` or `y` axis labelled `200M`."""
    from matplotlib.ticker import NullLocator

    ax.set(**{f"{name}scale": "log", f"{name}lim": sorted(ends), f"{name}label": plain(label)})
    axis = ax.xaxis if name == "x" else ax.yaxis
    count_ticks(axis)
    axis.set_minor_locator(NullLocator())


def draw_history(ax: "Axes", trend: Trend, window: Window, *, to_end: bool = False) -> None:
    """The results, the frontier, and where the environment's version changes."""
    from rlgauge.views.hotspots import Spot, add_hotspots

    history = trend.history
    falls = history.quantity == "samples"
    ends = history.value_at(np.array([window.lowest, window.highest]))
    log_axis(
        ax, "y", ends, f"{history.unit.capitalize()} needed" if falls else "Score (% of human)"
    )
    date_axis(ax, window.first, window.last)
    if not history.points:
        return
    last = history.end if to_end else history.months[-1]
    steps = np.append(history.months, last), np.append(trend.best, trend.best[-1])
    draw_line(ax, history, *steps, color=RECORD, lw=1.6, drawstyle="steps-post")

    edge = history.value_at(np.array(window.highest - 0.03 * (window.highest - window.lowest)))
    groups: dict[tuple[str, str, str], list[tuple[float, float]]] = {}
    spots = []
    for point in history.points:
        x, y = years(to_months(point.date)), point.value or float(edge)
        colour = ADDED if point.added else RECORD if point in trend.records else OTHER
        if point.value is None and point.limits:
            y = min(point.limits[1], y)
            ax.plot([x, x], [max(point.limits[0], min(ends)), y], color=colour, lw=2.5, alpha=0.3)
        face = "white" if point.comparable == "no" else colour
        groups.setdefault((_marker(point), colour, face), []).append((x, y))
        spots.append(Spot(x, y, point_text(history, point), point.url))
    for (marker, colour, face), places in groups.items():
        size, order = (4, 4) if colour == OTHER else (5.5, 5)
        ax.plot(*zip(*places, strict=True), marker, color=colour, mfc=face, ms=size, zorder=order)
    add_hotspots(ax, spots)
    _draw_version_switch(ax, history)

    added = [point for point in history.points if point.added and point.value]
    named = dict.fromkeys([*added, *trend.records[-1:], *trend.records])
    labels = [
        (
            years(to_months(p.date)),
            p.value or 0,
            p.name + " (modified)" * p.modified,
            ADDED if p.added else RECORD,
        )
        for p in named
    ]
    label_points(ax, labels, [(s.x, s.y) for s in spots], BELOW_LEFT if falls else ABOVE_LEFT)


def _marker(point: Point) -> str:
    if point.value is not None:
        return "s" if point.modified else "v" if point.status is Status.UPPER_BOUND else "o"
    return "_" if point.limits else "x" if point.status else "+"


def _draw_version_switch(ax: "Axes", history: History) -> None:
    first_version = [point for point in history.points if point.protocol.env_version == "v1"]
    later = [
        point for point in history.points if first_version and point.date > first_version[-1].date
    ]
    if later:
        x = years((to_months(first_version[-1].date) + to_months(later[0].date)) / 2)
        ax.axvline(x, color=GREY, lw=0.8, ls=":")
        ax.text(x, 0.02, "\u00a0after v1", transform=ax.get_xaxis_transform(), size=7, color=GREY)
