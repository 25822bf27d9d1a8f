"""A result from the record, as a baseline's level or the other side of a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.analysis.averaging import make_series
from rlgauge.analysis.compare import Rival
from rlgauge.analysis.pairing import Match, match_runs
from rlgauge.analysis.scope import Scope, likely_benchmarks
from rlgauge.analysis.selection import select_series
from rlgauge.analysis.series import Series
from rlgauge.catalog.entry import Entry, Reading
from rlgauge.catalog.record import Record
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.curves import Curve, Curves
from rlgauge.model.diagnostics import Diagnostic, choice, serious, warning
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.protocols.verdict import judge
from rlgauge.suites.benchmark import AGGREGATES, Reference
from rlgauge.suites.suites import BENCHMARKS, aggregates_named
from rlgauge.suites.tasks import parse_task


def find_entry(record: Record, name: str, curves: Curves) -> Entry:
    """The entry of this name on the benchmark that the runs belong to, or on its sibling."""
    named = record.find(name)
    likely = likely_benchmarks(curves.curves)
    families = {benchmark.family for benchmark in likely}
    found = [entry for benchmark in likely for entry in named if entry.benchmark == benchmark.name]
    found = found or [entry for entry in named if BENCHMARKS[entry.benchmark].family in families]
    if not likely:
        tasks = set(curves.tasks)
        found = [entry for entry in named if tasks & set(entry.tasks)]
    benchmarks = listing(entry.benchmark for entry in found or named)
    if not found:
        remedy = "See `rlgauge catalog list` for the results there."
        if not any(parse_task(task).suite for task in curves.tasks):
            aggregate = next(iter(aggregates_named(curves.tasks[0])), "median")
            remedy = (
                f"Name it with {option('task')}. For a curve over a whole suite, add"
                f" {option('task', aggregate)} {option('benchmark', named[0].benchmark)}."
            )
        tasks_text = listing(curves.tasks)
        cause = (
            f"the record has {named[0].name} on {benchmarks}, but these runs are on {tasks_text}"
        )
        raise InputError(cause, remedy)
    # The length of the runs tells suites apart by their budget; nothing tells pixels from states.
    if len(found) > 1 and not any(BENCHMARKS[entry.benchmark].budget_frames for entry in found):
        cause = f"the record has {found[0].name} on {benchmarks}"
        raise InputError(cause, f"Choose with {option('benchmark')}.")
    return found[0]


def _table_of(entry: Entry) -> Reference | None:
    """The table behind the entry's aggregates. A figure names none, and has the usual one."""
    suite = BENCHMARKS[entry.benchmark]
    stated = {curve.reference for curve in entry.curves()}
    own = next((table for table in suite.references if table.name in stated), suite.reference)
    return own if suite.normalise and set(entry.tasks) & set(AGGREGATES) else None


def with_its_table(scope: Scope, entry: Entry) -> Scope:
    """A published percentage is the same score only under the same table."""
    if scope.aggregate and not (scope.reference or scope.keeps_raw):
        return replace(scope, reference=_table_of(entry))
    return scope


def _on_our_scale(score: float, series: Series, scope: Scope) -> float:
    """The record has each task's raw score, where ours may be in percent."""
    table = series.reference and series.task not in AGGREGATES and scope.table_for(series.protocol)
    return float(table.normalise(series.task, np.array(score))) if table else score


def peak_beside(series: Series, entry: Entry, scope: Scope) -> float | None:
    """The peak of the entry's curve, as a level for this series."""
    peak = entry.peak(series.task)
    return None if peak is None else _on_our_scale(peak, series, scope)


def baseline_cautions(series: Series, entry: Entry) -> Iterator[Diagnostic]:
    """Why the entry's level may not mean the same for these runs."""
    pair, table = f"{series.algorithm} and {entry.name}", _table_of(entry)
    if differences := judge(
        series.protocol, entry.protocol_on(series.task), series.deciding
    ).differences:
        text = f"not comparable, as they differ in {listing(differences)}"
        yield serious("not-comparable", text).about(pair)
    if table and series.task in AGGREGATES and series.reference not in (None, table.name):
        text = (
            f"the level is normalised with {table.name}, but these scores with {series.reference},"
            " so equal percentages may not be equal scores"
        )
        yield warning("references-differ", text).about(pair)


