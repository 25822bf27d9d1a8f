"""What a question is about: suite, tasks, normalisation, aggregate, cost axis and budget."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rlgauge.model.curves import Curve, Curves
from rlgauge.model.diagnostics import Diagnostic, choice, note
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol, common_protocol, filled
from rlgauge.model.question import Question
from rlgauge.model.text import format_count, listing
from rlgauge.model.units import Axis, Unit
from rlgauge.suites.benchmark import AGGREGATES, Benchmark, Reference
from rlgauge.suites.suites import BENCHMARKS, aggregates_named, family_of
from rlgauge.suites.tasks import match_task, parse_task

SUCCESS_RATE = "success rate"
_RATE_FIELD = re.compile(r"success|solved|win.?rate|battle.?won", re.IGNORECASE)
_RETURN_FIELD = re.compile(r"return|reward", re.IGNORECASE)
# A traced or smoothed line may stray beyond what the score can be. Another score lies far out.
_STRAY_SHARE = 0.25


@dataclass(frozen=True)
class Scale:
    """A task's raw scores for 0% and for 100%.

    Attributes:
        name: What the score is called.
        bounded: No score can lie outside.
        open_ended: Good agents score far above `high`, so it must not cap a score.
        is_shared: Tasks with this scale can be pooled as they are.
    """

    low: float
    high: float
    name: str = "return"
    bounded: bool = False
    open_ended: bool = False
    is_shared: bool = False


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What to make of a set of runs. Without `aggregate`, each task stands alone.

    Attributes:
        benchmark: The suite that was named, or that the tasks belong to.
        is_named: The user or the files named it, so that it selects the tasks.
        tasks: In the order first seen.
        scales: The raw scale of each task that has one.
        reference: The table that the user named, or that a published baseline uses.
        in_percent: Normalise even where raw scores would do.
        keeps_raw: Never normalise.
        axis: What x counts; None if the runs differ in that.
        budget: Where runs are cut.
    """

    benchmark: Benchmark | None = None
    is_named: bool = True
    tasks: tuple[str, ...] = ()
    scales: Mapping[str, Scale] = field(default_factory=dict)
    aggregate: str | None = None
    reference: Reference | None = None
    reference_is_stated: bool = False
    in_percent: bool = False
    keeps_raw: bool = False
    axis: Axis | None = None
    budget: float | None = None
    lower_is_better: bool = False
    smooth: int | None = None
    diagnostics: tuple[Diagnostic, ...] = ()

    def suite_of(self, task: str) -> Benchmark | None:
        """The benchmark whose facts hold for a task, or for an aggregate."""
        return self.benchmark if task in AGGREGATES else parse_task(task, self.benchmark).suite

    def deciding_fields(self, tasks: Iterable[str] | None = None) -> tuple[str, ...]:
        """The protocol fields that both sides must state to be called comparable on these tasks."""
        suites = map(self.suite_of, self.tasks if tasks is None else tasks)
        fields = (suite.deciding_fields if suite else ("env_version",) for suite in suites)
        return tuple(dict.fromkeys(name for names in fields for name in names))

    def poolable(self, tasks: Iterable[str] | None = None) -> list[str]:
        """The tasks, less those that the suite knows to have no place on its scale."""
        apart = (
            self.benchmark.related
            if self.benchmark and not (self.reference or self.keeps_raw)
            else ()
        )
        return [task for task in (self.tasks if tasks is None else tasks) if task not in apart]

    def shared_scale(self, tasks: Iterable[str] | None = None) -> Scale | None:
        """The one scale of these tasks, if their raw scores can be pooled."""
        scales = {self.scales.get(task) for task in self.poolable(tasks)}
        only = scales.pop() if len(scales) == 1 else None
        return only if only and only.is_shared else None

    def table_for(
        self, protocol: Protocol | None = None, *, pooled: bool = False
    ) -> Reference | None:
        """The table that normalises runs under this protocol; None if scores stay raw.

        Args:
            pooled: The tasks will be taken together, whatever `aggregate` says.
        """
        if self.keeps_raw or self.reference:
            return self.reference
        is_needed = (pooled or self.aggregate) and not self.shared_scale()
        return self.own_table(protocol) if self.in_percent or is_needed else None

    def own_table(self, protocol: Protocol | None = None) -> Reference | None:
        """Each task's low and high score by its suite. None unless most tasks have them."""
        if 2 * len(self.scales) <= len(self.tasks) and not (self.benchmark and self.is_named):
            return None
        tables: dict[str, Reference] = {}
        scores: dict[str, tuple[float, float]] = {}
        for task, scale in self.scales.items():
            suite, ends = self.suite_of(task), (scale.low, scale.high)
            table = Reference(scale.name, "", "", {task: ends}, "full success", bottom="no success")
            usual = task
            if suite and suite.reference.scores.get(parse_task(task, suite).task) == ends:
                table, usual = suite.reference_for(protocol), parse_task(task, suite).task
            elif scale.is_shared and self.benchmark and scale.name == self.benchmark.score_name:
                table = replace(self.benchmark.reference, scores={task: ends})
            tables.setdefault(table.name, table)
            scores |= {task: table.scores[usual]} if usual in table.scores else {}
        if not tables:
            return (
                None if self.tasks or not self.benchmark else self.benchmark.reference_for(protocol)
            )
        first, *others = tables.values()
        if not others and scores.items() <= first.scores.items():
            return first
        if others:
            first = replace(first, name=" and ".join(tables), top="high score", bottom="low score")
        return replace(first, scores=scores)

    def limits(self, tasks: Iterable[str], table: Reference | None) -> tuple[float, float] | None:
        """The least and the most that the score on these tasks can be, after `table`."""
        ends: list[float] = []
        for task in tasks:
            scale = self.scales.get(task)
            if not (scale and scale.bounded):
                return None
            raw = np.array([scale.low, scale.high], dtype=float)
            ends += (table.normalise(task, raw) if table else raw).tolist()
        return (min(ends), max(ends)) if ends else None

    def score_range(
        self, task: str, protocol: Protocol | None = None
    ) -> tuple[float, float] | None:
        """The raw scores between which progress on a task counts, if they are known."""
        table, scale = self.reference or self.own_table(protocol), self.scales.get(task)
        ends = table.scores.get(task) if table else None
        if scale and scale.open_ended and ends in (None, (scale.low, scale.high)):
            return None
        ends = ends or ((scale.low, scale.high) if scale else None)
        return ends and (ends[0], ends[0] + abs(ends[1] - ends[0]))

    def runs(self, curves: Curves) -> Curves:
        """The curves under the suite's names for their tasks, cut at the budget."""
        named = _named(curves.curves, self.benchmark, self.aggregate)
        return replace(curves, curves=[_cut(run, self.budget) for run in named])


