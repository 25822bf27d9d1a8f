"""Crossings in words, in table cells and on a learning curve."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rlgauge.analysis.measure import Measurement, Method
from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted, format_count, format_number
from rlgauge.readers.names import UNNAMED
from rlgauge.suites.suites import AGGREGATES
from rlgauge.views.curves import Band as Band
from rlgauge.views.curves import CurveAxes, Limits, draw_line, finish_axes, x_ranges
from rlgauge.views.document import Cell, Plot, count_cell
from rlgauge.views.style import GREY, Looks, plain
from rlgauge.views.venues import venue_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAR_NUDGES = (0, -1.8, 1.8, -3.6, 3.6)


def noun_of(selected: Iterable[Series]) -> str:
    """What x counts, or `samples` where tasks differ in that."""
    noun, *others = {series.unit.noun for series in selected}
    return "samples" if others else noun


def score_text(series: Series, score: float) -> str:
    """A level, with its percent sign if it is normalised."""
    return format_number(score, 5) + ("%" if series.reference else "")


def target_text(series: Series, score: float) -> str:
    """`a score of 400 on walker-walk`, `a median normalised score of 44.23% over 57 tasks`."""
    kind = "normalised score" if series.reference else "score"
    if series.task not in AGGREGATES:
        on = "" if series.task == UNNAMED else f" on {series.task}"
        return f"a {kind} of {score_text(series, score)}{on}"
    aggregate = "an interquartile mean" if series.task == "iqm" else f"a {series.task}"
    over = f" over {counted(series.tasks, 'task')}" if series.tasks else ""
    return f"{aggregate} {kind} of {score_text(series, score)}{over}"


def rule_text(method: Method, series: Series, smooth: int | None) -> str:
    """How the crossing was found, for a caption."""
    window = f"{format_count(method.window or 0)} {series.unit.noun}"
    rule = {
        "steady": "steady crossing of the mean curve",
        "first": "first crossing of the mean curve",
        "monotone": "first crossing of an isotonic fit to the mean curve",
        "sustained": f"first crossing held for {window}",
    }[method.rule]
    return rule + (f", after a centred {smooth}-point mean" if smooth else "")


def runs_text(series: Series) -> str:
    """`5`, or `285 (57 tasks)`."""
    runs = "unstated" if series.runs is None else f"{series.runs:,}"
    return runs + (f" ({counted(series.tasks, 'task')})" if series.tasks else "")


def samples_cell(crossing: Crossing, noun: str | None = None) -> Cell:
    """The crossing, or the bound that is known of it; with its unit, unless `noun` is that."""
    if noun not in (None, crossing.unit.noun):
        cell = samples_cell(crossing)
        return replace(cell, text=f"{cell.text} {crossing.unit.noun}")
    if crossing.status is Status.CANNOT_TELL:
        return Cell("cannot tell")
    if crossing.samples is None:
        by = f" by {format_count(crossing.budget)}" if crossing.budget else ""
        return Cell(f"not reached{by}")
    if crossing.status is Status.UPPER_BOUND:
        beside = crossing.interpolated
        return Cell(
            f"≤ {format_count(crossing.samples)}"
            + (f" (interpolated {format_count(beside)})" if beside else ""),
            crossing.samples,
        )
    return count_cell(crossing.samples)


def range_text(low: str | None, high: str | None) -> str:
    """An interval whose ends may be open."""
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"up to {high}" if high else ""


def interval_text(crossing: Crossing) -> str:
    """A crossing's interval."""
    ends = (format_count(end) if end else None for end in (crossing.low, crossing.high))
    return range_text(*ends) or ("" if crossing.low is None else "unbounded")


def interval_cell(crossing: Crossing) -> Cell:
    """A crossing's interval, with its ends for a CSV file."""
    return Cell(interval_text(crossing), interval=(crossing.low, crossing.high))


def score_label(series: Series) -> str:
    """The name of the score axis."""
    return "Normalised score (%)" if series.reference else "Score"


