"""The tables of a report on scores. In each, ± and brackets are a 95% interval."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.scores.finals import RANGE
from rlgauge.analysis.scores.findings import AGGREGATE_WORDS, NOTABLE, Finding, score_text
from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.analysis.scores.stated import AS_GIVEN
from rlgauge.analysis.scores.summary import Line, Standing, Value
from rlgauge.model.text import counted, format_count
from rlgauge.readers.names import UNNAMED
from rlgauge.suites.references import top_name
from rlgauge.views.document import Cell, Table, even_numbers, number_cell, p_cell, whole_cell
from rlgauge.views.scores.claims import budget_of, even_scores, pair_format, score_name, seeds_of

Row = list[Cell | str]
_MOST_FINDINGS = 3
_NOTABLE_GAIN = 0.3  # of a gain; a tenth of a small one is nothing


def heading(aggregate: str) -> str:
    """An aggregate as a column names it."""
    word = AGGREGATE_WORDS.get(aggregate, "")
    return word[:1].upper() + word[1:] or aggregate


def _score(value: float | None) -> Cell:
    return Cell("" if value is None else score_text(value), value)


def _is_even(value: Value | None) -> bool:
    if value is None or value.low is None or value.high is None:
        return True
    return math.isclose(value.high - value.value, value.value - value.low, abs_tol=1e-9)


def _cell(
    value: Value | None, text: Callable[[float], str], even: bool, bold: bool = False
) -> Cell:
    """`39.6 ± 2.8` if all intervals of its table are symmetric, else `39.6 [36.5, 42.0]`."""
    if value is None:
        return Cell("")
    if value.low is None or value.high is None:
        return Cell(text(value.value), value.value, bold=bold)
    low, high = (text(end).replace(",", "") for end in (value.low, value.high))
    spread = f"± {text(value.high - value.value)}" if even else f"[{low}, {high}]"
    return Cell(f"{text(value.value)} {spread}", value.value, None, (value.low, value.high), bold)


def _interval_is(even: bool) -> str:
    return "± is a 95% interval" if even else "Brackets hold a 95% interval"


def shown_aggregates(report: ScoreReport) -> list[str]:
    """Every aggregate that some algorithm has."""
    return list(dict.fromkeys(name for summary in report.summaries for name in summary.aggregates))


def scale_of(report: ScoreReport, *, named: bool = False) -> str:
    """What the aggregates are; `named` adds the table, where the suite has several."""
    scores = report.summaries[0].scores
    table, suite = scores.table, scores.scope.benchmark
    if len({summary.scores.reference for summary in report.summaries}) > 1:
        return "% of each reference"
    if table and suite and table.name in [own.name for own in suite.references]:
        name = f" ({table.name})" * (named and len(suite.references) > 1)
        return f"% of the {table.top.removesuffix(' score')} score{name}"
    words = {
        None: score_name(scores),
        RANGE: "% of each task's highest score",
        AS_GIVEN: "%, as given",
    }
    return words.get(scores.reference, f"% of {scores.reference}")


def _bootstrap(report: ScoreReport) -> str:
    kind = "corrected for few runs" if report.how.interval == "t" else "percentile"
    return f"a stratified bootstrap ({kind})"


def _behind(report: ScoreReport) -> str:
    """The seeds, budget and rule of the whole result."""
    sides = [summary.scores for summary in report.summaries]
    rule = f", by each run's {report.rule.description}" * (report.rule.name != "final")
    return f"From {seeds_of(sides)} a task, {budget_of(sides)}{rule}."


def aggregates_table(report: ScoreReport) -> Table:
    """One row for each algorithm, the best first."""
    summaries, names = report.ranking, shown_aggregates(report)
    mixed = len({summary.scores.reference for summary in summaries}) > 1
    values = {name: [summary.aggregates.get(name) for summary in summaries] for name in names}
    every = [value for column in values.values() for value in column if value]
    resampled, even = any(value.low is not None for value in every), all(map(_is_even, every))
    text = even_scores(every)
    best = {name: report.best_in(name) for name in names}

    def row(summary: Standing) -> Row:
        scores, sizes = summary.scores, summary.scores.whole.sizes
        runs = f"{sizes.min()}" if sizes.min() == sizes.max() else f"{sizes.min()}-{sizes.max()}"
        return [
            scores.algorithm,
            whole_cell(len(scores.runs)),
            *[Cell(runs, float(sizes.min()))] * resampled,
            *(
                _cell(summary.aggregates.get(n), text, even, scores.algorithm in best[n])
                for n in names
            ),
            *[scores.reference or "raw"] * mixed,
        ]

    tasks = {task for summary in summaries for task in summary.tasks}
    where = f" on {tasks.pop()}" if len(tasks) == 1 and UNNAMED not in tasks else ""
    return Table(
        f"Aggregate scores{where}, {scale_of(report, named=True)}",
        ["Algorithm", "Tasks", *["Runs"] * resampled, *map(heading, names), *["Reference"] * mixed],
        [row(summary) for summary in summaries if names],
        _behind(report)
        + f" {_interval_is(even)}, by {_bootstrap(report)}." * resampled
        + f" Bold marks the best{', and those that cannot be told from it' * resampled}."
        * any(best.values()),
    )


def tasks_table(report: ScoreReport) -> Table:
    """Tasks by algorithms, as papers print it, with the aggregates underneath."""
    summaries, scope = report.summaries, report.summaries[0].scores.scope
    tasks = sorted({task for summary in summaries for task in summary.tasks})
    means = {t: [s.tasks[t].mean if t in s.tasks else None for s in summaries] for t in tasks}
    names = shown_aggregates(report) if len(tasks) > 1 else []
    totals = {name: [summary.aggregates.get(name) for summary in summaries] for name in names}
    every = [value for row in (*means.values(), *totals.values()) for value in row if value]
    even, scale = all(map(_is_even, every)), scope.shared_scale()
    is_relative = any(summary.scores.reference for summary in summaries)

    of_totals = even_scores(value for row in totals.values() for value in row if value)

    def row(label: str, values: Sequence[Value | None], best: set[str], is_total: bool) -> Row:
        sizes = [value.value for value in values if value]
        text = even_numbers([scale.high] if scale and not is_relative else sizes)
        text = of_totals if is_total and is_relative else text
        pairs = zip(values, summaries, strict=True)
        return [label, *(_cell(v, text, even, s.scores.algorithm in best) for v, s in pairs)]

    rows = [row(task, values, report.best_on(task), False) for task, values in means.items()]
    for name, values in totals.items():
        label = heading(name) + " (%)" * (is_relative and name in AGGREGATE_WORDS)
        rows.append(row(label, values, report.best_in(name), True))
    overs = {
        t.spread.over for s in summaries for t in s.tasks.values() if t.spread and t.spread.count
    }
    over = " or ".join(
        "seeds" if kind == "runs" else "evaluation episodes" for kind in sorted(overs, key=str)
    )
    caption = [_behind(report), *[f"{_interval_is(even)} over {over}."] * bool(overs)]
    if len(summaries) > 1:
        ties = ", and those that Welch's test cannot tell from it at 5%"
        caption.append(
            f"Bold marks the {'lowest' if scope.lower_is_better else 'best'}{ties * bool(overs)}."
        )
    if names and is_relative:
        caption.append(f"Aggregates are in {scale_of(report, named=True)}.")
    return Table(
        "Scores by task",
        ["Task", *(s.scores.algorithm + " (%)" * bool(s.scores.given_in) for s in summaries)],
        rows,
        f"Mean {score_name(summaries[0].scores)}. {' '.join(caption)}",
        detail=True,
        footer=len(names),
    )


def intervals_table(report: ScoreReport, title: str) -> Table:
    """The aggregates, one number to a cell."""
    rows: list[Row] = [
        [
            summary.scores.algorithm,
            name,
            *map(_score, (value.value, value.low, value.high)),
            whole_cell(len(summary.tasks)),
            summary.scores.reference or "",
        ]
        for summary in report.summaries
        for name, value in summary.aggregates.items()
    ]
    columns = ["algorithm", "aggregate", "value", "low", "high", "tasks", "reference"]
    return Table(title, columns, rows, f"95% intervals by {_bootstrap(report)}.", detail=True)


def human_table(report: ScoreReport) -> Table:
    """Counts and scores that a few large wins cannot move."""
    summaries = [s for s in report.ranking if s.scores.has_goal and len(s.tasks) > 1]
    has_five = any(summary.atari_5 is not None for summary in summaries)
    rows: list[Row] = [
        [
            summary.scores.algorithm,
            Cell(f"{summary.above_human} of {len(summary.tasks)}", summary.above_human),
            _score(summary.capped_mean),
            *[_score(summary.atari_5)] * has_five,
        ]
        for summary in summaries
    ]
    top = top_name(report.summaries[0].scores.reference)
    return Table(
        f"{top[:1].upper()}{top[1:]} level",
        ["Algorithm", "Tasks at 100% or more", "Capped mean", *["Atari-5"] * has_five],
        rows,
        "Atari-5 estimates the 57-game median from five games." if has_five else "",
        detail=True,
    )


def _pair(pair: Comparison) -> str:
    return f"{pair.ours.algorithm} vs {pair.theirs.algorithm}"


def _more_runs(pair: Comparison) -> Cell:
    if pair.test != "runs" or pair.p_value is None:
        return Cell("")
    return Cell(">10k", float("inf")) if pair.more_runs is None else whole_cell(pair.more_runs)


def comparisons_table(report: ScoreReport, pairs: Sequence[Comparison], title: str) -> Table:
    """The difference with its test. The probability's own interval would not agree with that."""
    tests = {pair.test for pair in pairs}
    by_runs, by_tasks = "runs" in tests, "tasks" in tests
    text = pair_format(pairs)
    even = all(_is_even(pair.corrected) for pair in pairs)
    rows: list[Row] = [
        [
            _pair(pair),
            _cell(pair.corrected, text, even),
            *[Cell(f"{pair.wins} of {len(pair.tasks)}", pair.wins)] * by_tasks,
            p_cell(pair.p_holm),
            *[_more_runs(pair)] * by_runs,
            replace(chance := _chance(pair), text=chance.parts[0]),
        ]
        for pair in pairs
    ]
    over_runs = "t-test over runs" if report.how.interval == "t" else "bootstrap test over runs"
    kinds = [over_runs] * by_runs + ["sign test over tasks"] * by_tasks
    caption = f"{_interval_is(even)}. " * by_runs + f"p: {' or, without runs, '.join(kinds)}."
    if len(report.comparisons) > 1:
        which = "Both are" if by_runs else "It is"
        caption += f" {which} Holm-corrected for {counted(len(report.comparisons), 'pair')}."
    caption += " More runs: on each task, for 80% power." * any(pair.more_runs for pair in pairs)
    columns = ["Pair", f"{heading(report.leading)} difference", *["Wins"] * by_tasks, "p"]
    return Table(title, [*columns, *["More runs"] * by_runs, "P(improvement)"], rows, caption)