def resolve(
    curves: Curves,
    question: Question | None = None,
    *,
    benchmark: Benchmark | None = None,
    beside: Benchmark | None = None,
    reference: Reference | None = None,
    keeps_raw: bool = False,
    in_percent: bool = False,
    suite_by_default: bool = False,
) -> Scope:
    """Decide, once for every side, what the question is about.

    Args:
        curves: The runs of every side.
        benchmark: The suite that the user named.
        beside: The suite of a published baseline, which stands in where none is named.
        reference: The table that the user named.
        keeps_raw: The user asked for no table.
        in_percent: A level was typed in percent.
        suite_by_default: No raw level was typed, so a suite that is usually reported as one
            aggregate may be taken as that.
    """
    question = question or Question()
    stated = benchmark or _stated_benchmark(curves.curves)
    likely = likely_benchmarks(curves.curves)
    suite = stated or beside or next(iter(likely), None)
    aggregate, remarks = question.aggregate, list[Diagnostic]()
    if aggregate and _is_an_aggregate_already(curves.curves, suite):
        remarks.append(_as_aggregate(curves.curves[0], aggregate))
    runs = _named(curves.curves, suite, aggregate)
    by_task = grouped((run for run in runs if run.task not in AGGREGATES), lambda run: run.task)
    if (
        benchmark
        and by_task
        and not any(parse_task(task, benchmark).task in benchmark.members for task in by_task)
    ):
        raise _none_belongs(benchmark, list(by_task), aggregate_fits=len(by_task) == 1)
    # Tasks alone do not tell easy levels from hard ones, and their scales differ.
    is_ambiguous = not (stated or beside) and len({item.reference.name for item in likely}) > 1
    if is_ambiguous:
        names = " or ".join(option("benchmark", item.name) for item in likely)
        cause = "the tasks fit several benchmarks, whose scales differ"
        if in_percent and not reference:
            raise InputError(cause, f"Give {names}.")
        remarks.append(choice("suite-unclear", cause, f"Give {names}."))
        suite = None
    if suite and suite.aggregate and len(by_task) > 1 and not (aggregate or question.per_task):
        if stated or suite_by_default or in_percent or reference:
            aggregate = suite.aggregate
            text = f"The {suite.task_noun}s are taken together as {suite.name}"
            remarks.append(
                choice("suite-taken-whole", text, f"{option('per_task', True)} parts them.")
            )
        else:
            remedy = f"For their {suite.aggregate}, add {option('benchmark', suite.name)}."
            text = f"Each {suite.task_noun} is measured alone, in its raw score"
            remarks.append(note("suite-by-task", text, remedy))
    axes = {run.axis for run in runs}
    axis = axes.pop() if len(axes) == 1 else None
    return Scope(
        benchmark=suite,
        is_named=bool(stated or beside),
        tasks=tuple(by_task),
        scales=_scales(by_task, suite),
        aggregate=aggregate,
        reference=reference and _respelled(reference, list(by_task)),
        reference_is_stated=reference is not None,
        in_percent=in_percent,
        keeps_raw=keeps_raw,
        axis=axis,
        budget=_budget(question, benchmark, axis),
        lower_is_better=question.lower_is_better or bool(suite and suite.lower_is_better),
        smooth=question.smooth,
        diagnostics=tuple(remarks),
    )


