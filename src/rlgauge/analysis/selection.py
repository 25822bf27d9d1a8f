"""The series that a scope asks for, each task alone or a whole suite, and their standard levels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.analysis.averaging import make_series, one_axis
from rlgauge.analysis.scope import Scope
from rlgauge.analysis.series import Series
from rlgauge.model.curves import Curve, group_curves
from rlgauge.model.diagnostics import Diagnostic, choice, serious, warning
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.protocol import common_protocol
from rlgauge.model.text import counted, format_number, listing
from rlgauge.suites.benchmark import AGGREGATES, Level, Reference
from rlgauge.suites.references import UNSTATED_REFERENCE

# The best published medians are about 20 times the human score.
_MOST_FRACTION = 25


def select_series(curves: Collection[Curve], scope: Scope) -> list[Series]:
    """One series for each algorithm and task, or for each algorithm over the suite.

    The curves are those that `scope.runs` gave.
    """
    for alike in grouped(curves, lambda run: scope.aggregate or run.task).values():
        one_axis(list({run.unit: run for run in alike}.values()))  # unknown counters may differ
    selected = []
    for by_task in group_curves(curves).values():
        if scope.aggregate and scope.aggregate in by_task:
            selected.append(_stated_aggregate(by_task[scope.aggregate], scope))
        elif scope.aggregate:
            tasks, table, remarks = pooled_tasks(by_task, scope)
            runs = [run for task in tasks for run in by_task[task]]
            selected.append(_series(runs, scope, table, remarks, scope.aggregate))
        else:
            selected += [
                _stated_aggregate(own, scope)
                if task in AGGREGATES
                else _series(own, scope, _table(own, scope))
                for task, own in by_task.items()
            ]
    return selected


def _series(
    runs: Sequence[Curve],
    scope: Scope,
    table: Reference | None = None,
    remarks: Sequence[Diagnostic] = (),
    aggregate: str | None = None,
) -> Series:
    tasks, ends = list(dict.fromkeys(run.task for run in runs)), None
    if not aggregate and tasks[0] not in AGGREGATES and not runs[0].reference:
        ends = scope.score_range(tasks[0], runs[0].protocol)
    if ends and table:
        low, high = table.normalise(tasks[0], np.array(ends)).tolist()
        ends = low, high
    series = make_series(
        runs,
        aggregate=aggregate,
        reference=table,
        smooth=scope.smooth,
        limits=scope.limits(tasks, table),
        score_range=ends,
        lower_is_better=scope.lower_is_better,
        deciding=scope.deciding_fields(tasks),
    )
    remarks = [item if item.subjects else item.about(series.algorithm) for item in remarks]
    if scope.reference and series.reference != scope.reference.name:
        text = f"already normalised by {series.reference}, and not by {scope.reference.name}"
        remarks.append(warning("other-reference", text).about(series.label))
    elif table and not scope.reference_is_stated:
        text = f"scores are in percent of {table.name}, where 100 is: {table.top}"
        remedy = f"{option('reference')} names another table, or none."
        remarks.append(choice("default-reference", text, remedy).about(series.algorithm))
    benchmark = scope.benchmark.name if scope.benchmark and aggregate else series.benchmark
    return replace(series, benchmark=benchmark, diagnostics=(*remarks, *series.diagnostics))


def _table(runs: Sequence[Curve], scope: Scope) -> Reference | None:
    if all(run.reference for run in runs):
        return scope.reference
    return scope.table_for(common_protocol(run.protocol for run in runs))


def _stated_aggregate(runs: Sequence[Curve], scope: Scope) -> Series:
    """A curve over a suite, as a figure draws it. It cannot be normalised again."""
    suite = scope.benchmark
    if runs[0].reference or not (scope.reference or (suite and suite.aggregate)):
        return _series(runs, scope)
    # It must be in percent, though nothing in its source says so.
    if scope.reference and scope.reference_is_stated:
        return _series([replace(run, reference=scope.reference.name) for run in runs], scope)
    taken = choice("taken-as-percent", f"the {runs[0].task} is taken to be in percent")
    unstated = [replace(run, reference=UNSTATED_REFERENCE) for run in runs]
    series = _series(unstated, replace(scope, reference=None), remarks=[taken])
    if (highest := series.score.max()) < _MOST_FRACTION:
        table = scope.reference or (suite and suite.reference)
        raise InputError(
            f"{series.label} peaks at {format_number(highest)}, which may be a fraction of the"
            " human score and not a percentage",
            "If it is a fraction, multiply the scores by 100 (for a figure, digitize it with"
            f" {option('y_multiplier', 100)}). If it is in percent, name its table:"
            f" {option('reference', table and table.name)}.",
            runs[0].origin.path or None,
        )
    return series


def pooled_tasks(
    by_task: Mapping[str, Sequence[Curve]], scope: Scope
) -> tuple[list[str], Reference | None, list[Diagnostic]]:
    """The tasks of one algorithm that enter an aggregate, and the table that scales them."""
    suite, remarks = scope.benchmark, list[Diagnostic]()
    tasks = [task for task in by_task if task not in AGGREGATES]
    if suite and scope.is_named:
        if outside := [task for task in tasks if task not in suite.members]:
            text = f"left out, as not in {suite.name}: {listing(outside)}"
            remarks.append(warning("outside-suite", text))
        tasks = [task for task in tasks if task in suite.members]
    poolable = set(scope.poolable(tasks))
    if apart := [task for task in tasks if task not in poolable]:
        text = f"left out, as they are not on the suite's scale: {listing(apart, most=12)}"
        remarks.append(serious("no-reference-score", text))
        tasks = [task for task in tasks if task not in apart]
    runs = [run for task in tasks for run in by_task[task]]
    table, known = _table(runs, scope), [task for task in tasks if task in scope.scales]
    if not (scope.reference or scope.in_percent) and scope.shared_scale(known):
        table = None  # a few tasks of no known scale do not put the others into percent
    if table and (unscored := [task for task in tasks if task not in table.scores]):
        _require_known(unscored, table, scope)
        text = f"left out, as {table.name} has no score for them: {listing(unscored, most=12)}"
        remarks.append(serious("no-reference-score", text))
        tasks = [task for task in tasks if task not in unscored]
    if not (table or scope.shared_scale(tasks) or all(run.reference for run in runs)):
        unknown = [task for task in tasks if task not in known] or tasks
        text = f"the {scope.aggregate} is over raw scores, of unknown scale on {listing(unknown)}"
        remedy = f"Give {option('reference')} a table, or {option('benchmark')} a file."
        remarks.append(warning("raw-aggregate", text, remedy))
    if not tasks:
        raise InputError(
            f"{next(iter(by_task.values()))[0].algorithm} has no task that can enter the"
            f" {scope.aggregate}{f' of {suite.name}' if suite else ''}; it has {listing(by_task)}",
            f"Check {option('benchmark')} and {option('reference')}, or name the task with"
            f" {option('task')}.",
        )
    if suite and suite.complete and (missing := [t for t in suite.tasks if t not in tasks]):
        text = (
            f"the {scope.aggregate} is over {counted(len(tasks), 'task')}; of the"
            f" {len(suite.tasks)} in {suite.name} it lacks {listing(missing, most=57)}"
        )
        remarks.append(warning("suite-incomplete", text))
    return tasks, table, remarks


def _require_known(unscored: Sequence[str], table: Reference, scope: Scope) -> None:
    """A suite that was only inferred may not drop a task that it has never heard of."""
    unknown = [task for task in unscored if scope.suite_of(task) is None]
    if unknown and not scope.reference_is_stated:
        leave = option("benchmark", scope.benchmark.name) if scope.benchmark else option("task")
        raise InputError(
            f"{table.name} has no reference score for {listing(unknown)}, so the"
            f" {scope.aggregate} cannot take them in",
            f"Leave them out with {leave}, or give {option('reference')} a table that has them.",
        )


def standard_levels(series: Series, scope: Scope) -> tuple[Level, ...]:
    """The levels at which this task is usually measured; none for a task outside every suite."""
    task, suite = series.task, scope.suite_of(series.task)
    tasks = list(dict.fromkeys(curve.task for curve in series.curves))
    table = scope.reference or scope.own_table(series.protocol)
    scale = scope.shared_scale(tasks) if task in AGGREGATES else scope.scales.get(task)
    # A suite's levels hold only on its own scale: not for its returns, if they are success rates.
    if suite and (scale is None or suite.reference.scores.get(tasks[0]) == (scale.low, scale.high)):
        fits = bool(series.reference) == (task in AGGREGATES and suite.normalise)
        is_plain = task in AGGREGATES or (not suite.normalise and suite.score_name == "return")
        has_scale = scale or (tasks == [task] and is_plain) or series.reference
        if fits and has_scale and (levels := suite.levels_of(task)):
            return levels
    if series.reference:
        return (Level(100.0, table.top if table else "human"),)
    if scale and scale.bounded:
        return (Level((scale.low + scale.high) / 2),)
    return (Level(table.scores[task][1], table.top),) if table and task in table.scores else ()


def level_warnings(series: Series, levels: Sequence[Level], scope: Scope) -> list[Diagnostic]:
    """A baseline's percentage is the same score only under the same table."""
    suite = scope.benchmark
    own = suite.levels.get(series.task, ()) if suite and series.task in AGGREGATES else ()
    names = [level.name for level in levels if level.name and level in own]
    if not (suite and names) or series.reference in (suite.reference.name, UNSTATED_REFERENCE):
        return []
    text = (
        f"the levels of {listing(names)} are in percent by {suite.reference.name}, but these scores"
        f" are normalised with {series.reference}"
    )
    remedy = f"To compare with them, give {option('reference', suite.reference.name)}."
    return [warning("level-reference", text, remedy).about(series.algorithm)]
