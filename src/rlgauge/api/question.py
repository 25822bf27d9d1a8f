"""The arguments that `measure` and `compare` share, checked and resolved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rlgauge.analysis.measure import Method
from rlgauge.analysis.selection import Scope, likely_benchmarks
from rlgauge.analysis.series import Series
from rlgauge.api.read import ReadOptions, Source, read
from rlgauge.api.references import open_reference
from rlgauge.model.arguments import as_list, one_of, parse_sampling
from rlgauge.model.curves import Curves, merge_curves
from rlgauge.model.diagnostics import uncoded
from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_count, parse_number
from rlgauge.stats.crossing import RULES
from rlgauge.suites.references import Reference, choose_reference
from rlgauge.suites.suites import AGGREGATES, BENCHMARKS, Benchmark, aggregates_named
from rlgauge.suites.tasks import parse_task

if TYPE_CHECKING:
    from rlgauge.catalog.entry import Entry

Number = float | str
Numbers = Number | Iterable[Number]


def _in_percent(typed: Sequence[Number]) -> list[Number]:
    return [item for item in typed if str(item).strip().endswith("%")]


def is_open_level(typed: Sequence[Number]) -> bool:
    """Whether no level was typed, or one in percent; either may be that of a suite."""
    return not typed or bool(_in_percent(typed))


def require_percent(typed: Sequence[Number], selected: Iterable[Series]) -> None:
    """Refuse a level typed in percent where the scores are raw."""
    percents = _in_percent(typed)
    raw = [series.label for series in selected if not series.reference]
    if percents and raw:
        raise InputError(
            f"{percents[0]} is a percentage, but the scores of {raw[0]} are not normalised",
            "Give a raw score, or a table to normalise with, as in --reference noop-30min.",
            "--score",
        )


def parse_scores(score: Numbers | None) -> list[float]:
    """One score or several. A percent sign is allowed, as normalised scores are in percent."""
    typed = as_list(score)
    bare = [item.strip().removesuffix("%") if isinstance(item, str) else item for item in typed]
    for item in bare:
        if isinstance(item, str) and "," in item and not item.endswith(",000"):
            remedy = "Repeat --score for several levels, and type each without commas."
            raise InputError(f"{item!r} could be one score or several", remedy, "--score")
    return list(dict.fromkeys(parse_number(item, "--score") for item in bare))


def parse_method(rule: str, window: Number | None, seed: int, reps: int | str) -> Method:
    """The crossing rule and the resampling."""
    chosen = one_of(rule, RULES, "rule")
    if window is not None and chosen != "sustained":
        raise InputError(
            "--window is the window of the sustained rule",
            "Add --rule sustained, or use --smooth for a moving mean.",
        )
    samples = None if window is None else parse_number(window, "--window")
    if samples is not None and samples < 0:
        raise InputError(f"{window!r} is negative", "Give a number of samples.", "--window")
    seed, replicates = parse_sampling(seed, reps)
    return Method(rule=chosen, window=samples, seed=seed, reps=replicates)


@dataclass(frozen=True, kw_only=True)
class Grouping:
    """What the user said about suites, normalisation and smoothing."""

    aggregate: str | None
    per_task: bool
    reference: Reference | None
    smooth: int | None
    options: ReadOptions
    inputs: tuple[tuple[str, str], ...]
    warnings: tuple[str, ...]


def parse_grouping(
    aggregate: str | None,
    per_task: bool,
    reference: "Source | None",
    smooth: int | str | None,
    options: ReadOptions,
) -> Grouping:
    """`--task median` is another way to say `--aggregate median`."""
    task = options.get("task")
    if isinstance(task, str) and task.lower() in AGGREGATES:
        aggregate, options = task, {**options, "task": None}
    if aggregate is not None:
        aggregate = one_of(aggregate, AGGREGATES, "aggregate")
    if aggregate and per_task:
        raise InputError(f"--per-task and the {aggregate} exclude each other", "Give one of them.")
    table, inputs, warnings = open_reference(reference)
    return Grouping(
        aggregate=aggregate,
        per_task=per_task,
        reference=table,
        inputs=inputs,
        warnings=warnings,
        smooth=None if smooth is None else parse_count(smooth, "--smooth", least=1),
        options=options,
    )


def method_options(method: Method, grouping: Grouping, study: object) -> dict[str, object]:
    """The shared arguments, for a result's provenance."""
    return {
        "rule": method.rule,
        "window": method.window,
        "smooth": grouping.smooth,
        "aggregate": grouping.aggregate,
        "per_task": grouping.per_task or None,
        "reference": grouping.reference and grouping.reference.name,
        "study": study or None,
        "reps": method.reps,
    }


def read_runs(source: Source, grouping: Grouping) -> Curves:
    """Read the source. One curve of no known task is taken as the aggregate that was asked for."""
    curves = read(source, **grouping.options)
    curves = merge_curves([curves, Curves((), uncoded(grouping.warnings), grouping.inputs)])
    (task, *others), aggregate = curves.tasks, grouping.aggregate
    if aggregate and not others and task not in AGGREGATES and not parse_task(task).family:
        if (named := aggregates_named(task)) and aggregate not in named:
            cause = f"{task!r} is the {named[0]}, not the {aggregate}"
            raise InputError(
                cause, f"Give --task {named[0]}.", curves.curves[0].origin.path or None
            )
        note = f"The curve of {task!r} is taken to be the {aggregate} already."
        renamed = tuple(replace(curve, task=aggregate) for curve in curves)
        return replace(curves, curves=renamed, diagnostics=curves.diagnostics + uncoded((), [note]))
    return curves


def choose_scope(
    curves: Curves, grouping: Grouping, *, level_is_open: bool, benchmark: Benchmark | None = None
) -> tuple[Scope, list[str]]:
    """Decide between each task and the suite, and say so where the user did not.

    Several Atari games are one suite once anything points that way: a benchmark, a reference
    table, or a level that is in percent or comes from the literature (`level_is_open`).
    """
    stated = any(curve.benchmark for curve in curves)
    benchmark = benchmark or next(iter(likely_benchmarks(curves.curves)), None)
    aggregate, notes = grouping.aggregate, []
    games = [task for task in curves.tasks if parse_task(task).family == "atari"]
    undecided = not (aggregate or grouping.per_task or grouping.options.get("task"))
    if undecided and benchmark and benchmark.family == "atari" and len(games) > 1:
        if stated or level_is_open or grouping.reference:
            aggregate = "median"
            notes.append(f"Games are taken together as {benchmark.name}; --per-task parts them.")
        else:
            notes.append(
                "Each game is measured alone, in its raw score; for the median normalised score"
                f" add --benchmark {benchmark.name}."
            )
    scope = Scope(
        benchmark=benchmark,
        aggregate=aggregate,
        reference=grouping.reference,
        reference_is_stated=grouping.reference is not None,
        smooth=grouping.smooth,
    )
    return scope, notes


def scope_beside(entry: "Entry", curves: Curves, grouping: Grouping) -> tuple[Scope, list[str]]:
    """The scope for runs set beside a published result: by default its benchmark and its table."""
    from rlgauge.analysis.published import entry_reference

    benchmark = None if grouping.options.get("benchmark") else BENCHMARKS[entry.benchmark]
    scope, notes = choose_scope(curves, grouping, level_is_open=True, benchmark=benchmark)
    if scope.aggregate and (table := entry_reference(entry)):
        # A published percentage is the same score only under the same table.
        scope = replace(scope, reference=scope.reference or choose_reference(table))
    return scope, notes
