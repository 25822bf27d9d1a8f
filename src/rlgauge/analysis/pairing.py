"""Match two sets of runs task by task, so that like is compared with like."""

from dataclasses import replace

from rlgauge.analysis.selection import Scope, select_series
from rlgauge.analysis.series import Series, one_unit
from rlgauge.model.curves import Curve, Curves, group_curves
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.suites.references import reference_tables
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS


def pair_series(
    ours: Curves, others: Curves, scope: Scope, *, same_log: bool
) -> tuple[list[tuple[Series, Series]], list[str]]:
    """Each of our algorithms with each of theirs, on the tasks that both have; and warnings.

    `same_log` says that both come from one source, and so count x alike whatever it counts.
    """
    warnings: list[str] = []
    if scope.aggregate is None and (ready := {*ours.tasks, *others.tasks} & {*AGGREGATES}):
        scope = replace(scope, aggregate=ready.pop())
    pairs: list[tuple[Series, Series]] = []
    for algorithm, our_tasks in group_curves(ours).items():
        for rival, their_tasks in group_curves(others).items():
            shared = [task for task in our_tasks if task in their_tasks]
            if {*our_tasks, *their_tasks} & {scope.aggregate}:
                sides = [_runs(tasks, list(tasks)) for tasks in (our_tasks, their_tasks)]
            else:
                sides = [_runs(tasks, shared) for tasks in (our_tasks, their_tasks)]
                if lone := [task for task in our_tasks | their_tasks if task not in shared]:
                    warnings.append(
                        f"Left out, as {algorithm} or {rival} lacks them: {listing(lone)}."
                    )
            if not sides[0]:
                continue
            warnings += _unit_warnings(Curves(sides[0]), Curves(sides[1]), same_log)
            if any(run.reference for side in sides for run in side) and not scope.benchmark:
                scope = replace(scope, benchmark=BENCHMARKS["atari-57"])
            theirs = select_series(sides[1], scope)
            # Equal percentages are equal scores only under one table.
            table = scope.reference or reference_tables().get(theirs[0].reference or "")
            pairs += zip(
                select_series(sides[0], replace(scope, reference=table)), theirs, strict=True
            )
    if not pairs:
        raise InputError(
            f"the two sides have no task in common: one has {listing(ours.tasks)}, the other"
            f" {listing(others.tasks)}",
            "If they are the same task, name it with --task.",
        )
    return pairs, warnings


def _runs(by_task: dict[str, list[Curve]], tasks: list[str]) -> list[Curve]:
    return [run for task in tasks for run in by_task[task]]


def _unit_warnings(ours: Curves, others: Curves, same_log: bool) -> list[str]:
    unit, other_unit = one_unit(ours.curves), one_unit(others.curves)
    if unit is not other_unit or (unit in (Unit.AS_LOGGED, Unit.TIME) and not same_log):
        raise UnitError(
            f"a ratio needs one known unit, but {listing(ours.algorithms)} counts {unit.noun} and"
            f" {listing(others.algorithms)} counts {other_unit.noun}",
            "Say what x counts with --unit and --action-repeat (for the other side alone,"
            " --against-unit and --against-action-repeat).",
        )
    if unit is Unit.AGENT_STEPS:
        return ["Agent steps are comparable only at equal action repeat; give --action-repeat."]
    if unit is Unit.EPISODES:
        return ["Episodes are comparable only at equal length; give --episode-length."]
    return []