def crossings_plot(
    measurements: Sequence[Measurement], band_of: Callable[[Series], Band], looks: Looks
) -> Plot:
    """A panel of learning curves for each task, with the crossings marked."""
    by_task = list(grouped(measurements, lambda m: (m.series.task, m.series.unit)).values())
    panels = [
        partial(draw_measured, items, band_of, looks, axes)
        for items, axes in zip(by_task, crossing_axes(by_task), strict=True)
    ]
    venue = venue_named("neurips")
    columns, inches = venue.grid(len(panels))
    caption = (
        "Mean over runs, with a pointwise 95% band where the runs are known. A dot on the curve"
        " marks each crossing, and a bar on the level its interval; a triangle is an upper bound."
    )
    order = [
        plain(name) for name in sorted({m.series.algorithm for m in measurements}, key=looks.place)
    ]
    return Plot("Learning curves", panels, caption, columns, inches, True, order, venue.rc)


def crossing_axes(panels: Sequence[Sequence[Measurement]]) -> list[CurveAxes]:
    """Axes of one kind for all panels: logarithmic if most have all their crossings very early."""
    spans, early = [], []
    for items in panels:
        end = max(float(item.series.x[-1]) for item in items)
        samples = [item.crossing.samples or end for item in items]
        first = min(float(item.series.x[item.series.x > 0][0]) for item in items)
        spans.append((max(first, min(samples) / 10), end))
        early.append(max(samples) < 0.05 * end)
    log_x = 2 * sum(early) > len(early)
    return [
        CurveAxes(
            x_label=items[0].series.unit.noun.capitalize(),
            y_label=score_label(items[0].series),
            limits=_limits(items[0].series),
            log_x=log_x,
            x_range=span,
        )
        for items, span in zip(panels, x_ranges(spans, log_x), strict=True)
    ]


def _limits(series: Series) -> Limits:
    least, most = (end if math.isfinite(end) else None for end in series.limits)
    return least, most


def draw_measured(
    measurements: Sequence[Measurement],
    band_of: Callable[[Series], Band],
    looks: Looks,
    axes: CurveAxes,
    ax: "Axes",
) -> None:
    """One task's curves, each with its crossings, and a line at each level."""
    for series, items in grouped(measurements, lambda item: item.series).items():
        # With a vertex at each crossing, its dot lies on the line on a log axis too.
        x = np.union1d(series.x, [item.crossing.samples or series.x[0] for item in items])
        y, *edges = (np.interp(x, series.x, y) for y in (series.score, *(band_of(series) or ())))
        band = (edges[0], edges[1]) if edges else None
        draw_line(ax, series.algorithm, x, y, band, looks, axes.limits)
        for item in items:
            height = np.interp(item.crossing.samples or 0, series.x, series.score)
            mark_crossing(ax, series.algorithm, item.crossing, looks, float(height))
    for score in sorted({item.crossing.score for item in measurements}):
        ax.axhline(score, color=GREY, lw=0.6, ls=(0, (4, 3)), zorder=1)
    finish_axes(ax, measurements[0].series.task, axes)


def mark_crossing(
    ax: "Axes", algorithm: str, crossing: Crossing, looks: Looks, height: float | None = None
) -> None:
    """A dot, or a triangle for an upper bound, and a bar on the level for the interval.

    Args:
        height: The curve's at the crossing. A rule that sees through noise puts it off the level.
    """
    from matplotlib.transforms import ScaledTranslation

    if crossing.samples is None:
        return
    colour, level = looks[algorithm]["color"], crossing.score
    if crossing.low is not None:
        ends = [crossing.low, crossing.high or crossing.budget or crossing.samples]
        (bar,) = ax.plot(ends, [level] * 2, color=colour, lw=1.6, solid_capstyle="butt", zorder=4)
        # Each algorithm's bar is nudged off the level, so that bars do not hide each other.
        nudge_inches = _BAR_NUDGES[looks.place(algorithm) % len(_BAR_NUDGES)] / 72
        bar.set_transform(
            ax.transData + ScaledTranslation(0, nudge_inches, ax.figure.dpi_scale_trans)
        )
    height = level if height is None else height
    ax.vlines(crossing.samples, level, height, color=colour, lw=0.6)
    marker = "<" if crossing.status is Status.UPPER_BOUND else "o"
    ax.plot(crossing.samples, height, marker, color=colour, mec="white", mew=0.5, ms=4.5, zorder=5)
