"""A result from the record, as a baseline's level or the other side of a comparison."""

from collections.abc import Sequence
from dataclasses import replace

from rlgauge.analysis.compare import Rival
from rlgauge.analysis.selection import likely_benchmarks
from rlgauge.analysis.series import Series, make_series
from rlgauge.catalog.entry import Entry, Reading
from rlgauge.catalog.record import Record
from rlgauge.model.curves import Curves
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import judge
from rlgauge.model.text import listing
from rlgauge.suites.references import DEFAULT_REFERENCE, reference_tables
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, aggregates_named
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
        known = any(parse_task(task).family for task in curves.tasks)
        aggregate = next(iter(aggregates_named(curves.tasks[0])), "median")
        raise InputError(
            f"the record has {named[0].name} on {benchmarks}, but these runs are on"
            f" {listing(curves.tasks)}",
            "See `rlgauge catalog list` for the results there."
            if known
            else "Name it with --task. For a curve over Atari games, add"
            f" --task {aggregate} --benchmark atari-57 (or atari-100k).",
        )
    # The length of the runs tells the two Atari suites apart; nothing tells pixels from states.
    if len(found) > 1 and families != {"atari"}:
        raise InputError(
            f"the record has {found[0].name} on {benchmarks}", "Choose with --benchmark."
        )
    return found[0]


def entry_reference(entry: Entry) -> str | None:
    """The table behind the entry's normalised scores."""
    if BENCHMARKS[entry.benchmark].family != "atari":
        return None
    # A figure does not name its table; the usual one is the default.
    stated = (curve.reference for curve in entry.curves())
    return next((name for name in stated if name in reference_tables()), DEFAULT_REFERENCE)


def baseline_warnings(series: Series, entry: Entry) -> list[str]:
    """Why the entry's level may not mean the same for these runs."""
    warnings = []
    verdict = judge(series.protocol, entry.protocol, BENCHMARKS[entry.benchmark].deciding_fields)
    if verdict.comparable == "no":
        warnings.append(
            f"{series.algorithm} and the baseline {entry.name} are not comparable: they differ in"
            f" {listing(verdict.differences)}."
        )
    table = entry_reference(entry)
    if table and series.reference not in (None, table):
        warnings.append(
            f"The level of {entry.name} is normalised with {table}, but {series.algorithm} with"
            f" {series.reference}, so equal percentages may not be equal scores."
        )
    return warnings


def published_rival(
    entry: Entry, task: str, scores: Sequence[float], *, needs_curve: bool
) -> tuple[Rival, Reading] | None:
    """The entry on one task, from the best reading that can answer; None if none shows the task.

    Everything comes from that one reading, since figures of one result often disagree. Runs
    come before figures, as only they say how the result varies over seeds.
    """

    def answers(reading: Reading) -> bool:
        if task in reading.summary.curves:
            return True
        stored = {crossing.score for crossing in reading.stored(task)}
        wanted: Sequence[float | None] = scores or (reading.peak(task),)
        return not needs_curve and all(score in stored for score in wanted)

    showing = [reading for reading in entry.readings if task in reading.tasks]
    if not showing:
        return None
    reading = max(showing, key=lambda item: (answers(item), item.how == "runs", item.primary))
    reference = entry_reference(entry) if task in AGGREGATES else None
    curve = reading.summary.curves.get(task)
    named = [replace(curve, algorithm=entry.name, reference=reference)] if curve else []
    series = make_series(named) if named else None
    readings = {crossing.score: crossing for crossing in reversed(reading.stored(task))}
    has_interval = any(crossing.low is not None for crossing in readings.values())
    rival = Rival(
        name=entry.name,
        protocol=entry.protocol,
        returns=reading.spec.returns or entry.returns,
        series=series,
        readings=readings,
        readings_interval="runs" if reading.how == "runs" and has_interval else "reading",
        peak=reading.peak(task),
        is_figure=reading.how in ("vector", "pixels", "model-read"),
        reference=reference,
        tasks=series.tasks if series else None,
    )
    return rival, reading


def nothing_on(entry: Entry, tasks: Sequence[str]) -> InputError:
    """The error for an entry that has no curve on any of the tasks."""
    read = [task for reading in entry.readings for task in reading.tasks]
    has = f"It has: {listing(dict.fromkeys(read), most=8)}. " if read else ""
    return InputError(
        f"the record has no curve of {entry.name} on {listing(dict.fromkeys(tasks))}",
        f"{has}See: rlgauge catalog show {entry.id}",
    )
