"""What the record keeps of a set of runs: crossings with intervals, and curves with bands."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rlgauge.analysis.measure import Method, measure_series, peak
from rlgauge.analysis.scope import Scope, resolve
from rlgauge.analysis.selection import select_series
from rlgauge.analysis.series import Series
from rlgauge.catalog.entry import Summary
from rlgauge.catalog.readings import aggregate_reference, known_tasks
from rlgauge.catalog.schema import ReadingSpec, ResultSpec
from rlgauge.model.curves import Curve, Curves
from rlgauge.model.diagnostics import Severity
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.protocol import Protocol, filled
from rlgauge.model.question import Question
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, Benchmark

_CROSSING_REPS = 2000
_BAND_REPS = 200  # a band needs a standard error only, not a tail
_LEAST_SHARE_OF_GAMES = 0.8


def summarise_runs(
    curves: Curves, result: ResultSpec, spec: ReadingSpec, *, keep_task_curves: bool = True
) -> Summary:
    """Summarise one algorithm's runs: task by task, or over a suite that is reported so.

    Without `keep_task_curves`, a single task keeps its crossings, one of them at its peak.
    """
    benchmark = BENCHMARKS[result.benchmark]
    runs = _on_benchmark(curves, benchmark)
    protocols = {own: filled(result.protocol, own) for own in {run.protocol for run in runs}}
    runs = [_prepared(run, result, spec, protocols[run.protocol]) for run in runs]
    crossings, peaks, kept, said = {}, {}, {}, list(curves.diagnostics)
    scope = resolve(Curves(runs), Question(per_task=True), benchmark=benchmark)
    for series in _all_series(runs, benchmark, scope):
        task = series.task
        said += series.diagnostics
        standard = (*benchmark.levels_of(task), *benchmark.higher_levels.get(task, ()))
        levels = [level.score for level in standard]
        if keep_task_curves or task in AGGREGATES:
            kept[task] = series.as_curve(reps=_BAND_REPS)
            # Stored crossings add intervals to the trends. All others follow from the curve.
            if task not in benchmark.levels or not series.can_resample or series.x.size == 1:
                levels = []
        else:
            peaks[task] = math.floor(10 * peak(series, Method(rule="first"))) / 10
            levels = list(dict.fromkeys([*levels, peaks[task]]))
        if levels:
            measured = measure_series(series, levels, Method(rule="first", reps=_CROSSING_REPS))
            crossings[task] = tuple(item.crossing for item in measured)
    doubts = tuple(item for item in said if item.severity >= Severity.WARNING)
    return Summary(crossings, peaks, kept, doubts, curves.inputs)


def _on_benchmark(curves: Curves, benchmark: Benchmark) -> list[Curve]:
    tasks = known_tasks(benchmark.name)
    seen = benchmark.protocol.observation
    runs = [
        curve
        for curve in curves
        if curve.task in tasks and (seen is None or curve.protocol.observation in (None, seen))
    ]
    if not runs:
        cause = f"no run is on {benchmark.name}; they are on {listing(curves.tasks)}"
        raise InputError(cause, 'Check benchmark, or name the task with task = "...".')
    if len(algorithms := dict.fromkeys(run.algorithm for run in runs)) > 1:
        cause = f"the files hold several algorithms: {listing(algorithms)}"
        raise InputError(cause, f'Choose one, as in algorithm = "{runs[0].algorithm}".')
    if other := next((run.unit for run in runs if run.unit is not Unit.FRAMES), None):
        remedy = 'Say what x counts: unit = "frames", or unit = "agent-steps" with action_repeat.'
        raise UnitError(f"the record counts frames, but these runs count {other.noun}", remedy)
    return runs


def _prepared(run: Curve, result: ResultSpec, spec: ReadingSpec, protocol: Protocol) -> Curve:
    # Some loggers number the untrained policy's evaluation 1.
    x = np.where((run.x == 1) & (run.x[0] == 1), 0, run.x)
    run = replace(
        run,
        x=x,
        algorithm=result.name,
        protocol=protocol,
        reference=run.reference or aggregate_reference(result.benchmark, run.task),
        summary_runs=spec.runs or run.summary_runs,
        summary_tasks=spec.games or run.summary_tasks,
    )
    score = run.score
    if spec.budget and not run.precision:
        within = x <= spec.budget
        if not within.any():
            raise InputError(f"run {run.run} on {run.task} begins after the budget", "Raise it.")
        x, score = x[within], score[within]
    if spec.bin_frames:
        # A bin's mean stands at its middle; at its end, the curve would lag by half a bin.
        bins, member = np.unique(np.ceil(x / spec.bin_frames), return_inverse=True)
        x = np.maximum(bins - 0.5, 0) * spec.bin_frames
        score = np.bincount(member, score) / np.bincount(member)
    if x.size == run.x.size and not spec.bin_frames:
        return run
    return replace(run, x=x, score=score, band=None, episode_frames=None, bridged=None)


def _all_series(runs: Sequence[Curve], benchmark: Benchmark, scope: Scope) -> list[Series]:
    if not benchmark.aggregate or all(run.task in AGGREGATES for run in runs):
        return select_series(runs, scope)
    games = {run.task for run in runs} & set(benchmark.tasks)
    if len(games) < _LEAST_SHARE_OF_GAMES * len(benchmark.tasks):
        raise InputError(
            f"these runs cover {len(games)} of the {len(benchmark.tasks)} {benchmark.task_noun}s of"
            f" {benchmark.name}, too few to stand beside medians over the suite",
            "Compare them game by game with `rlgauge compare` or `rlgauge scores`.",
        )
    return [
        series
        for aggregate in AGGREGATES
        for series in select_series(runs, replace(scope, aggregate=aggregate))
    ]
