"""Match sets of runs task by task, so that like is compared with like."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from rlgauge.analysis.compare import Rival, rival_from
from rlgauge.analysis.scope import Scope
from rlgauge.analysis.selection import select_series
from rlgauge.analysis.series import Series
from rlgauge.model.curves import Curve, Curves, group_curves
from rlgauge.model.diagnostics import Diagnostic, warning
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.suites.benchmark import AGGREGATES, Reference
from rlgauge.suites.references import reference_tables

ByTask = Mapping[str, Sequence[Curve]]


@dataclass(frozen=True)
class Match:
    """One of our algorithms and one of theirs, on each shared task or on their aggregate."""

    pairs: Sequence[tuple[Series, Rival]]
    diagnostics: Sequence[Diagnostic] = ()


def match_runs(
    ours: Curves, theirs: Curves, scope: Scope, *, same_log: bool, by_task: bool
) -> list[Match]:
    """Each of our algorithms with each of theirs.

    Args:
        same_log: Both come from one source, so one unknown counter means the same in both.
        by_task: Keep tasks apart whatever the scope says, unless a side is an aggregate already.
    """
    ready = [name for name in AGGREGATES if name in (*ours.tasks, *theirs.tasks)]
    if ready and not scope.aggregate:
        scope = replace(scope, aggregate=ready[0])
    elif by_task and scope.aggregate not in ready:
        scope = replace(scope, aggregate=None)
    scope = _one_table(scope, [*theirs, *ours])
    sides = group_curves(ours), group_curves(theirs)

    @cache
    def select(side: int, algorithm: str, tasks: tuple[str, ...]) -> list[Series]:
        return select_series(_runs(sides[side][algorithm], tasks), scope)

    matches = []
    for name, our_tasks in sides[0].items():
        for rival, their_tasks in sides[1].items():
            shared = tuple(task for task in our_tasks if task in their_tasks)
            tasks, said = (shared, shared), list(_left_out([our_tasks, their_tasks], shared))
            if scope.aggregate in (*our_tasks, *their_tasks):
                tasks, said = (tuple(our_tasks), tuple(their_tasks)), []
            if not tasks[0]:
                text = "not compared, as they have no task in common"
                matches.append(
                    Match((), [warning("no-shared-task", text).about(f"{name} and {rival}")])
                )
                continue
            said += _axis_cautions(
                [_runs(our_tasks, tasks[0]), _runs(their_tasks, tasks[1])], same_log
            )
            pairs = list(zip(select(0, name, tasks[0]), select(1, rival, tasks[1]), strict=True))
            _require_one_scale(pairs)
            matches.append(Match([(a, rival_from(b)) for a, b in pairs], said))
    if not any(match.pairs for match in matches):
        raise InputError(
            f"the two sides have no task in common: one has {listing(ours.tasks)}, the other"
            f" {listing(theirs.tasks)}",
            f"If they are the same task, name it with {option('task')}.",
        )
    return matches


def match_all(curves: Curves, scope: Scope) -> tuple[dict[str, list[Series]], list[Diagnostic]]:
    """Each algorithm's series on the tasks that all of them have, for a ranking."""
    groups = group_curves(curves)
    if len(groups) < 2:
        raise InputError(
            f"there is nothing to compare {listing(groups)} with",
            f"Give {option('against')} another algorithm, a path or a published result.",
        )
    shared = [task for task in curves.tasks if all(task in tasks for tasks in groups.values())]
    if not shared:
        each = (f"{name} has {listing(tasks, most=2)}" for name, tasks in groups.items())
        raise InputError(
            f"no task was run by every algorithm: {'; '.join(each)}",
            f"Choose among them with {option('algorithm')}, {option('task')} or"
            f" {option('benchmark')}, or name a baseline with {option('against')}.",
        )
    runs = {name: _runs(tasks, shared) for name, tasks in groups.items()}
    said = [*_left_out(list(groups.values()), shared), *_axis_cautions(list(runs.values()), True)]
    scope = _one_table(replace(scope, aggregate=None), curves.curves)
    selected = {name: select_series(side, scope) for name, side in runs.items()}
    _require_one_scale(list(zip(*selected.values(), strict=True)))
    return selected, said


def _runs(by_task: ByTask, tasks: Sequence[str]) -> list[Curve]:
    return [run for task in tasks for run in by_task[task]]


def _left_out(sides: Sequence[ByTask], shared: Sequence[str]) -> Iterator[Diagnostic]:
    if lone := [task for side in sides for task in side if task not in shared]:
        yield warning("tasks-not-shared", "left out, as not every side has them").about(*lone)


def _one_table(scope: Scope, runs: Sequence[Curve]) -> Scope:
    """Equal percentages are equal scores only under one table: a side's own, or else theirs."""
    stated = (reference_tables().get(run.reference or "") for run in runs)
    table = next(filter(None, stated), None)
    if not table and len(tables := {own.name: own for own in _tables(scope, runs)}) > 1:
        table = next(iter(tables.values()))
    return scope if scope.reference or scope.keeps_raw else replace(scope, reference=table)


def _tables(scope: Scope, runs: Sequence[Curve]) -> Iterator[Reference]:
    return filter(None, map(scope.table_for, dict.fromkeys(run.protocol for run in runs)))


def _require_one_scale(alike: Sequence[Sequence[Series]]) -> None:
    for sides in alike:
        if len(kinds := {bool(side.reference): side for side in sides}) > 1:
            raise InputError(
                f"the scores of {kinds[True].label} are in percent, and those of"
                f" {kinds[False].algorithm} are raw",
                f"Name the table behind the percentages with {option('reference')}.",
            )


def _axis_cautions(sides: Sequence[Sequence[Curve]], same_log: bool) -> Iterator[Diagnostic]:
    """A ratio is within one task, so only there must x count one thing."""
    runs = [run for side in sides for run in side]
    whole = any(run.task in AGGREGATES for run in runs)
    for alike in grouped(runs, lambda run: whole or run.task).values():
        unit, axes = alike[0].unit, dict.fromkeys((run.algorithm, run.axis) for run in alike)
        is_unknown = unit in (Unit.AS_LOGGED, Unit.TIME)
        if len({axis for _, axis in axes}) > 1 or (is_unknown and not same_log):
            apart = f" (for the other side alone, {option('against_unit')})" * (not same_log)
            raise UnitError(
                "a ratio needs one known unit, but "
                + " and ".join(f"{name} counts {axis.noun}" for name, axis in axes),
                f"Say what x counts with {option('unit')} and {option('action_repeat')}{apart}.",
            )
        if needs := {Unit.AGENT_STEPS: "action_repeat", Unit.EPISODES: "episode_length"}.get(unit):
            text = (
                f"{unit.noun.capitalize()} are comparable only at equal {needs.replace('_', ' ')}"
            )
            yield warning("unit-not-frames", text, f"Give {option(needs)}.")
