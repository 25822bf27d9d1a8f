"""From the record to histories: which tasks and levels are asked for, and who is on each."""

import datetime
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from rlgauge.catalog.entry import Entry
from rlgauge.catalog.record import Edition, Record, load_record
from rlgauge.catalog.schema import Headline
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.history import History, Point, limits_of
from rlgauge.model.options import option
from rlgauge.model.protocol import Comparable, Protocol, filled
from rlgauge.protocols.verdict import judge
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, Benchmark, Level
from rlgauge.suites.tasks import parse_task

_NEARLY = 0.95  # logs of whole episodes end a little short of the budget


@dataclass(frozen=True)
class Target:
    """What one trend is about. Without a level it is the score at the benchmark's budget."""

    benchmark: Benchmark
    task: str
    level: Level | None

    @property
    def is_higher(self) -> bool:
        """Whether it is one of the benchmark's higher levels."""
        return self.level in self.benchmark.higher_levels.get(self.task, ())


def reference_protocol(benchmark: Benchmark) -> Protocol:
    """What a result must state to count as comparable on this benchmark."""
    return filled(benchmark.reference_protocol, benchmark.protocol)


@cache
def _follows(protocol: Protocol, benchmark: str) -> Comparable:
    reference = reference_protocol(BENCHMARKS[benchmark])
    if protocol.env_version == "modified":
        return "no"
    # Where a benchmark fixes nothing, no result can differ from it.
    return (
        judge(protocol, reference, fields).comparable
        if (fields := [*reference.stated()])
        else "yes"
    )


def entry_point(entry: Entry, task: str, crossing: Crossing | None) -> Point:
    """A published result as a point; without a crossing it counts by its date alone."""
    return Point(
        name=entry.name,
        date=entry.date,
        value=crossing.samples if crossing else None,
        status=crossing.status if crossing else None,
        limits=limits_of(crossing) if crossing else None,
        budget=crossing.budget if crossing else None,
        publication=entry.publication,
        url=entry.url,
        protocol=entry.protocol,
        comparable=_follows(entry.protocol_on(task), entry.benchmark),
        modified=entry.is_modified(task),
        returns=entry.returns,
        date_verified="date" not in entry.unverified,
        rerun=entry.run_by != "authors",
        added=entry.study is not None,
    )


def headline_point(entry: Entry, headline: Headline) -> Point:
    """A published score as a point. One at or below zero has no logarithm, and sets no record."""
    value = headline.score if headline.score > 0 else None
    status = Status.REACHED if value else Status.NOT_REACHED
    point = entry_point(entry, headline.task, None)
    return replace(point, value=value, status=status, value_verified=headline.verified)


def sample_points(entries: Iterable[Entry], task: str, score: float) -> tuple[Point, ...]:
    """One point for each entry that reports the task."""
    return tuple(
        replace(entry_point(entry, task, entry.crossing(task, score)), games=_games(entry, task))
        for entry in entries
        if task in entry.tasks
    )


def headline_at_budget(entry: Entry, task: str) -> Headline | None:
    """The score that enters the trend of a benchmark which is defined by its budget."""
    benchmark = BENCHMARKS[entry.benchmark]
    fitting = (
        headline
        for headline in entry.headlines
        if headline.task == task
        and headline.frames in (None, benchmark.budget_frames)
        and headline.games in (None, len(benchmark.tasks))
    )
    return next(fitting, None)


def _games(entry: Entry, task: str) -> int | None:
    readings = sorted(entry.readings, key=lambda r: not r.primary) if task in AGGREGATES else []
    curves = (reading.summary.curves.get(task) for reading in readings)
    return next((curve.summary_tasks for curve in curves if curve), None)


def _score_points(edition: Edition, benchmark: Benchmark, task: str) -> tuple[Point, ...]:
    entries = edition.headlines.get(benchmark.name, ())
    points = [headline_point(e, found) for e in entries if (found := headline_at_budget(e, task))]
    scored = {point.name for point in points}
    for entry in edition.trends.get(benchmark.name, ()):
        if entry.study and entry.name not in scored:
            points += [headline_point(entry, h) for h in _curve_at_budget(entry, benchmark, task)]
    return tuple(points)


def _curve_at_budget(entry: Entry, benchmark: Benchmark, task: str) -> list[Headline]:
    budget = benchmark.budget_frames or 0
    return [
        Headline(task=task, score=float(np.interp(budget, curve.x, curve.score)))
        for curve in entry.curves()
        if curve.task == task and curve.x[0] <= budget and curve.x[-1] >= _NEARLY * budget
    ]


def build_history(edition: Edition, target: Target, until: datetime.date | None = None) -> History:
    """The history of one target. It ends with the edition, or else the benchmark's last result."""
    benchmark, task, level = target.benchmark, target.task, target.level
    entries = edition.trends.get(benchmark.name, ())
    if level is None:
        points = _score_points(edition, benchmark, task)
        dates = [point.date for point in points]
    else:
        points = sample_points(entries, task, level.score)
        dates = [entry.date for entry in entries]
    return History(
        benchmark=benchmark.name,
        task=task,
        score=level.score if level else None,
        level=level.name if level else None,
        higher=target.is_higher,
        quantity="samples" if level else "score",
        results=points,
        until=until or edition.until or max(dates, default=datetime.date.min),
    )