def _chance(pair: Comparison) -> Cell:
    return _cell(pair.probability, "{:.2f}".format, even=False)


def probability_table(pairs: Sequence[Comparison]) -> Table:
    """Each probability of improvement with its interval."""
    return Table(
        "Probability of improvement",
        ["Pair", "P(improvement)"],
        [[_pair(pair), _chance(pair)] for pair in pairs if pair.probability.low is not None],
        "The chance that a run of the first beats a run of the second on a random task."
        f" {_interval_is(even=False)}.",
        detail=True,
    )


def brief_findings(report: ScoreReport) -> list[Finding]:
    """The few flagged findings that could change the claim, one of a kind."""
    first = min((s.scores.algorithm for s in report.ranking), key=report.against.__contains__)
    claimed = report.comparisons if report.against else report.comparisons[:1]
    subjects = {first, *(pair.theirs.algorithm for pair in claimed)}

    def urgency(found: Finding) -> int | None:
        if found.check == "baseline":
            return 1
        if found.algorithm != first or found.against not in (None, *subjects):
            return None
        if "gain_percent" in found.facts:
            return 0 if found.weight > _NOTABLE_GAIN else None
        if found.check == "protocol" or (found.check, found.weight) == ("spread", NOTABLE):
            return None  # the claim says that itself
        if found.against or found.check in ("snapshot", "spread"):
            return 1 if found.against else 2
        return None if claimed or found.check == "kinds" else 2

    chosen: dict[tuple[str, bool], Finding] = {}
    flagged = [found for found in report.findings if found.flagged and urgency(found) is not None]
    for found in sorted(flagged, key=lambda found: urgency(found) or 0):
        chosen.setdefault((found.check, "deciding_tasks" in found.facts), found)
    return list(chosen.values())[:_MOST_FINDINGS]