def likely_benchmarks(curves: Collection[Curve]) -> list[Benchmark]:
    """The bundled benchmarks that these runs could belong to, the likeliest first."""
    if stated := _stated_benchmark(curves):
        return [stated]
    tasks = {curve.task for curve in curves}
    family = family_of(tasks)
    if not tasks - set(AGGREGATES) and all(curve.reference for curve in curves):
        # A normalised aggregate is of the suites that have its table.
        tables = {curve.reference for curve in curves}
        owners = [s for s in BENCHMARKS.values() if tables & {t.name for t in s.references}]
        family = owners or [suite for suite in BENCHMARKS.values() if suite.aggregate]
    seen = common_protocol(curve.protocol for curve in curves).observation
    longest = max(curve.x[-1] for curve in curves)
    counts_frames = all(curve.unit is Unit.FRAMES for curve in curves)
    fitting = [
        suite
        for suite in family
        if (seen is None or suite.protocol.observation in (None, seen))
        # Published runs overshoot a fixed budget by up to half.
        and (not suite.budget_frames or (counts_frames and longest < 2 * suite.budget_frames))
    ]
    return sorted(fitting, key=lambda suite: suite.budget_frames is None)


def _stated_benchmark(curves: Collection[Curve]) -> Benchmark | None:
    names = {curve.benchmark for curve in curves if curve.benchmark}
    return BENCHMARKS.get(names.pop()) if len(names) == 1 else None


def _is_an_aggregate_already(runs: Sequence[Curve], suite: Benchmark | None) -> bool:
    """One curve of no known task, as a figure's only panel, is the aggregate that was asked for."""
    task, *others = {run.task for run in runs}
    return not others and task not in AGGREGATES and parse_task(task, suite).suite is None


def _as_aggregate(run: Curve, aggregate: str) -> Diagnostic:
    if (named := aggregates_named(run.task)) and aggregate not in named:
        cause = f"{run.task!r} is the {named[0]}, not the {aggregate}"
        raise InputError(cause, f"Give {option('task', named[0])}.", run.origin.path or None)
    return choice(
        "taken-as-aggregate", f"The curve of {run.task!r} is taken to be the {aggregate} already."
    )


def _named(runs: Sequence[Curve], suite: Benchmark | None, aggregate: str | None) -> list[Curve]:
    if aggregate and runs and _is_an_aggregate_already(runs, suite):
        return [replace(run, task=aggregate) for run in runs]

    def named(run: Curve) -> Curve:
        name = parse_task(run.task, suite)
        # The reader has named what it could alone, and may have kept two versions apart.
        if name.task == run.task or parse_task(run.task).suite:
            return run
        protocol = filled(run.protocol, Protocol(env_version=name.env_version))
        return replace(run, task=name.task, protocol=protocol)

    return list(map(named, runs))


