"""Like against like: the tasks that every algorithm has, on one scale."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from rlgauge.analysis.scope import Scope
from rlgauge.analysis.scores.budgets import Runs, at_common_budget, end_of, remarks_on_runs
from rlgauge.analysis.scores.finals import RANGE, Scores
from rlgauge.analysis.scores.rules import Rule
from rlgauge.model.curves import Curve, Curves, group_curves
from rlgauge.model.diagnostics import Diagnostic, choice, note, serious, warning
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol, common_protocol
from rlgauge.model.scores import PUBLISHED
from rlgauge.model.text import counted, listing, name_key
from rlgauge.model.units import Axis, Unit
from rlgauge.suites.atari import GAME_LISTS, SUBSETS
from rlgauge.suites.benchmark import AGGREGATES, Reference
from rlgauge.suites.tasks import parse_task, tasks_meant

ALL = "all"


def parse_subset(subset: str | int | None) -> str | None:
    """The name of a list of games, `shared` or `all`."""
    name = None if subset is None else str(subset).strip().lower()
    # A list may be named as `evaluate` names it, but its 55 are other games than the subset 55.
    name = next((size for size in SUBSETS if SUBSETS[size] == GAME_LISTS.get(name or "")), name)
    if name not in (None, "shared", ALL, *SUBSETS):
        raise UnknownNameError("subset", str(subset), [*SUBSETS, "shared", ALL], option("subset"))
    return name


def final_scores(
    curves: Curves,
    scope: Scope,
    rule: Rule,
    subset: str | None,
    exclude: Sequence[str],
    said: list[Diagnostic],
) -> list[Scores]:
    """Each algorithm's scores, on one scale and on equal terms as far as `subset` asks."""
    everyone = group_curves(replace(scope, budget=None, aggregate=None).runs(curves))
    for curve in curves:
        if curve.task in AGGREGATES:
            raise InputError(
                f"the curve of {curve.algorithm} is already a {curve.task} over tasks",
                "Give a score for each task, or use `rlgauge measure` on this curve.",
                curve.origin.path or None,
            )
    everyone = _only(everyone, _counted_tasks(everyone, scope, subset, exclude, said), said)
    if subset != ALL:
        everyone = _only(everyone, _shared_tasks(everyone, said), said)
    tasks = tuple(dict.fromkeys(task for own in everyone.values() for task in own))
    scope = replace(
        scope, tasks=tasks, scales={t: s for t, s in scope.scales.items() if t in tasks}
    )
    everyone = at_common_budget(everyone, scope, said)
    tables = _tables(everyone, scope, said)
    everyone = _only(everyone, _with_reference(everyone, tables, subset != ALL, said), said)
    return [_scores(own, tables[name], scope, rule, said) for name, own in everyone.items()]


def _only(everyone: Runs, tasks: Collection[str], said: list[Diagnostic]) -> Runs:
    kept = {name: {t: own[t] for t in own if t in tasks} for name, own in everyone.items()}
    if not any(kept.values()):
        options = listing(map(option, ("task", "subset", "exclude", "benchmark")))
        raise InputError("no score is left", f"Check {options}.")
    if empty := [name for name, own in kept.items() if not own]:
        said.append(serious("no-task-left", "left out, as none of its tasks counts").about(*empty))
    return {name: own for name, own in kept.items() if own}


def _counted_tasks(
    everyone: Runs, scope: Scope, subset: str | None, exclude: Sequence[str], said: list[Diagnostic]
) -> set[str]:
    """Without the tasks that the user excludes, or that lie outside the list that was named."""
    tasks, suite = {task for own in everyone.values() for task in own}, scope.benchmark
    for typed in exclude:
        named = [task for task in scope.tasks if task in (typed, parse_task(typed, suite).task)]
        if not (meant := named or tasks_meant(typed, scope.tasks, suite)):
            raise UnknownNameError("task", typed, scope.tasks, option("exclude"))
        tasks -= set(meant)
    _refuse_misspelt(tasks, scope)
    apart = tasks - set(scope.poolable(tasks))
    if apart and apart != tasks and scope.shared_scale(tasks) and not scope.keeps_raw:
        text = f"Left out, as they are not on the scale of the others: {listing(sorted(apart))}"
        said.append(serious("no-reference", text))
        tasks -= apart
    listed, title = SUBSETS.get(subset or "", ()), f"the {subset} games"
    if listed and tasks - set(listed):
        said.append(
            note(
                "outside-subset",
                f"{counted(len(tasks - set(listed)), 'task')} outside {title} left out",
            )
        )
        tasks &= set(listed)
    if not listed and suite and scope.is_named and suite.complete and not exclude:
        listed, title = suite.tasks, suite.name
    if len(tasks) > 1 and (missing := [task for task in listed if task not in tasks]):
        said.append(warning("suite-incomplete", f"Of {title}, there is no {listing(missing, 12)}"))
    return tasks


