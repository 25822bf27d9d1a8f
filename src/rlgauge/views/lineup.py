"""Figures of learning curves for a paper: a grid of tasks, and the aggregate."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rlgauge.analysis.bands import BandKind, Trace, trace
from rlgauge.analysis.lineup import Lineup
from rlgauge.analysis.measure import Method
from rlgauge.analysis.scope import Scope
from rlgauge.analysis.scores.budgets import SAME_BUDGET, end_of
from rlgauge.analysis.series import Series
from rlgauge.model.curves import Curve
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted
from rlgauge.model.units import Unit
from rlgauge.readers.names import UNNAMED
from rlgauge.suites.benchmark import AGGREGATES
from rlgauge.views.curves import CurveAxes, draw_line, finish_axes, x_ranges
from rlgauge.views.document import Plot
from rlgauge.views.style import Looks, plain
from rlgauge.views.venues import Venue

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AGGREGATE_NAMES = {"mean": "mean", "median": "median", "iqm": "IQM"}
_POINTS_PER_INCH = 30
_LOG_BUDGET_RATIO = 30
_BANDS = {
    "interval": "pointwise 95% intervals over seeds",
    "error": "one standard error either way",
    "range": "the range from the worst seed to the best",
}


@dataclass(frozen=True)
class Drawing:
    """How curves are drawn. Without `log_x`, only budgets that lie far apart get a log axis."""

    venue: Venue
    looks: Looks
    method: Method
    band: BandKind = "interval"
    log_x: bool = False


def capitalised(text: str) -> str:
    """With a capital first letter, and the others as they are."""
    return text[:1].upper() + text[1:]


def range_of(values: Iterable[float], text: Callable[[float], str] = str) -> str:
    """`5`, or `3 to 10`."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(text, ordered[:1] + ordered[-1:])))


def seed_counts(runs: Iterable[Curve]) -> list[int]:
    """The seeds of each algorithm on each task, where they are known."""
    cells = grouped(dict.fromkeys(runs), lambda run: (run.algorithm, run.task)).values()
    counts = (
        [1 if run.summary_runs is None else run.summary_runs for run in cell] for cell in cells
    )
    return [sum(cell) for cell in counts if all(cell)]


def seeds_text(runs: Iterable[Curve]) -> str:
    """`5 seeds`, `3 to 10 seeds`, `one seed`."""
    counts = range_of(seed_counts(runs))
    return {"": "an unstated number of seeds", "1": "one seed"}.get(counts, f"{counts} seeds")


def unit_noun(unit: Unit) -> str:
    """What x counts, as a paper would say it."""
    return {Unit.AS_LOGGED: "steps", Unit.TIME: "units of time"}.get(unit, unit.noun)


def task_noun(scope: Scope) -> str:
    """`task` or `game`."""
    return scope.benchmark.task_noun if scope.benchmark else "task"


def score_noun(scope: Scope, tasks: Iterable[str], is_normalised: bool) -> str:
    """`return`, `success rate` or `normalised score`."""
    if is_normalised:
        return "normalised score"
    names = {scale.name if (scale := scope.scales.get(task)) else "score" for task in tasks}
    return names.pop() if len(names) == 1 else "score"


def tasks_plot(lineup: Lineup, drawing: Drawing, tasks: Sequence[str] | None = None) -> Plot:
    """A panel for each task."""
    tasks = tasks or list(lineup.by_task)
    panels = {task: list(lineup.by_task[task].values()) for task in tasks}
    everyone = [series for panel in panels.values() for series in panel]
    noun = score_noun(lineup.scope, tasks, bool(everyone[0].reference))
    seeds = seeds_text(run for series in everyone for run in series.curves)
    title = "Learning curves"
    if len(tasks) > 1:
        title += f" on each of {counted(len(tasks), task_noun(lineup.scope))}"
    elif tasks[0] != UNNAMED:
        title += f" on {tasks[0]}"
    lines = f"Each line is {'the mean of ' * (seeds != 'one seed')}{seeds}."
    return _plot(title, lines, panels, capitalised(noun), lineup, drawing)