def audit_table(findings: Sequence[Finding], title: str, caption: str, detail: bool) -> Table:
    """Findings, with `!` on those that a reviewer should ask about."""
    rows = [[found.check + " !" * found.flagged, found.text] for found in findings]
    return Table(title, ["Check", "Finding"], rows, caption, detail)


def sensitivity_table(report: ScoreReport) -> Table:
    """The audited aggregate and rank under each subset, table and kind of task."""
    views = list(dict.fromkeys((variant.check, variant.name) for variant in report.variants))
    views.sort(key=lambda view: (view[0] != "subset", view[1] if view[0] == "subset" else ""))
    found = {(v.algorithm, v.check, v.name): v for v in report.variants}

    def cell(algorithm: str, view: tuple[str, str]) -> Cell:
        if (variant := found.get((algorithm, *view))) is None:
            return Cell("")
        value = variant.values[report.followed]
        return Cell(f"{score_text(value)} (#{variant.rank})", value)

    names = [summary.scores.algorithm for summary in report.ranking]
    return Table(
        "Sensitivity",
        ["Algorithm", *(f"{name} games" if check == "subset" else name for check, name in views)],
        [[name, *(cell(name, view) for view in views)] for name in names if views],
        f"The {AGGREGATE_WORDS[report.followed]} and rank. A subset needs 90% of its games; tables"
        " are compared on the tasks that they all have.",
        detail=True,
    )


def improvement_table(pairs: Sequence[Comparison]) -> Table:
    """The Dueling paper's measure on each task."""
    tasks = sorted({task for pair in pairs for task in pair.improvement})
    return Table(
        "Improvement by task",
        ["Task", *map(_pair, pairs)],
        [[task, *(_score(pair.improvement.get(task)) for pair in pairs)] for task in tasks],
        "(agent - baseline) / (max(human, baseline) - random), in percent.",
        detail=True,
    )


def lines_table(title: str, columns: Sequence[str], lines: Sequence[tuple[str, Line]]) -> Table:
    """Profiles or learning curves, one point to a row."""
    rows: list[Row] = []
    for name, line in lines:
        for index, x in enumerate(line.x.tolist()):
            band = [float(edge[index]) for edge in line.band] if line.band else [None, None]
            place = Cell(format_count(x, 4), x)
            rows.append([name, place, *map(number_cell, (float(line.y[index]), *band))])
    return Table(title, ["algorithm", *columns, "low", "high"], rows, detail=True)
