"""Which curves answer a question: each task alone or a whole suite, and at which levels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rlgauge.analysis.series import Series, make_series, one_unit
from rlgauge.model.curves import Curve, group_curves
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import common_protocol
from rlgauge.model.text import counted, format_number, listing
from rlgauge.model.units import Unit
from rlgauge.suites.references import (
    DEFAULT_REFERENCE,
    UNSTATED_REFERENCE,
    Reference,
    choose_reference,
    top_name,
)
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, DMC_LEVELS, Benchmark, Level
from rlgauge.suites.tasks import FAMILY_TASKS, parse_task

# The best published medians are about 20 times the human score.
_MOST_FRACTION = 25


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What to make of a set of runs. Without `aggregate`, each task stands alone.

    `reference_is_stated` tells the user's own word from a table that was chosen for them.
    """

    benchmark: Benchmark | None = None
    aggregate: str | None = None
    reference: Reference | None = None
    reference_is_stated: bool = False
    smooth: int | None = None


def likely_benchmarks(curves: Collection[Curve]) -> list[Benchmark]:
    """The benchmarks that these runs could belong to, the likeliest first."""
    stated = {curve.benchmark for curve in curves} - {None}
    if len(stated) == 1:
        return [BENCHMARKS[name] for name in stated if name in BENCHMARKS]
    families = {parse_task(curve.task).family for curve in curves} - {None}
    if not families and all(curve.reference for curve in curves):
        families = {"atari"}
    if len(families) != 1:
        return []
    seen = common_protocol(curve.protocol for curve in curves).observation
    longest = max(curve.x[-1] for curve in curves)
    counts_frames = all(curve.unit is Unit.FRAMES for curve in curves)
    fitting = [
        benchmark
        for benchmark in BENCHMARKS.values()
        if benchmark.family in families
        and (seen is None or benchmark.protocol.observation in (None, seen))
        # Published runs overshoot a fixed budget by up to half.
        and (
            not benchmark.budget_frames or (counts_frames and longest < 2 * benchmark.budget_frames)
        )
    ]
    return sorted(fitting, key=lambda benchmark: benchmark.budget_frames is None)


def select_series(curves: Collection[Curve], scope: Scope) -> list[Series]:
    """One series for each algorithm and task, or for each algorithm over the suite."""
    one_unit(list(curves))
    selected = []
    for by_task in group_curves(curves).values():
        if scope.aggregate and scope.aggregate in by_task:
            selected.append(_task_series(by_task[scope.aggregate], scope))
        elif scope.aggregate:
            selected.append(_suite_series(by_task, scope))
        else:
            selected.extend(_task_series(runs, scope) for runs in by_task.values())
    return selected


def _task_series(runs: Sequence[Curve], scope: Scope) -> Series:
    stated, wanted = runs[0].reference, scope.reference
    if runs[0].task in AGGREGATES:
        wanted = None  # an aggregate cannot be normalised again
        on_atari = scope.benchmark and scope.benchmark.family == "atari"
        if not stated and (on_atari or scope.reference):
            return _unlabelled_aggregate(runs, scope)
    series = make_series(runs, reference=wanted, smooth=scope.smooth)
    if stated and scope.reference and stated != scope.reference.name:
        warning = (
            f"{series.label} is already normalised (reference table: {stated}), so"
            f" {scope.reference.name} could not be applied."
        )
        return replace(series, warnings=(*series.warnings, warning))
    return series


def _unlabelled_aggregate(runs: Sequence[Curve], scope: Scope) -> Series:
    """An aggregate that must be in percent, though nothing in its source says so."""
    stated = scope.reference if scope.reference_is_stated else None
    table = stated.name if stated else UNSTATED_REFERENCE
    series = make_series([replace(run, reference=table) for run in runs], smooth=scope.smooth)
    if scope.reference_is_stated:
        return series
    if (highest := series.score.max()) < _MOST_FRACTION:
        raise InputError(
            f"{series.label} peaks at {format_number(highest)}, which may be a fraction of the"
            " human score and not a percentage",
            "If it is a fraction, multiply the scores by 100 (for a figure: rlgauge digitize"
            " --y-multiplier 100). If it is in percent, name its table: --reference noop-30min.",
            runs[0].origin.path or None,
        )
    return replace(series, notes=(f"{series.label} is taken to be in percent.", *series.notes))


