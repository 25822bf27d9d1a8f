"""Crossings in words, in table cells and on a learning curve."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rlgauge.analysis.measure import Measurement, Method
from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.curves import Floats
from rlgauge.model.text import counted, format_count, format_number
from rlgauge.readers.names import UNNAMED
from rlgauge.suites.suites import AGGREGATES
from rlgauge.views.document import Cell, count_cell
from rlgauge.views.style import GREY, count_ticks, line_style, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Band = tuple[Floats, Floats] | None
_MOST_LEGEND_ENTRIES = 14
_BAR_NUDGES = (0, -2.4, 2.4, -4.8, 4.8)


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
        "first": "first crossing of the mean curve",
        "monotone": "first crossing of an isotonic fit to the mean curve",
        "sustained": f"first crossing held for {window}",
    }[method.rule]
    return rule + (f", after a centred {smooth}-point mean" if smooth else "")


def runs_text(series: Series) -> str:
    """`5`, or `285 (57 tasks)`."""
    runs = "unstated" if series.runs is None else f"{series.runs:,}"
    return runs + (f" ({counted(series.tasks, 'task')})" if series.tasks else "")


def samples_cell(crossing: Crossing) -> Cell:
    """The crossing, or the bound that is known of it."""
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


def draw_curve(ax: "Axes", series: Series, band: Band, index: int) -> None:
    """One mean curve with its band."""
    style = line_style(index)
    # A curve of one point draws no line.
    marker = "." if series.x.size == 1 else ""
    ax.plot(series.x, series.score, label=plain(series.algorithm), lw=1.4, marker=marker, **style)
    if band:
        ax.fill_between(series.x, *band, color=style["color"], alpha=0.15, lw=0)


def draw_crossing(ax: "Axes", crossing: Crossing, index: int) -> None:
    """A dot on the level with its interval; a triangle where it is only an upper bound."""
    from matplotlib.transforms import ScaledTranslation

    if crossing.samples is None:
        return
    colour = line_style(index)["color"]
    if crossing.low is not None:
        ends = [crossing.low, crossing.high or crossing.budget or crossing.samples]
        (bar,) = ax.plot(ends, [crossing.score] * 2, color=colour, lw=2, solid_capstyle="butt")
        # Each algorithm's bar is nudged off the level, so that bars do not hide each other.
        nudge_inches = _BAR_NUDGES[index % len(_BAR_NUDGES)] / 72
        bar.set_transform(
            ax.transData + ScaledTranslation(0, nudge_inches, ax.figure.dpi_scale_trans)
        )
    marker = "<" if crossing.status is Status.UPPER_BOUND else "o"
    ax.plot(crossing.samples, crossing.score, marker, color=colour, mec="white", ms=7, zorder=5)


def finish_curves(ax: "Axes", measurements: Sequence[Measurement]) -> None:
    """Level lines, labels and the legend of a panel of learning curves."""
    series = measurements[0].series
    for score in {measurement.crossing.score for measurement in measurements}:
        ax.axhline(score, color=GREY, lw=0.8, ls=(0, (4, 3)), zorder=1)
    # A band from two or three runs can dwarf the curves.
    heights = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in ax.lines])
    margin = 0.25 * (max(heights) - min(heights)) or 1
    bottom, top = ax.get_ylim()
    ax.set_ylim(max(bottom, min(heights) - margin / 2), min(top, max(heights) + margin))
    samples = [m.crossing.samples or m.crossing.budget or 0 for m in measurements]
    if max(samples) < 0.05 * ax.get_xlim()[1]:
        ax.set_xscale("log", nonpositive="mask")
        ax.set_xlim(left=min(samples) / 10)
    else:
        ax.set_xlim(left=0)
    ax.set(
        title=plain(series.task), xlabel=series.unit.noun.capitalize(), ylabel=score_label(series)
    )
    count_ticks(ax.xaxis)
    if len(ax.get_legend_handles_labels()[1]) <= _MOST_LEGEND_ENTRIES:
        ax.legend(loc="best")


def score_label(series: Series) -> str:
    """The name of the score axis."""
    return "Normalised score (%)" if series.reference else "Score"