def match_entry(
    ours: Curves, entry: Entry, scope: Scope, scores: Sequence[float], *, needs_curve: bool
) -> list[Match]:
    """Each of our algorithms with a published result, on the tasks that the record has it on."""
    if counted := {curve.unit for curve in ours} - {Unit.FRAMES}:
        raise UnitError(
            f"{entry.name} counts frames, but the input counts {counted.pop().noun}",
            f"If x counts simulator steps, add {option('unit', 'frames')}; else"
            f" {option('unit', 'agent-steps')} and {option('action_repeat')}.",
            ours.curves[0].origin.path or None,
        )
    if not scores and scope.aggregate not in entry.tasks and set(ours.tasks) & set(entry.tasks):
        scope = replace(scope, aggregate=None)
    # An IQM pools runs, which the record does not keep.
    if scope.aggregate in ("mean", "median") and scope.aggregate not in entry.tasks:
        readings = {task: _best_reading(entry, task, (), True) for task in ours.tasks}
        drawn = [_curve(entry, r, t) for t, r in readings.items() if r and t in r.summary.curves]
        if drawn:
            return match_runs(ours, scope.runs(Curves(drawn)), scope, same_log=False, by_task=False)
    scope = with_its_table(scope, entry)
    selected, matches = select_series(ours.curves, scope), []
    for alike in grouped(selected, lambda series: series.algorithm).values():
        pairs, said = [], list[Diagnostic]()
        for series in alike:
            if reading := _best_reading(entry, series.task, scores, needs_curve or not scores):
                pairs.append((series, _rival(entry, reading, series, scope)))
                source = f"{entry.id} ({reading.label})"
                said.append(choice("from-record", "taken from the record").about(source))
            else:
                text = "not compared, as the record has no curve of the other side there"
                said.append(warning("not-in-record", text).about(series.task))
        if scope.smooth:
            text = f"{option('smooth')} applies to the input only; {entry.name} is as published"
            said.append(warning("smooth-ours-only", text))
        matches.append(Match(pairs, said))
    if not any(match.pairs for match in matches):
        raise nothing_on(entry, [series.task for series in selected])
    return matches


def _best_reading(
    entry: Entry, task: str, scores: Sequence[float], wants_curve: bool
) -> Reading | None:
    """Everything comes from one reading, since figures of one result often disagree.

    Runs come before figures, as only they say how the result varies over seeds.
    """

    def merit(reading: Reading) -> tuple[bool, ...]:
        has_curve = task in reading.summary.curves
        answers = has_curve or set(scores) <= {item.score for item in reading.stored(task)}
        return has_curve and wants_curve, answers, reading.how == "runs", reading.primary

    return max((item for item in entry.readings if task in item.tasks), key=merit, default=None)


def _curve(entry: Entry, reading: Reading, task: str, reference: str | None = None) -> Curve:
    return replace(
        reading.summary.curves[task],
        algorithm=entry.name,
        protocol=entry.protocol_on(task),
        returns=reading.spec.returns or entry.returns,
        reference=reference,
    )


def _rival(entry: Entry, reading: Reading, ours: Series, scope: Scope) -> Rival:
    task, table = ours.task, _table_of(entry)
    reference = (table.name if table else None) if task in AGGREGATES else ours.reference
    series, peak = None, reading.peak(task)
    if task in reading.summary.curves:
        curve = _curve(entry, reading, task, reference if task in AGGREGATES else None)
        own = scope.table_for(ours.protocol) if reference else None
        cut = replace(scope, aggregate=None).runs(Curves([curve]))
        series = make_series(cut.curves, reference=own, limits=ours.limits)
    readings = {
        (level := _on_our_scale(item.score, ours, scope)): _within(item, level, scope.budget)
        for item in reversed(reading.stored(task))
    }
    return Rival(
        name=entry.name,
        protocol=entry.protocol_on(task),
        returns=reading.spec.returns or entry.returns,
        series=series,
        readings=readings,
        readings_have_seeds=reading.how == "runs"
        and any(c.low is not None for c in readings.values()),
        peak=peak and _on_our_scale(peak, ours, scope),
        is_figure=reading.how in ("vector", "pixels", "model-read"),
        reference=reference,
        tasks=series.tasks if series else None,
    )


def _within(crossing: Crossing, score: float, budget: float | None) -> Crossing:
    """What a stored crossing says of a run that is cut at the budget."""
    if budget is None or (crossing.samples or crossing.budget or 0) <= budget:
        return replace(crossing, score=score)
    is_open = crossing.status in (Status.UPPER_BOUND, Status.CANNOT_TELL)
    status = Status.CANNOT_TELL if is_open else Status.NOT_REACHED
    low = crossing.low and min(crossing.low, budget)
    return Crossing(score=score, status=status, low=low, budget=budget)


def nothing_on(entry: Entry, tasks: Sequence[str]) -> InputError:
    """The error for an entry that has no curve on any of the tasks."""
    read = [task for reading in entry.readings for task in reading.tasks]
    has = f"It has: {listing(dict.fromkeys(read), most=8)}. " if read else ""
    return InputError(
        f"the record has no curve of {entry.name} on {listing(dict.fromkeys(tasks))}",
        f"{has}See: rlgauge catalog show {entry.id}",
    )