def standard_targets(benchmark: Benchmark) -> list[Target]:
    """A benchmark's own tasks and levels; for one defined by its budget, its score there."""
    tasks = benchmark.levels or benchmark.tasks
    if benchmark.budget_frames:
        return [Target(benchmark, task, None) for task in tasks]
    return [Target(benchmark, task, level) for task in tasks for level in benchmark.levels_of(task)]


def higher_targets(benchmark: Benchmark) -> list[Target]:
    """The higher levels, which are reported apart."""
    levels = {} if benchmark.budget_frames else benchmark.higher_levels
    return [Target(benchmark, task, level) for task, own in levels.items() for level in own]


def main_benchmarks(edition: Edition) -> list[Benchmark]:
    """Those that single out tasks for the trend. The others have trends only when named."""
    return [suite for suite in BENCHMARKS.values() if suite.levels and _in(edition, suite)]


def choose_targets(
    record: Record,
    edition: Edition,
    benchmark: Benchmark | None,
    tasks: Sequence[str],
    scores: Sequence[float],
    baseline: str | None,
) -> list[Target]:
    """The targets that the options select; with none, the standard ones of the edition."""
    if benchmark and benchmark.name not in (*edition.trends, *edition.headlines):
        cause = f"the edition {edition.name} has no result on {benchmark.name}"
        raise InputError(cause, f"Choose from: {', '.join(edition.trends)}.")
    everywhere = [suite for suite in BENCHMARKS.values() if _in(edition, suite)]
    suites = [benchmark] if benchmark else everywhere if tasks else main_benchmarks(edition)
    known = {suite: _tasks(edition, suite) for suite in suites}
    named = {suite: [parse_task(task, suite).task for task in tasks] for suite in suites}
    for index, task in enumerate(tasks):
        if not any(named[suite][index] in known[suite] for suite in suites):
            everything = [name for names in known.values() for name in names]
            raise UnknownNameError(f"task in edition {edition.name}:", task, everything)

    targets: list[Target] = []
    for suite in suites:
        usual = named[suite] or suite.levels or suite.tasks
        for task in dict.fromkeys(task for task in usual if task in known[suite]):
            # A dated edition repeats a study, which had only the lower levels.
            higher = () if edition.until else suite.higher_levels.get(task, ())
            standard = (*suite.levels_of(task), *higher)
            # A score means nothing across benchmarks, so alone it only picks standard levels.
            free = bool(benchmark or tasks) and not (suite.budget_frames and not benchmark)
            levels = _levels(standard, scores, free=free)
            if baseline is not None:
                levels += _baseline_level(record, suite, task, standard, baseline)
            if levels or scores or baseline is not None:
                targets += [Target(suite, task, level) for level in dict.fromkeys(levels)]
            elif suite.budget_frames:
                targets.append(Target(suite, task, None))
            elif standard:
                targets += [Target(suite, task, level) for level in standard]
            else:
                raise InputError(f"{task} has no standard level", f"Give {option('score')}.")
    if not targets and baseline is not None:
        cause = f"the record has no curve of {baseline} on these tasks, so no level to take from it"
        raise InputError(cause, f"Give the level with {option('score')}.")
    if not targets:
        remedy = f"Say where, with {option('benchmark')} or {option('task')}."
        raise InputError("this score is no standard level", remedy)
    return sorted(targets, key=lambda target: target.is_higher)


def _in(edition: Edition, benchmark: Benchmark) -> bool:
    # A dated edition repeats a study, which fitted no trend to scores at a fixed budget.
    if benchmark.budget_frames:
        return edition.until is None and benchmark.name in edition.headlines
    return benchmark.name in edition.trends


def _tasks(edition: Edition, benchmark: Benchmark) -> list[str]:
    reported = [task for entry in edition.trends.get(benchmark.name, ()) for task in entry.tasks]
    aggregates = AGGREGATES if benchmark.budget_frames else ()
    return list(dict.fromkeys([*benchmark.levels, *aggregates, *reported]))


def last_date(edition: Edition) -> datetime.date:
    """The day up to which the edition speaks: its end, or that of its latest result."""
    lists = (*edition.trends.values(), *edition.headlines.values())
    return edition.until or max(entry.date for entries in lists for entry in entries)


def _levels(standard: Sequence[Level], scores: Sequence[float], *, free: bool) -> list[Level]:
    levels = []
    for score in scores:
        same = [level for level in standard if math.isclose(level.score, score)]
        levels += same or ([Level(score)] if free else [])
    return levels


def _baseline_level(
    record: Record, benchmark: Benchmark, task: str, standard: Sequence[Level], baseline: str
) -> list[Level]:
    for entry in record.find(baseline):
        if entry.benchmark != benchmark.name:
            continue
        named = [level for level in standard if level.name in (entry.name, *entry.aliases)]
        peak = entry.peak(task)
        return named or ([] if peak is None else [Level(peak, entry.name)])
    return []


def without_studies(edition: Edition) -> Edition:
    """The edition as it is without the results of users' study files."""
    editions = load_record().editions
    if edition.name in editions:
        return editions[edition.name]

    def bundled(lists: Mapping[str, tuple[Entry, ...]]) -> dict[str, tuple[Entry, ...]]:
        return {
            name: tuple(old for e in listed for old in (e.replaces if e.study else (e,)))
            for name, listed in lists.items()
        }

    return replace(edition, trends=bundled(edition.trends), headlines=bundled(edition.headlines))
