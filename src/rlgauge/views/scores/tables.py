"""The tables of a report on scores."""

import math
from collections.abc import Sequence
from itertools import pairwise

from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.scores.findings import AGGREGATE_WORDS, Finding, score_text
from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.analysis.scores.summary import Line, Standing, TaskScore, Value
from rlgauge.model.text import counted, format_count, format_number
from rlgauge.views.document import Cell, Table, number_cell, p_cell, whole_cell

HEADINGS = {"median": "Median", "mean": "Mean", "iqm": "IQM", "optimality-gap": "Optimality gap"}
_MOST_BASELINES = 3


def _score(value: float | None) -> Cell:
    return Cell("" if value is None else score_text(value), value)


def _with_interval(value: Value | None, *, chance: bool = False) -> Cell:
    """`39.6 ±2.8` where the interval is symmetric, else `39.6 [36.5, 42.0]`."""
    if value is None:
        return Cell("")
    rough = abs(value.value) >= 100 and abs((value.high or 0) - (value.low or 0)) >= 20

    def text(number: float) -> str:
        return f"{number:.2f}" if chance else f"{number:z,.0f}" if rough else score_text(number)

    if value.low is None or value.high is None:
        return Cell(text(value.value), value.value)
    reach = value.high - value.value
    if not chance and math.isclose(reach, value.value - value.low, abs_tol=1e-9):
        half = f"{reach:.1f}" if 0.1 <= reach < 1 <= abs(value.value) else text(reach)
        return Cell(f"{text(value.value)} ±{half}", value.value)
    low, high = (text(end).replace(",", "") for end in (value.low, value.high))
    return Cell(f"{text(value.value)} [{low}, {high}]", value.value)


def shown_aggregates(report: ScoreReport) -> list[str]:
    """The median over one task is its mean, and would pass for the median of its runs."""
    names = [name for name in HEADINGS if any(name in s.aggregates for s in report.summaries)]
    has_suite = any(len(summary.tasks) > 1 for summary in report.summaries)
    return [name for name in names if has_suite or name != "median"]


def scale_of(report: ScoreReport) -> str:
    """What the numbers are."""
    references = list(dict.fromkeys(summary.scores.reference for summary in report.summaries))
    if references == [None]:
        return "raw score"
    return f"% of {references[0]}" if len(references) == 1 else "% of each reference"


def _interval_caption(report: ScoreReport) -> str:
    kind = "corrected for few runs" if report.how.interval == "t" else "percentile"
    return f"95% intervals from a stratified bootstrap ({kind})."


def aggregates_table(report: ScoreReport) -> Table:
    """One row for each algorithm, the best first."""
    summaries = report.ranking
    names = shown_aggregates(report)
    mixed = len({summary.scores.reference for summary in summaries}) > 1
    resampled = any(summary.aggregates["mean"].low is not None for summary in summaries)

    def row(summary: Standing) -> list[Cell | str]:
        scores = summary.scores
        sizes = scores.sample().sizes
        runs = f"{sizes.min()}" if sizes.min() == sizes.max() else f"{sizes.min()}-{sizes.max()}"
        return [
            scores.algorithm,
            whole_cell(len(scores.runs)),
            *([Cell(runs, float(sizes.min()))] if resampled else []),
            *(_with_interval(summary.aggregates.get(name)) for name in names),
            *([scores.reference or "raw"] if mixed else []),
        ]

    headings = ["Algorithm", "Tasks", *(["Runs"] * resampled), *map(HEADINGS.__getitem__, names)]
    tasks = {task for summary in summaries for task in summary.scores.runs}
    where = f" on {tasks.pop()}" if len(tasks) == 1 else ""
    return Table(
        f"Aggregate scores{where}, {scale_of(report)}",
        headings + ["Reference"] * mixed,
        [row(summary) for summary in summaries],
        _interval_caption(report) if resampled else "",
    )


def intervals_table(report: ScoreReport, title: str) -> Table:
    """The same numbers, one to a cell."""
    rows = [
        [
            summary.scores.algorithm,
            name,
            *map(_score, (value.value, value.low, value.high)),
            whole_cell(len(summary.scores.runs)),
            summary.scores.reference or "",
        ]
        for summary in report.summaries
        for name, value in summary.aggregates.items()
    ]
    columns = ["algorithm", "aggregate", "value", "low", "high", "tasks", "reference"]
    return Table(title, columns, rows, _interval_caption(report), detail=True)  # type: ignore[arg-type]