def _none_belongs(suite: Benchmark, tasks: list[str], *, aggregate_fits: bool) -> InputError:
    if fitting := family_of(tasks):
        remedy = f"Give {' or '.join(option('benchmark', other.name) for other in fitting)}."
    else:
        remedy = f"Name the task with {option('task')}; its tasks are {listing(suite.tasks)}."
        if aggregate_fits:
            whole = option("aggregate", suite.aggregate or "mean")
            remedy += f" If the curve is over the whole suite, add {whole}."
    return InputError(f"none of these tasks is in {suite.name}: {listing(tasks)}", remedy)


def _scales(by_task: Mapping[str, Sequence[Curve]], named: Benchmark | None) -> dict[str, Scale]:
    raw = {task: [run for run in runs if not run.reference] for task, runs in by_task.items()}
    rates = [run for runs in raw.values() for run in runs if _is_rate(run)]
    # One task that never passes 1% must not look like a share of 1.
    top = 1.0 if _lies_within(rates, 0, 1) else 100.0
    scales = {}
    for task, runs in raw.items():
        name = parse_task(task, named)
        suite, usual = name.suite, name.task
        if suite is None and named and not named.normalise:
            # A task that a paper adds to such a suite, as cheetah-jump, has the suite's one scale.
            suite, usual = named, named.members[0]
        ends = suite.reference.scores.get(usual) if suite and _is_sure(suite, named) else None
        is_own = suite and suite.origin and ends
        if runs and not is_own and all(map(_is_rate, runs)) and _lies_within(runs, 0, top):
            scales[task] = Scale(0, top, SUCCESS_RATE, bounded=True, is_shared=True)
        elif suite and ends and (not suite.bounded or _lies_within(runs, *ends)):
            is_shared = not suite.normalise
            scales[task] = Scale(
                *ends, suite.score_name, suite.bounded, suite.open_ended, is_shared
            )
    return scales


def _is_sure(suite: Benchmark, named: Benchmark | None) -> bool:
    """Whether the suite's scales hold, whichever of its family the runs are on."""
    siblings = (other for other in BENCHMARKS.values() if other.family == suite.family)
    return suite is named or all(other.reference.name == suite.reference.name for other in siblings)


def _is_rate(run: Curve) -> bool:
    name, suite = run.origin.y_field or "", parse_task(run.task).suite
    # A paper's table heads its columns with algorithms, so only the suite says what they hold.
    is_printed = run.unit is Unit.NONE and not _RETURN_FIELD.search(name)
    by_suite = is_printed and suite is not None and suite.score_name == SUCCESS_RATE
    return by_suite or bool(_RATE_FIELD.search(name))


def _lies_within(runs: Iterable[Curve], low: float, high: float) -> bool:
    margin = _STRAY_SHARE * (high - low)
    return all(low - margin <= run.score.min() and run.score.max() <= high + margin for run in runs)


def _respelled(table: Reference, tasks: list[str]) -> Reference:
    """A user's table, with its tasks spelled as the runs spell them."""
    spare = [name for name in table.scores if name not in tasks]
    lacking = {task: parse_task(task).task for task in tasks if task not in table.scores}
    found = {
        task: usual if usual in table.scores else match_task(task, spare)
        for task, usual in lacking.items()
    }
    more = {task: table.scores[name] for task, name in found.items() if name}
    return replace(table, scores={**table.scores, **more}) if more else table


def _budget(question: Question, named: Benchmark | None, axis: Axis | None) -> float | None:
    if question.budget is None and named and named.origin and axis == Axis(Unit.FRAMES):
        return named.budget_frames
    return question.budget


def _cut(run: Curve, budget: float | None) -> Curve:
    if budget is None or run.x[-1] <= budget:
        return run
    count = int(run.x.searchsorted(budget, "right"))
    if not count or run.x[count - 1] <= 0:
        raise InputError(
            f"run {run.run} of {run.algorithm} on {run.task} has no score by {format_count(budget)}"
            f" {run.unit.noun}: its first is at {format_count(run.x[count])}",
            f"Give a larger {option('budget')}, or leave the run out.",
            run.origin.path or None,
        )
    return replace(
        run,
        x=run.x[:count],
        score=run.score[:count],
        band=run.band and (run.band[0][:count], run.band[1][:count]),
        episode_frames=None if run.episode_frames is None else run.episode_frames[:count],
        bridged=None if run.bridged is None else run.bridged[:count],
    )
