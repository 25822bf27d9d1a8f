"""Like against like: the tasks that every algorithm has, on one scale."""

from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from rlgauge.analysis.scope import Scope
from rlgauge.analysis.scores.budgets import (
    Runs,
    at_common_budget,
    budget_in_name,
    end_of,
    remarks_on_runs,
)
from rlgauge.analysis.scores.finals import RANGE, Scores
from rlgauge.analysis.scores.rules import Rule
from rlgauge.analysis.selection import pooled_tasks
from rlgauge.model.curves import Curve, Curves, group_curves
from rlgauge.model.diagnostics import Diagnostic, choice, note, serious, warning
from rlgauge.model.errors import InputError, UnknownNameError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol, common_protocol
from rlgauge.model.scores import PUBLISHED
from rlgauge.model.text import listing, name_key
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
    tables, pooled = _tables(everyone, scope, said)
    everyone = _only(
        everyone, set.union(*pooled) if subset == ALL else set.intersection(*pooled), said
    )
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
    if listed := SUBSETS.get(subset or ""):
        if missing := [task for task in listed if task not in tasks]:
            text = f"Of the {subset} games, there is no {listing(missing, 12)}"
            said.append(warning("subset-incomplete", text))
        tasks &= set(listed)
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


def _tables(
    everyone: Runs, scope: Scope, said: list[Diagnostic]
) -> tuple[dict[str, Reference | None], list[set[str]]]:
    """Each algorithm's table, and the tasks that each table can take.

    The first algorithm's table serves all, except those whose episodes start in another way.
    """
    suite, tables, pooled = scope.benchmark, dict[str, Reference | None](), []
    if len(scope.tasks) == 1 and not (
        scope.reference or (suite and (suite.aggregate or suite.origin))
    ):
        return dict.fromkeys(everyone), [set(scope.tasks)]
    kinds = {
        name: (_protocol(own).starts == "human", _first(own).reference)
        for name, own in everyone.items()
    }
    for (_, given_in), names in grouped(kinds, kinds.__getitem__).items():
        by_task = ChainMap(*(everyone[name] for name in names))
        # A suite that was only inferred may not drop the tasks that it has never heard of.
        is_own = bool(suite and not (suite.aggregate or scope.is_named or scope.reference))
        is_own &= len(names) == len(everyone) and not all(map(scope.suite_of, scope.tasks))
        unscaled = replace(scope, benchmark=None, scales={})
        pooling = replace(
            unscaled if is_own and not scope.shared_scale() else scope, aggregate="aggregate"
        )
        tasks, table, remarks = pooled_tasks(by_task, pooling)
        is_raw = any(item.code == "raw-aggregate" for item in remarks)
        if is_raw and len(tasks) > 1 and not scope.keeps_raw and len(names) == len(everyone):
            table, remarks = _range_of_runs(everyone, scope, said), []
        # One task, or the shared ones, are plainly not the whole suite.
        is_part = len(tasks) == 1 or not scope.is_named
        is_part |= any(item.code == "shared-tasks" for item in said)
        said += (item for item in remarks if not (is_part and item.code == "suite-incomplete"))
        if table and not (scope.reference or given_in):
            said.append(note("default-reference", f"Scores are normalised by {table.name}"))
        for task in (task for task in tasks if table and np.diff(table.scores[task]) < 0):
            text = f"random play beats the human on {task}, so the size of the gap is used"
            said.append(note("reference-inverted", text))
        tables |= dict.fromkeys(names, None if given_in else table)
        pooled.append(set(tasks))
    return tables, pooled


def _range_of_runs(everyone: Runs, scope: Scope, said: list[Diagnostic]) -> Reference | None:
    """Raw scores of different tasks are never pooled. One algorithm alone sets no scale."""
    remedy = (
        f"Give each task's low and high score with {option('benchmark', 'FILE.toml')};"
        f" if the tasks share one scale, add {option('reference', 'none')}"
        f" or {option('normalised', 'percent')}."
    )
    unscaled = [task for task in scope.tasks if task not in scope.scales] or scope.tasks
    cause = f"No low and high score is known for {listing(unscaled, 3)}, so"
    for unclear in (item for item in scope.diagnostics if item.code == "suite-unclear"):
        cause, remedy = "The tasks fit several benchmarks, so", unclear.remedy
    if len(everyone) == 1:
        said.append(choice("no-scale", f"{cause} the tasks are not pooled", remedy))
        return None
    text = f"{cause} each task is in percent of its highest score here"
    said.append(choice("no-scale", text, remedy))
    runs = (run for own in everyone.values() for runs in own.values() for run in runs)
    ends = {}
    for task, same in grouped(runs, lambda run: run.task).items():
        scores = np.concatenate([run.score for run in same])
        # From the worst score, two printed means would always be 0% and 100%.
        low = min(float(scores.min()), 0.0)
        ends[task] = (low, float(scores.max()) if scores.max() > low else low + 1)
    return Reference(RANGE, "Each task's least and most in the input", "", ends, "highest score")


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
    usual = scope.benchmark.budget_frames if scope.benchmark and scope.is_named else None
    if usual and not (budgets or budget_in_name(first.algorithm)):
        budgets, axis = dict.fromkeys(by_task, usual), Axis(Unit.FRAMES)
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