def human_table(report: ScoreReport) -> Table:
    """Counts and scores that a few large wins cannot move."""
    summaries = [summary for summary in report.ranking if summary.above_human is not None]
    has_five = any(summary.atari_5 is not None for summary in summaries)
    rows = [
        [
            summary.scores.algorithm,
            Cell(f"{summary.above_human} of {len(summary.tasks)}", summary.above_human),
            _score(summary.capped_mean),
            *[_score(summary.atari_5)] * has_five,
        ]
        for summary in summaries
    ]
    return Table(
        "Human level",
        ["Algorithm", "Tasks at 100% or more", "Capped mean", *["Atari-5"] * has_five],
        rows,  # type: ignore[arg-type]
        "Atari-5 estimates the 57-game median from five games." if has_five else "",
        detail=True,
    )


def brief_pairs(report: ScoreReport) -> list[Comparison]:
    """Of all pairs of many algorithms, those next to each other in the ranking."""
    if report.against or len(report.summaries) <= 3:
        return list(report.comparisons)
    neighbours = set(pairwise(summary.scores.algorithm for summary in report.ranking))
    return [c for c in report.comparisons if (c.ours.algorithm, c.theirs.algorithm) in neighbours]


def _more_runs(pair: Comparison) -> Cell:
    if pair.test != "runs" or pair.p_value is None:
        return Cell("")
    return Cell(">10k", float("inf")) if pair.more_runs is None else whole_cell(pair.more_runs)


def comparisons_table(
    report: ScoreReport, pairs: Sequence[Comparison], title: str, detail: bool = False
) -> Table:
    """The difference, its test, and the probability of improvement."""
    tests = {pair.test for pair in pairs}
    by_runs, by_tasks = "runs" in tests, "tasks" in tests
    rows = [
        [
            f"{pair.ours.algorithm} vs {pair.theirs.algorithm}",
            _with_interval(pair.difference),
            _with_interval(pair.probability, chance=True),
            *[Cell(f"{pair.wins} of {len(pair.tasks)}", pair.wins)] * by_tasks,
            p_cell(pair.p_holm),
            *[_more_runs(pair)] * by_runs,
        ]
        for pair in pairs
    ]
    kinds = ["t-test over runs"] * by_runs + ["sign test over tasks"] * by_tasks
    caption = f"p: {' or, without runs, '.join(kinds)}"
    if len(report.comparisons) > 1:
        caption += f"; Holm-corrected for {counted(len(report.comparisons), 'pair')}"
    if any(pair.more_runs for pair in pairs):
        caption += ". More runs: on each task, for 80% power"
    columns = ["Pair", f"{HEADINGS[report.leading]} difference", "P(improvement)"]
    columns += [*["Wins"] * by_tasks, "p", *["More runs"] * by_runs]
    return Table(title, columns, rows, caption + ".", detail)  # type: ignore[arg-type]


def brief_findings(report: ScoreReport) -> list[Finding]:
    """A line or two for each check: on the algorithm in question, and where a ranking changes."""
    own = [s.scores.algorithm for s in report.ranking if s.scores.algorithm not in report.against]

    def weightiest(check: str, key: str = "", *, pair: bool = False) -> list[Finding]:
        return [
            found
            for found in report.findings
            if found.check == check
            and (found.against is not None) == pair
            and (not key or key in found.facts)
        ]

    def of_subject(check: str) -> list[Finding]:
        found = [item for item in weightiest(check) if item.algorithm in own]
        return sorted(found, key=lambda item: own.index(item.algorithm))[:1]

    def flagged(found: list[Finding]) -> list[Finding]:
        return [item for item in found if item.flagged][:1]

    # A gain in the mean is what papers claim, so its driver comes first.
    gains = sorted(
        weightiest("drivers", "gain_percent", pair=True), key=lambda f: f.algorithm != own[0]
    )
    brief = flagged(gains) or weightiest("drivers")[:1]
    brief += flagged(weightiest("drivers", "deciding_tasks", pair=True))
    for check in ("subset", "reference"):
        brief += of_subject(check) + flagged(weightiest(check, pair=True))
    brief += of_subject("kinds")
    # Two papers that disagree make one finding each, of the same weight.
    baselines = list({item.weight: item for item in weightiest("baseline", pair=True)}.values())
    brief += [item for item in baselines if item.flagged][:_MOST_BASELINES] or baselines[:1]
    brief += of_subject("snapshot") + of_subject("spread")
    return brief + (flagged(weightiest("protocol", pair=True)) or of_subject("protocol"))


