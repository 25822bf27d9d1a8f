"""`scores`: what final scores say, and how fragile that is."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from rlgauge.analysis.scores import selection
from rlgauge.analysis.scores.normalised import SCALES, apply_scale
from rlgauge.analysis.scores.report import report_scores
from rlgauge.analysis.scores.rules import Rule, parse_rule
from rlgauge.analysis.scores.summary import Resampling
from rlgauge.api.read import ReadOptions, Source
from rlgauge.api.references import open_reference
from rlgauge.api.result import Result
from rlgauge.api.scores import baselines as score_baselines
from rlgauge.api.scores import sources
from rlgauge.api.scores.rows import extra_rows, result_rows
from rlgauge.model.arguments import as_list, one_of, parse_sampling
from rlgauge.model.curves import Over
from rlgauge.model.errors import InputError
from rlgauge.model.numbers import parse_count
from rlgauge.model.protocol import Protocol
from rlgauge.model.remarks import Remarks
from rlgauge.model.scores import Scores
from rlgauge.readers.options import Settings, parse_options
from rlgauge.readers.scores.arrays import TaskNames
from rlgauge.stats.aggregates import AGGREGATES
from rlgauge.stats.stratified import INTERVALS
from rlgauge.storage.files import PathLike
from rlgauge.suites.subsets import SUBSETS
from rlgauge.views.scores.document import INTERVALS_TITLE, VIEWS, scores_document


class _ScoresResult(Result[dict[str, Any]]):
    """The main table holds an interval in each cell; a CSV file needs them in columns."""

    _main_is_aggregates = True

    def save(self, path: PathLike, *, name: str | None = None) -> None:
        is_csv = Path(path).suffix.lower() == ".csv"
        wanted = INTERVALS_TITLE if is_csv and self._main_is_aggregates else None
        super().save(path, name=name or wanted)


def scores(
    source: Source,
    *,
    against: "Source | None" = None,
    against_protocol: Protocol | PathLike | None = None,
    reference: Any = None,
    normalised: str | None = None,
    subset: str | int | None = None,
    exclude: str | Sequence[str] = (),
    episodes: int | str | None = None,
    runs: int | str | None = None,
    rule: str | None = None,
    last: int | str | None = None,
    window: float | str | None = None,
    budget: float | str | None = None,
    aggregate: str | None = None,
    interval: str = "t",
    view: str | None = None,
    seed: int = 0,
    reps: int | str = 2000,
    **options: Unpack[ReadOptions],
) -> Result[dict[str, Any]]:
    """Aggregate final scores, compare algorithms, and audit how fragile the result is.

    Args:
        source: Paths, frames, `Curves`, `{game: [scores]}`, arrays of runs by games (alone or by
            algorithm), or names of published results, such as "DQN@Nature".
        against: Baselines: algorithms in `source`, other sources, or published results.
        against_protocol: The protocol of the other sources; `protocol` never applies to them.
        reference: A bundled table's name; a file or frame of task, random and human; or "none".
        normalised: The scores are already normalised, as a "fraction" or in "percent"; or "no".
        subset: Count only the 26, 42, 49, 55 or 57 Atari games, or the "shared" tasks.
        exclude: Tasks to leave out.
        episodes: A printed ± is a standard deviation over this many episodes.
        runs: A printed ± is a standard deviation over this many runs.
        rule: How a curve becomes a score: "final", "last", "best" or "best-window".
        last: Episodes or evaluations that the rule "last" averages; 100 by default.
        window: Samples in the window of the rule "best-window".
        budget: Cut each curve here first.
        aggregate: The one that ranks, is tested and is followed along the learning curve. By
            default "iqm" where there are runs, else "median".
        interval: "t", which corrects for few runs, or rliable's "percentile".
        view: The main table and plot: "aggregates", "tasks", "profile", "probability",
            "improvement", "curves" or "audit".
        seed: Seed of every random draw.
        reps: Replicates behind each interval.
        options: What the files do not say, as for `rlgauge.read`.

    Returns:
        One row for each algorithm and aggregate; its JSON also holds the comparisons and audit.
    """
    given = {name: value for name, value in locals().items() if name not in ("source", "options")}
    settings, remarks = parse_options(options), Remarks()
    how = Resampling(*parse_sampling(seed, reps), _choice(interval, INTERVALS, "interval") or "t")
    reporting = parse_rule(rule, last, window, budget)
    normalised = _choice(normalised, [*SCALES, "no"], "normalised")
    aggregate, view = _choice(aggregate, AGGREGATES, "aggregate"), _choice(view, VIEWS, "view")
    subset, counts = selection.parse_subset(subset), _counts(episodes, runs)
    is_raw = isinstance(reference, str) and reference.lower() == "none"
    table, inputs, doubts = open_reference(None if is_raw else reference)

    tasks = _task_names(settings, subset, is_raw or normalised in SCALES)
    given_sources = sources.several(source)
    gathered = sources.gather(given_sources, options, reporting, tasks, remarks)
    if not gathered.scores:
        raise InputError("there is no score in the input", "Check the files, --y and --where.")
    baselines = [] if against is None else sources.several(against)
    if settings.algorithms:
        score_baselines.add_unselected(
            baselines, given_sources, options, reporting, tasks, gathered, remarks
        )
    own = len(gathered.scores)
    theirs: ReadOptions = {"protocol": against_protocol}
    among = score_baselines.add_baselines(
        baselines, gathered, options, theirs, reporting, tasks, remarks
    )
    everyone, added = sources.with_distinct_names(gathered.scores), len(gathered.scores) - own
    names = {everyone[index].algorithm for index in (*among, *range(own, own + added))}

    if reporting != Rule() and not any(item.curves for item in everyone):
        raise InputError(
            "these are final scores, so there is no curve to cut or to choose a point of",
            "Drop --rule, --last, --window and --budget, or give learning curves.",
        )
    everyone = selection.without_tasks(everyone, as_list(exclude))
    if counts:
        everyone = _with_counts(everyone, *counts)
    everyone = apply_scale(everyone, normalised or ("no" if is_raw else None), table, remarks)
    tables = [table] * len(everyone)
    if reference is None:
        tables = selection.choose_tables(everyone, added, remarks)
        for path, printed in gathered.own_references.items():
            selection.check_own_reference(path, printed, tables[0], remarks)
    selected = selection.select(everyone, tables, added, subset, settings.benchmark, remarks)
    report = report_scores(selected, names, aggregate, reporting, how, remarks)
    if view:
        scores_document(report, view)  # refuses a view of what is not there, before any output
    result = _ScoresResult(
        "scores",
        result_rows(report),
        lambda: scores_document(report, view),
        options={**given, "seed": None, "reps": how.reps, "exclude": exclude or None, **options},
        seed=how.seed,
        inputs=[*gathered.inputs, *inputs],
        warnings=[*doubts, *remarks.warnings],
        notes=remarks.notes,
        extra=extra_rows(report),
    )
    result._main_is_aggregates = view in (None, "aggregates")
    return result


def _choice(typed: str | None, valid: Iterable[str], flag: str) -> str | None:
    return None if typed is None else one_of(typed, valid, "choice", f"--{flag}")


def _counts(episodes: int | str | None, runs: int | str | None) -> tuple[int, Over] | None:
    if episodes is not None and runs is not None:
        raise InputError(
            "a ± is over episodes or over runs", "Give --episodes or --runs, not both."
        )
    if episodes is not None:
        return parse_count(episodes, "--episodes", least=2), "episodes"
    return None if runs is None else (parse_count(runs, "--runs", least=2), "runs")


def _with_counts(everyone: Sequence[Scores], count: int, over: Over) -> list[Scores]:
    if not any(item.spreads for item in everyone if item.citation is None):
        cause = "it says what a ± is over, but the input has no standard deviations"
        raise InputError(cause, "Drop it, or give cells such as 3069 ± 1093.", f"--{over}")
    return [selection.with_counts(item, count, over) for item in everyone]


def _task_names(settings: Settings, subset: str | None, optional: bool) -> TaskNames:
    """What the flags say of the columns of an unlabelled array."""
    if settings.tasks:
        return TaskNames(settings.tasks, "--task")
    if settings.benchmark:
        return TaskNames(sorted(settings.benchmark.tasks), settings.benchmark.name)
    if subset in SUBSETS:
        return TaskNames(SUBSETS[subset], f"--subset {subset}")
    return TaskNames(optional=optional)
