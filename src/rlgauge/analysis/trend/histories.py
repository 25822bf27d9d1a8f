"""From the record to histories: which tasks and levels are asked for, and who is on each."""

import datetime
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.catalog.entry import Entry
from rlgauge.catalog.record import Edition, Record, load_record
from rlgauge.catalog.schema import Headline
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.history import History, Point, limits_of
from rlgauge.model.options import option
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, DMC_LEVELS, Benchmark, Level

_NEARLY = 0.95  # logs of whole episodes end a little short of the budget


@dataclass(frozen=True)
class Target:
    """What one trend is about. Without a level it is the score at the benchmark's budget."""

    benchmark: Benchmark
    task: str
    level: Level | None


def entry_point(entry: Entry, crossing: Crossing | None) -> Point:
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
        returns=entry.returns,
        date_verified="date" not in entry.unverified,
        added=entry.study is not None,
    )


def headline_point(entry: Entry, headline: Headline) -> Point:
    """A published score as a point. One at or below zero has no logarithm, and sets no record."""
    value = headline.score if headline.score > 0 else None
    status = Status.REACHED if value else Status.NOT_REACHED
    point = entry_point(entry, None)
    return replace(point, value=value, status=status, value_verified=headline.verified)


def sample_points(entries: Iterable[Entry], task: str, score: float) -> tuple[Point, ...]:
    """One point for each entry that reports the task."""
    return tuple(
        replace(entry_point(entry, entry.crossing(task, score)), games=_games(entry, task))
        for entry in entries
        if task in entry.tasks
    )


def _games(entry: Entry, task: str) -> int | None:
    curves = entry.curves() if task in AGGREGATES else []
    return next((curve.summary_tasks for curve in curves if curve.task == task), None)


def _score_points(edition: Edition, benchmark: Benchmark, task: str) -> tuple[Point, ...]:
    points = []
    for entry in edition.headlines.get(benchmark.name, ()):
        at_budget = [
            headline
            for headline in entry.headlines
            if headline.task == task
            and headline.frames in (None, benchmark.budget_frames)
            and headline.games in (None, len(benchmark.tasks))
        ]
        points += [headline_point(entry, headline) for headline in at_budget[:1]]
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
        quantity="samples" if level else "score",
        results=points,
        until=until or edition.until or max(dates, default=datetime.date.min),
    )


def standard_targets(benchmark: Benchmark) -> list[Target]:
    """A benchmark's own tasks and levels; for one defined by its budget, its median score."""
    if benchmark.budget_frames:
        return [Target(benchmark, "median", None)]
    return [Target(benchmark, t, level) for t, at in benchmark.levels.items() for level in at]


def choose_targets(
    record: Record,
    edition: Edition,
    benchmark: Benchmark | None,
    tasks: Sequence[str],
    scores: Sequence[float],
    baseline: str | None,
) -> list[Target]:
    """The targets that the options select; with none, the standard ones of the edition."""
    suites = [benchmark] if benchmark else [b for b in BENCHMARKS.values() if _in(edition, b)]
    known = {suite: _tasks(edition, suite) for suite in suites}
    for task in tasks:
        if not any(task in names for names in known.values()):
            everything = [name for names in known.values() for name in names]
            raise UnknownNameError(f"task in edition {edition.name}:", task, everything)

    targets: list[Target] = []
    for suite in suites:
        for task in [t for t in tasks if t in known[suite]] if tasks else suite.levels:
            standard = suite.levels.get(task, DMC_LEVELS if suite.family == "dmc" else ())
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
                raise InputError(
                    f"{task} has no standard level", f"Give one with {option('score')}."
                )
    if not targets and baseline is not None:
        cause = f"the record has no curve of {baseline} on these tasks, so no level to take from it"
        raise InputError(cause, f"Give the level with {option('score')}.")
    if not targets:
        remedy = f"Say where, with {option('benchmark')} or {option('task')}."
        raise InputError("this score is no standard level", remedy)
    return targets


def _in(edition: Edition, benchmark: Benchmark) -> bool:
    # A dated edition repeats a study, which fitted no trend to scores at a fixed budget.
    if benchmark.budget_frames:
        return edition.until is None and benchmark.name in edition.headlines
    return benchmark.name in edition.trends


def _tasks(edition: Edition, benchmark: Benchmark) -> list[str]:
    reported = [task for entry in edition.trends.get(benchmark.name, ()) for task in entry.tasks]
    aggregates = AGGREGATES if benchmark.budget_frames else ()
    return list(dict.fromkeys([*benchmark.levels, *aggregates, *reported]))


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