def aggregate_plot(lineup: Lineup, everyone: list[Series], drawing: Drawing) -> Plot:
    """Each algorithm's curve over the tasks that they share."""
    scope = lineup.scope
    noun = score_noun(scope, lineup.shared, bool(everyone[0].reference))
    label = capitalised(f"{AGGREGATE_NAMES[everyone[0].aggregate]} {noun}")
    title = f"{label} over {counted(len(lineup.shared), task_noun(scope))}"
    seeds = seeds_text(run for series in everyone for run in series.curves)
    lines = f"Each algorithm has {seeds} on each {task_noun(scope)}."
    ends = (
        end_of(runs) / s.x[-1]
        for s in everyone
        for runs in grouped(s.curves, lambda run: run.task).values()
    )
    if min(ends) * SAME_BUDGET < 1:
        lines += f" A {task_noun(scope)} that ends sooner keeps its last score."
    return _plot(title, lines, {"": everyone}, label, lineup, drawing)


def _plot(
    title: str,
    caption: str,
    panels: dict[str, list[Series]],
    y_label: str,
    lineup: Lineup,
    drawing: Drawing,
) -> Plot:
    columns, inches = drawing.venue.grid(len(panels))
    # A baseline that ran on for longer must not squeeze the comparison into a corner.
    ends = list(map(lineup.end_of, panels.values()))
    shortest = [min(series.x[-1] for series in panel) for panel in panels.values()]
    far = sum(end > _LOG_BUDGET_RATIO * least for end, least in zip(ends, shortest, strict=True))
    log_x = drawing.log_x or 2 * far > len(panels)
    starts = [min(map(_first_trained, panel)) for panel in panels.values()]
    ranges = x_ranges(list(zip(starts, ends, strict=True)), log_x)
    points = int(round(_POINTS_PER_INCH * inches[0], -1))
    traces = [
        [trace(s, drawing.band, drawing.method, end=end, points=points, log_x=log_x) for s in panel]
        for panel, (_, end) in zip(panels.values(), ranges, strict=True)
    ]
    # Every task of some suites begins with the suite's mark, which the caption makes needless.
    marks = lineup.scope.benchmark.prefixes if lineup.scope.benchmark else ()
    mark = next(iter(panels)).partition("-")[0]
    is_marked = {mark, f"{mark}-"} & set(marks) and all(t.startswith(f"{mark}-") for t in panels)
    drawn, prefix = [], f"{mark}-" if is_marked and len(panels) > 1 else ""
    for task, lines, x_range in zip(panels, traces, ranges, strict=True):
        first, limits = lines[0].series, [end for line in lines for end in line.series.limits]
        low, high = (end if math.isfinite(end) else None for end in (min(limits), max(limits)))
        axes = CurveAxes(
            x_label=capitalised(unit_noun(first.unit)),
            y_label=y_label + " (%)" * bool(first.reference),
            limits=(low, high),
            log_x=log_x,
            x_range=x_range,
        )
        name = "" if task in (UNNAMED, *AGGREGATES) else task.removeprefix(prefix)
        drawn.append(partial(_draw, name, lines, axes, drawing.looks))
    every = [line for lines in traces for line in lines]
    if any(line.band for line in every):
        caption += f" Bands are {_BANDS[drawing.band]}"
        caption += "." if all(line.band for line in every) else "; one seed gives none."
    if smooth := lineup.scope.smooth:
        caption += f" Runs are smoothed by a centred mean of {smooth} points."
    if any(line.is_averaged for line in every):
        caption += f" Dense curves are averaged within {points} equal steps of the axis."
    order = [plain(name) for name in lineup.tasks_of]
    return Plot(title, drawn, caption, columns, inches, True, order, drawing.venue.rc)


def _first_trained(series: Series) -> float:
    """Some logs put the untrained policy at step 1, which would stretch a log axis."""
    x = series.x[series.x > 0]
    return float(x[int(x.size > 2 and 100 * x[0] < x[1])])


def _draw(title: str, lines: Sequence[Trace], axes: CurveAxes, looks: Looks, ax: "Axes") -> None:
    for line in lines:
        draw_line(ax, line.series.algorithm, line.x, line.score, line.band, looks, axes.limits)
    finish_axes(ax, title, axes)