def _suite_series(by_task: dict[str, list[Curve]], scope: Scope) -> Series:
    runs = [run for task_runs in by_task.values() for run in task_runs]
    algorithm, benchmark, reference = runs[0].algorithm, scope.benchmark, scope.reference
    family = benchmark and benchmark.family
    tasks = [task for task in by_task if task not in AGGREGATES]
    warnings, notes = [], []
    if benchmark:
        # Control Suite papers each choose their own tasks, so all of them count.
        members = FAMILY_TASKS["dmc"] if family == "dmc" else benchmark.tasks
        if outside := [task for task in tasks if task not in members]:
            warnings.append(
                f"{algorithm}: left out, as not in {benchmark.name}: {listing(outside)}."
            )
        tasks = [task for task in tasks if task in members]
    if family == "atari" and reference is None and not all(run.reference for run in runs):
        reference = choose_reference(None, common_protocol(run.protocol for run in runs))
    if reference:
        if unscored := [task for task in tasks if task not in reference.scores]:
            warnings.append(
                f"{algorithm}: left out, as {reference.name} has no score for them:"
                f" {listing(unscored, most=12)}."
            )
        tasks = [task for task in tasks if task in reference.scores]
    elif family == "dmc":
        notes.append("Control Suite tasks all score from 0 to 1,000, so they are not normalised.")
    elif family != "atari":
        warnings.append(
            f"{algorithm}: the {scope.aggregate} is over raw scores, whose scales may differ by"
            " task; give --reference a table to normalise them."
        )
    if not tasks:
        raise InputError(
            f"{algorithm} has no task that can enter the {scope.aggregate}"
            f"{f' of {benchmark.name}' if benchmark else ''}; it has {listing(by_task)}",
            "Check --benchmark and --reference, or name the task with --task.",
        )
    if benchmark and (missing := [task for task in benchmark.tasks if task not in tasks]):
        warnings.append(
            f"{algorithm}: the {scope.aggregate} is over {counted(len(tasks), 'task')}; of the"
            f" {len(benchmark.tasks)} in {benchmark.name} it lacks {listing(missing, most=57)}."
        )
    series = make_series(
        [run for task in tasks for run in by_task[task]],
        aggregate=scope.aggregate,
        reference=reference,
        smooth=scope.smooth,
    )
    return replace(
        series,
        benchmark=benchmark.name if benchmark else None,
        warnings=(*warnings, *series.warnings),
        notes=(*notes, *series.notes),
    )


def standard_levels(series: Series, benchmark: Benchmark | None) -> tuple[Level, ...]:
    """The levels at which this task is usually measured; none for a task outside every suite."""
    family = parse_task(series.task).family
    if series.task in AGGREGATES and benchmark:
        return DMC_LEVELS if benchmark.family == "dmc" else benchmark.levels.get(series.task, ())
    if series.reference:
        return (Level(100.0, top_name(series.reference)),)
    if family == "atari":
        table = choose_reference(None, series.protocol)
        known = table.scores.get(series.task)
        return (Level(known[1], top_name(table.name)),) if known else ()
    return DMC_LEVELS if family == "dmc" else BENCHMARKS["gym-mujoco"].levels.get(series.task, ())


def level_warnings(series: Series, levels: Sequence[Level]) -> list[str]:
    """A baseline's percentage is the same score only under the same table."""
    names = [level.name for level in levels if level.name and series.task in AGGREGATES]
    if not names or series.reference in (DEFAULT_REFERENCE, UNSTATED_REFERENCE):
        return []
    return [
        f"The levels of {listing(names)} are in percent by {DEFAULT_REFERENCE}, but"
        f" {series.algorithm} is normalised with {series.reference}; to compare with them, give"
        f" --reference {DEFAULT_REFERENCE}."
    ]
