"""What `inspect` found: a table of the runs, and each run drawn."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from rlgauge.model.curves import Curve, Curves
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted, format_count, format_number, listing
from rlgauge.views.document import Cell, Document, Plot, Table, count_cell, whole_cell
from rlgauge.views.style import count_ticks, line_style, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rows = Sequence[Mapping[str, Any]]
_MOST_RUNS = 60
_MOST_PANELS = 60


def inspect_document(curves: Curves, rows: Rows) -> Document:
    """A terminal lists a few dozen runs; of more, it lists each algorithm and task."""
    is_long = len(rows) > _MOST_RUNS
    tables = [_runs(rows, detail=is_long), *([_groups(rows)] if is_long else []), _fields(rows)]
    panels = grouped(curves, lambda curve: (curve.task, curve.unit))
    shown = [partial(_draw, runs, curves.algorithms) for runs in panels.values()][:_MOST_PANELS]
    caption = "Each run as it will be measured."
    if len(shown) < len(panels):
        caption += f" Only the first {len(shown)} of {len(panels)} tasks are drawn."
    summaries = [curve for curve in curves if curve.summary_runs is not None]
    banded = " with a band" * all(curve.band is not None for curve in summaries)
    found = [counted(len(curves) - len(summaries), "run")] * (len(summaries) < len(curves))
    found += [counted(len(summaries), "summary", "summaries") + banded] * bool(summaries)
    sentence = (
        f"Found {' and '.join(found)} of {listing(curves.algorithms)} on {listing(curves.tasks)}."
    )
    return Document("Runs found", [sentence], tables, [Plot("Runs", shown, caption)])


def _point(point: Sequence[float]) -> str:
    return f"{format_count(point[0], 4)}: {format_number(point[1])}"


def _runs(rows: Rows, detail: bool) -> Table:
    cells: list[list[Cell | str]] = [
        [
            row["algorithm"],
            row["task"],
            row["run"],
            whole_cell(row["points"]),
            _point(row["first"]),
            _point(row["last"]),
            count_cell(row["budget"]),
            row["budget_unit"].noun,
        ]
        for row in rows
    ]
    columns = ("algorithm", "task", "run", "points", "first", "last", "budget", "unit")
    caption = "First and last are x: return, as logged. The budget is the last x once converted."
    return Table("Runs", columns, cells, caption, detail)


def _groups(rows: Rows) -> Table:
    cells: list[list[Cell | str]] = []
    for (algorithm, task, unit), runs in grouped(
        rows, itemgetter("algorithm", "task", "budget_unit")
    ).items():
        points, budgets = sum(run["points"] for run in runs), [run["budget"] for run in runs]
        counts = (whole_cell(count) for count in (len(runs), points))
        ends = (count_cell(min(budgets)), count_cell(max(budgets)))
        cells.append([algorithm, task, *counts, *ends, unit.noun])
    columns = ("algorithm", "task", "runs", "points", "shortest", "longest", "unit")
    return Table("Algorithms and tasks", columns, cells, "The JSON and the report list every run.")


def _fields(rows: Rows) -> Table:
    cells: list[list[Cell | str]] = []
    for (kind, x, unit, returns), runs in grouped(
        rows, itemgetter("format", "x", "unit", "returns")
    ).items():
        y = listing(dict.fromkeys(run["y"] or "" for run in runs), most=2)
        cells.append([kind or "", x or "", unit.noun, y, returns, whole_cell(len(runs))])
    return Table("Fields", ("format", "x", "x counts", "y", "returns", "runs"), cells)


def _draw(runs: Sequence[Curve], algorithms: Sequence[str], ax: "Axes") -> None:
    labelled = set()
    for run in runs:
        label = None if run.algorithm in labelled else plain(run.algorithm)
        labelled.add(run.algorithm)
        style = line_style(algorithms.index(run.algorithm))
        marker = "o" if len(run.x) == 1 else None
        ax.plot(run.x, run.score, linewidth=0.9, alpha=0.75, marker=marker, label=label, **style)
    ax.set_title(plain(runs[0].task))
    ax.set_xlabel(runs[0].unit.noun.capitalize())
    ax.set_ylabel("Score (% of human)" if runs[0].reference else "Return")
    count_ticks(ax.xaxis)
    if len(labelled) <= 12:
        ax.legend()