def _refuse_misspelt(tasks: set[str], scope: Scope) -> None:
    """Where tasks without a reference score are left out, a slip would cost one."""
    suites = {scope.suite_of(task) for task in tasks}
    tables = (
        [scope.reference] if scope.reference else [s.reference for s in suites if s and s.aggregate]
    )
    known = {task for table in tables if not scope.keeps_raw for task in table.scores}
    unused = {name_key(task): task for task in known - tasks}
    for task in sorted(task for task in tasks - known if scope.suite_of(task) is None):
        if close := get_close_matches(name_key(task), unused, n=1, cutoff=0.75):
            remedy = f"Correct it, or add {option('exclude', task)}."
            raise InputError(
                f"unknown task {task!r}", f"Did you mean {unused[close[0]]!r}? {remedy}"
            )


def _shared_tasks(everyone: Runs, said: list[Diagnostic]) -> set[str]:
    shared = set.intersection(*map(set, everyone.values()))
    remedy = f"Select algorithms with {option('algorithm')}, or add {option('subset', ALL)}."
    if not shared:
        counts = listing(f"{name} has {len(own)}" for name, own in everyone.items())
        raise InputError(f"no task has a score of every algorithm ({counts})", remedy)
    # That a published table has more games than the user played is no loss.
    own = [tasks for tasks in everyone.values() if _first(tasks).origin.format != PUBLISHED]
    every = set().union(*(own or everyone.values()))
    if lost := sorted(every - shared):
        short = [name for name, tasks in everyone.items() if not every <= tasks.keys()]
        text = (
            f"Only the {len(shared)} of {len(every)} tasks that every algorithm has count;"
            f" {listing(short, 3)} lack{'s' * (len(short) == 1)} {listing(lost, 4)}"
        )
        said.append((warning if len(lost) > len(shared) else choice)("shared-tasks", text, remedy))
    return shared


def _first(by_task: Mapping[str, Sequence[Curve]]) -> Curve:
    return next(iter(by_task.values()))[0]


def _protocol(by_task: Mapping[str, Sequence[Curve]]) -> Protocol:
    return common_protocol({run.protocol for runs in by_task.values() for run in runs})


def _is_reported_whole(scope: Scope) -> bool:
    """Whether the suite's results are always normalised, even on one task."""
    return bool(scope.benchmark and scope.benchmark.aggregate)


def _tables(everyone: Runs, scope: Scope, said: list[Diagnostic]) -> dict[str, Reference | None]:
    """The first algorithm's table serves all, except where episodes start in another way."""
    is_own = bool(scope.benchmark and scope.benchmark.origin)
    is_pooled = len(scope.tasks) > 1 or _is_reported_whole(scope) or is_own
    protocols = {name: _protocol(own) for name, own in everyone.items()}
    by_start: dict[bool, Reference | None] = {}
    for protocol in protocols.values():
        if (is_human := protocol.starts == "human") not in by_start:
            by_start[is_human] = scope.table_for(protocol, pooled=is_pooled)
    tables = {name: by_start[protocol.starts == "human"] for name, protocol in protocols.items()}
    given = [name for name, own in everyone.items() if _first(own).reference]
    table = next(iter(tables.values()))
    unscaled = [task for task in scope.tasks if not table or task not in table.scores]
    may_drop = table and (scope.reference or scope.is_named or _is_reported_whole(scope))
    is_settled = may_drop or given or scope.keeps_raw or scope.shared_scale()
    if len(scope.tasks) > 1 and unscaled and not is_settled:
        return dict.fromkeys(everyone, _range_of_runs(everyone, scope, unscaled, said))
    if table and not scope.reference and len(given) < len(everyone):
        text = f"Scores are normalised by {table.name}"
        said.append(note("default-reference", text, f"{option('reference')} names another table."))
    return tables | dict.fromkeys(given)


