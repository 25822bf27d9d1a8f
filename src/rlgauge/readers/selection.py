"""Keep the runs of the algorithms, tasks and benchmark that the user asks for."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rlgauge.model.curves import Curve
from rlgauge.model.diagnostics import choice
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.options import option
from rlgauge.model.scores import is_meant
from rlgauge.model.text import listing, name_key
from rlgauge.readers.options import Settings
from rlgauge.readers.remarks import Remarks
from rlgauge.readers.trace import Named
from rlgauge.suites.benchmark import AGGREGATES, Benchmark
from rlgauge.suites.suites import family_of
from rlgauge.suites.tasks import TaskName, parse_task, tasks_meant


@dataclass(frozen=True)
class _Identity:
    """What selection needs to know of a log or a curve."""

    algorithm: str
    task: str
    env_version: str | None
    observation: str | None


def is_same_name(typed: str, name: str) -> bool:
    """Whether two names differ only in case, spacing or punctuation. A plus sign counts."""
    keys = {name_key(text.replace("+", "plus")) for text in (typed, name)}
    return typed.casefold() == name.casefold() or (len(keys) == 1 and keys != {""})


def _bare(name: TaskName) -> str:
    return re.sub(r"[-_]v\d+$", "", name.task)


def called(typed: str, algorithms: Collection[str]) -> set[str]:
    """`sac` and `lr=0.1` each stand for `sac (lr=0.1)`, unless something has that very name."""
    tests = (
        lambda name: name.casefold() == typed.casefold(),
        lambda name: is_same_name(typed, name),
        lambda name: is_same_name(typed, name.partition(" (")[0]),
        lambda name: "=" in typed and name.casefold().endswith(f"({typed.casefold()})"),
        lambda name: is_meant(name, typed),
    )
    return next(filter(None, (set(filter(fits, algorithms)) for fits in tests)), set())


def _of_task(typed: str, items: list[_Identity], suite: Benchmark | None) -> list[_Identity]:
    wanted = parse_task(typed, suite)
    fitting = {
        item: _bare(parse_task(item.task, suite))
        for item in items
        if wanted.env_version in (None, item.env_version or wanted.env_version)
        and wanted.observation in (None, item.observation or wanted.observation)
    }
    meant = set(tasks_meant(typed, (item.task for item in items), suite))
    return (
        [item for item, task in fitting.items() if task.casefold() == _bare(wanted).casefold()]
        or [item for item in items if item.task in meant]
        or [item for item, task in fitting.items() if is_same_name(_bare(wanted), task)]
    )


def _identity(run: Named | Curve, suite: Benchmark | None) -> _Identity:
    name, protocol = parse_task(run.task or "", suite), run.protocol
    version, seen = name.env_version or protocol.env_version, name.observation
    return _Identity(run.algorithm or "", run.task or "", version, seen or protocol.observation)


def select(
    runs: Sequence[Named | Curve], settings: Settings, remarks: Remarks
) -> list[Named | Curve]:
    """The runs that the user asks for, in their order."""
    items = [_identity(run, settings.benchmark) for run in runs]
    kept = list(dict.fromkeys(items))
    chosen: list[_Identity] = []
    algorithms = dict.fromkeys(item.algorithm for item in kept)
    for typed in (*settings.algorithms, *settings.also) if settings.algorithms else ():
        if not (same := called(typed, algorithms)) and typed in settings.algorithms:
            raise UnknownNameError("algorithm", typed, algorithms)
        chosen += [item for item in kept if item.algorithm in same]
    kept, chosen = chosen or kept, []
    for typed in settings.tasks:
        if not (fitting := _of_task(typed, kept, settings.benchmark)):
            raise UnknownNameError("task", typed, (item.task for item in kept))
        chosen += fitting
    kept = chosen or kept
    wanted = set(_of_benchmark(settings.benchmark, kept, remarks) if settings.benchmark else kept)
    return [run for run, item in zip(runs, items, strict=True) if item in wanted]


def _of_benchmark(suite: Benchmark, items: list[_Identity], remarks: Remarks) -> list[_Identity]:
    names = {item.task: parse_task(item.task, suite) for item in items}
    own = {task for task, name in names.items() if name.task in (*suite.members, *AGGREGATES)}
    if not own and len(names) == 1 and next(iter(names.values())).family in (None, suite.family):
        own = set(names)  # a figure's panel, or a log that names no task
    if not own:
        fits = [other.name for other in family_of([name.task for name in names.values()])]
        remedy = f"They are tasks of {listing(fits)}." if fits else "Check their names."
        raise InputError(f"{suite.name} has none of the tasks {listing(names)}", remedy)
    if others := [task for task in names if task not in own]:
        text = f"tasks left out that are not in {suite.name}"
        remarks.add(None, choice("not-in-benchmark", f"{text}: {listing(others)}"))
    items = [item for item in items if item.task in own]
    seen = suite.protocol.observation
    fitting = [item for item in items if not seen or item.observation in (None, seen)]
    if not fitting:
        raise InputError(f"no run is from {seen}", f"Name the other {option('benchmark')}.")
    if len(fitting) < len(items):
        remarks.add(None, choice("not-in-benchmark", f"only the runs from {seen} were kept"))
    return fitting


def with_typed_version(task: str, settings: Settings) -> str:
    """The task as the user typed it, where that adds a version to a name that has none."""
    own = parse_task(task)
    for typed in settings.tasks if not (own.env_version or own.observation) else ():
        said = parse_task(typed)
        if (said.env_version or said.observation) and is_same_name(_bare(said), own.task):
            return typed
    return task