def audit_table(findings: Sequence[Finding], title: str, caption: str, detail: bool) -> Table:
    """Findings, with `!` on those that a reviewer should ask about."""
    rows = [[found.check + " !" * found.flagged, found.text] for found in findings]
    return Table(title, ["Check", "Finding"], rows, caption, detail)


def sensitivity_table(report: ScoreReport) -> Table:
    """The leading aggregate and rank under each subset, table and kind of game."""
    views = list(dict.fromkeys((variant.check, variant.name) for variant in report.variants))
    views.sort(key=lambda view: (view[0] != "subset", view[1] if view[0] == "subset" else ""))
    found = {(v.algorithm, v.check, v.name): v for v in report.variants}

    def cell(algorithm: str, view: tuple[str, str]) -> Cell:
        if (variant := found.get((algorithm, *view))) is None:
            return Cell("")
        value = variant.values[report.leading]
        return Cell(f"{score_text(value)} (#{variant.rank})", value)

    names = [summary.scores.algorithm for summary in report.ranking]
    return Table(
        "Sensitivity",
        ["Algorithm", *(f"{name} games" if check == "subset" else name for check, name in views)],
        [[name, *(cell(name, view) for view in views)] for name in names if views],
        f"The {AGGREGATE_WORDS[report.leading]} and rank. A subset needs 90% of its games; tables"
        " are compared on the games that they all have.",
        detail=True,
    )


def tasks_table(report: ScoreReport) -> Table:
    """Tasks by algorithms, as papers print it."""
    by_task = [{task.task: task for task in summary.tasks} for summary in report.summaries]

    def cell(task: TaskScore | None) -> Cell:
        if task is None:
            return Cell("")
        value = (task.normalised or 0.0) if task.score is None else task.score
        spread = "" if task.sem is None else f" ± {format_number(task.sem, 2)}"
        return Cell(format_number(value, 5) + spread, value)

    given = [s.scores.algorithm for s in report.summaries if s.scores.source.reference]
    return Table(
        "Scores by task",
        [
            "Task",
            *(
                s.scores.algorithm + " (%)" * (s.scores.algorithm in given)
                for s in report.summaries
            ),
        ],
        [
            [task, *(cell(scores.get(task)) for scores in by_task)]
            for task in sorted({task for scores in by_task for task in scores})
        ],
        "The mean, with its standard error where runs or episodes give one.",
        detail=True,
    )


def improvement_table(pairs: Sequence[Comparison]) -> Table:
    """The Dueling paper's measure on each task."""
    tasks = sorted({task for pair in pairs for task in pair.improvement})
    return Table(
        "Improvement by task",
        ["Task", *(f"{pair.ours.algorithm} vs {pair.theirs.algorithm}" for pair in pairs)],
        [[task, *(_score(pair.improvement.get(task)) for pair in pairs)] for task in tasks],
        "(agent - baseline) / (max(human, baseline) - random), in percent.",
        detail=True,
    )


def lines_table(title: str, columns: Sequence[str], lines: Sequence[tuple[str, Line]]) -> Table:
    """Profiles or learning curves, one point to a row."""
    rows: list[list[Cell | str]] = []
    for name, line in lines:
        for index, x in enumerate(line.x.tolist()):
            band = [float(edge[index]) for edge in line.band] if line.band else [None, None]
            place = Cell(format_count(x, 4), x)
            rows.append([name, place, *map(number_cell, (float(line.y[index]), *band))])
    return Table(title, ["algorithm", *columns, "low", "high"], rows, detail=True)