def _range_of_runs(
    everyone: Runs, scope: Scope, unscaled: list[str], said: list[Diagnostic]
) -> Reference | None:
    """Raw scores of different tasks are never pooled. One algorithm alone sets no scale."""
    remedy = (
        f"Give each task's low and high score with {option('benchmark', 'FILE.toml')};"
        f" if the tasks share one scale, add {option('reference', 'none')}."
    )
    cause = f"No low and high score is known for {listing(unscaled, 3)}, so"
    for unclear in (item for item in scope.diagnostics if item.code == "suite-unclear"):
        cause, remedy = "The tasks fit several benchmarks, so", unclear.remedy
    if len(everyone) == 1:
        said.append(choice("no-scale", f"{cause} the tasks are not pooled", remedy))
        return None
    text = f"{cause} each task is scaled from its worst score here to its best"
    said.append(choice("no-scale", text, remedy))
    runs = (run for own in everyone.values() for runs in own.values() for run in runs)
    ends = {}
    for task, same in grouped(runs, lambda run: run.task).items():
        scores = np.concatenate([run.score for run in same])
        ends[task] = (float(scores.min()), float(scores.min() + (np.ptp(scores) or 1)))
    return Reference(RANGE, "Each task's least and most in the input", "", ends, "highest score")


def _with_reference(
    everyone: Runs, tables: Mapping[str, Reference | None], for_all: bool, said: list[Diagnostic]
) -> set[str]:
    """The tasks that can be normalised. Each of the others is named."""
    tasks = {task for own in everyone.values() for task in own}
    for table, names in grouped(everyone, tables.__getitem__).items():
        own = sorted({task for name in names for task in everyone[name]})
        lacking = [task for task in own if table and task not in table.scores]
        if table and lacking:
            remedy = f"Give {option('reference')} a table of task, random and human"
            if lacking == own:
                cause = f"{table.name} has no reference score for {listing(lacking)}"
                raise InputError(cause, f"{remedy}, or `none` for raw scores.")
            text = (
                f"Left out, as {table.name} has no reference score for them: {listing(lacking, 12)}"
            )
            said.append(serious("no-reference", text, f"{remedy} that has them."))
            tasks -= set(lacking if for_all else ())
        for task in own if table else ():
            if table and task in table.scores and np.diff(table.scores[task]) < 0:
                text = f"In {table.name}, random play beats the {table.top} on {task}"
                said.append(note("reference-inverted", f"{text}; the size of the gap is used"))
    return tasks


def _scores(
    by_task: Mapping[str, Sequence[Curve]],
    table: Reference | None,
    scope: Scope,
    rule: Rule,
    said: list[Diagnostic],
) -> Scores:
    curves = [run for runs in by_task.values() for run in runs]
    first, sign = curves[0], -1 if scope.lower_is_better else 1
    scored = {task: [rule.score(run, sign) for run in runs] for task, runs in by_task.items()}
    budgets = {task: end_of(runs) for task, runs in by_task.items() if end_of(runs)}
    axis = max(curves, key=lambda run: run.x[-1]).axis
    if not budgets and scope.benchmark and scope.is_named and scope.benchmark.budget_frames:
        budgets, axis = dict.fromkeys(by_task, scope.benchmark.budget_frames), Axis(Unit.FRAMES)
    scores = Scores(
        algorithm=first.algorithm,
        given={task: np.array([score for score, _ in runs]) for task, runs in scored.items()},
        spreads={
            task: runs[0][1] for task, runs in scored.items() if len(runs) == 1 and runs[0][1]
        },
        protocol=_protocol(by_task),
        scope=scope,
        curves=curves,
        budgets=budgets,
        axis=axis,
        table=table,
        given_in=first.reference,
    )
    said += (item.about(first.algorithm) for item in remarks_on_runs(scores, by_task, rule))
    return scores
