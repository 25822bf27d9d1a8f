"""What a report on scores says, in sentences that carry their own conditions."""

import math
import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from rlgauge.analysis.scores.budgets import SAME_BUDGET, budgets_differ, span_of
from rlgauge.analysis.scores.comparison import Comparison, better_sign
from rlgauge.analysis.scores.finals import RANGE, Scores
from rlgauge.analysis.scores.findings import AGGREGATE_WORDS
from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.analysis.scores.stated import AS_GIVEN
from rlgauge.analysis.scores.summary import Value
from rlgauge.model.groups import grouped
from rlgauge.model.text import counted, listing
from rlgauge.readers.names import UNNAMED
from rlgauge.views.document import p_cell


def even_scores(values: Iterable[Value], *, tested: bool = False) -> Callable[[float], str]:
    """One format for these aggregates, with enough decimals to show a usual interval.

    If they are `tested` differences, an end that is not 0 never rounds to it.
    """
    values = list(values)
    largest = max((abs(item.value) for item in values), default=0) or 1
    decimals = 0 if largest >= 10_000 else max(1, 3 - math.ceil(math.log10(largest)))
    ends = [(v.low, v.high) for v in values if v.low is not None and v.high is not None]
    needed = [statistics.median([high - low for low, high in ends] or [0]) / 2]
    needed += [abs(end) for pair in ends for end in pair if tested]
    least = min(filter(None, needed), default=1)
    decimals = min(max(decimals, -math.floor(math.log10(least))), decimals + 3)
    return lambda value: f"{value:z,.{decimals}f}"


def pair_format(pairs: Sequence[Comparison]) -> Callable[[float], str]:
    """The format of these differences, and of the aggregates behind them."""
    values = (v for pair in pairs for v in (*map(Value, pair.values), pair.corrected))
    return even_scores(values, tested=True)


def score_name(scores: Scores) -> str:
    """What the numbers are before normalising."""
    scale = scores.scope.shared_scale(scores.runs)
    return scale.name if scale else "score"


def seeds_of(sides: Sequence[Scores], tasks: Sequence[str] | None = None) -> str:
    """`5 seeds`, `3 to 10 seeds`, `5 against 3 seeds`, or what stands in for them."""
    sizes = [side.sample(side.among(tasks or side.runs)).sizes for side in sides]
    sizes = sizes if len(sides) == 2 and tasks else [np.concatenate(sizes)]
    spans = dict.fromkeys(f"{n.min()} to " * bool(np.ptp(n)) + str(n.max()) for n in sizes)
    if list(spans) != ["1"]:
        return f"{' against '.join(spans)} seeds"
    return "one seed" if all(side.is_from_runs for side in sides) else "one number"


def budget_of(sides: Sequence[Scores], tasks: Sequence[str] | None = None) -> str:
    """`at 1M frames`; where the sides differ in that, each one's own."""
    each = {side.algorithm: _budget(side, tasks or list(side.runs)) for side in sides}
    first, *others = sides
    is_alike = all(
        _states_budget(side) == _states_budget(first) and not budgets_differ(first, side)
        for side in others
    )
    if is_alike:
        return f"at {'about ' * (len(set(each.values())) > 1)}{each[first.algorithm]}"
    kinds = grouped(each, each.__getitem__).items()
    return "at " + listing((f"{budget} ({listing(names, 2)})" for budget, names in kinds), 3)


def _states_budget(scores: Scores) -> bool:
    return any(run.x[-1] for run in scores.curves)


def _budget(scores: Scores, tasks: Sequence[str]) -> str:
    known, noun = (
        [scores.budgets[task] for task in tasks if task in scores.budgets],
        scores.axis.unit.noun,
    )
    most = max(known, default=0)
    less = [budget for budget in known if budget * SAME_BUDGET < most]
    if less and 4 * len(less) <= len(known):
        return f"{span_of([most])} {noun} ({span_of(less)} on {len(less)} of the tasks)"
    assumed = "an assumed " * (not _states_budget(scores))  # the benchmark's own
    return f"{assumed}{span_of(known)} {noun}" if known else "an unstated budget"


def conditions(report: ScoreReport, sides: Sequence[Scores], tasks: Sequence[str]) -> str:
    """The tasks, seeds, budget and rule behind a number."""
    suite = sides[0].scope.benchmark
    where = counted(len(tasks), suite.task_noun if suite else "task")
    if len(tasks) == 1:
        where = tasks[0]
    elif suite and sides[0].scope.is_named:
        where += f" ({re.sub(r', [0-9]+ [a-z]+$', '', suite.title)})"  # the count is ours to give
    each = " each" * (len(tasks) > 1)
    rule = f", by each run's {report.rule.description}" * (report.rule.name != "final")
    on = f"on {where} " * (where != UNNAMED)
    return f"{on}with {seeds_of(sides, tasks)}{each}, {budget_of(sides, tasks)}{rule}"


def _quantity(report: ScoreReport, scores: Scores) -> str:
    word = AGGREGATE_WORDS.get(report.leading, report.leading)
    if report.leading not in ("median", "mean", "iqm"):
        return word
    top = scores.table.top if scores.table else "maximum"
    by = f"{top}-" if top.isalnum() and top != "maximum" else ""
    return f"{word} {f'{by}normalised score' if scores.reference else score_name(scores)}"


def _scale(scores: Scores) -> str:
    if scores.reference == RANGE:
        return "100% is each task's highest score here; "
    suite, name = scores.scope.benchmark, scores.reference
    is_only = suite and [table.name for table in suite.references] == [name]
    return "" if is_only or name in (None, AS_GIVEN) else f"reference scores {name}; "


def brief_pairs(report: ScoreReport) -> list[Comparison]:
    """Of all pairs of many algorithms, those next to each other in the ranking."""
    count = len(report.summaries)
    if report.against or count <= 3:
        return list(report.comparisons)
    if len(report.comparisons) < count:
        return list(report.comparisons[:3])
    neighbours = set(pairwise(summary.scores.algorithm for summary in report.ranking))
    return [c for c in report.comparisons if (c.ours.algorithm, c.theirs.algorithm) in neighbours]


def claims(report: ScoreReport) -> list[str]:
    """A sentence for each baseline; without any, for the best against the next."""
    if report.comparisons:
        pairs = report.comparisons if report.against else report.comparisons[:1]
        return [claim(report, pair) for pair in pairs]
    sentences = []
    for summary in report.ranking[:3]:
        if value := summary.aggregates.get(report.leading):
            scores, text = summary.scores, even_scores([value])
            percent = "%" * bool(scores.reference and report.leading in AGGREGATE_WORDS)
            interval = "no interval"
            if value.low is not None and value.high is not None:
                interval = f"95% interval {text(value.low)} to {text(value.high)}"
            sentences.append(
                f"The {_quantity(report, scores)} of {scores.algorithm} is"
                f" {text(value.value)}{percent}"
                f" ({_scale(scores)}{interval}) {conditions(report, [scores], list(scores.runs))}."
            )
    return sentences


def claim(report: ScoreReport, pair: Comparison) -> str:
    """Who is ahead, by how much, how surely, and under which conditions."""
    ours, theirs, gap = pair.ours.algorithm, pair.theirs.algorithm, pair.corrected
    text = pair_format([pair])
    percent = "%" * bool(pair.ours.reference and report.leading in AGGREGATE_WORDS)
    values = " against ".join(text(value) + percent for value in pair.values)
    numbers = f"{_quantity(report, pair.ours)} {values}"
    p = p_cell(pair.p_holm).text
    p = f"p < {p[1:]}" if p.startswith("<") else f"p = {p}"
    p += f", corrected for {len(report.comparisons)} pairs" * (len(report.comparisons) > 1)
    lead = better_sign(report.leading, pair.ours) * gap.value
    verdict = f"does {'better' if lead > 0 else 'worse'} than"
    if gap.low is not None and gap.high is not None:
        test = (
            f"difference {text(gap.value)}, 95% interval {text(gap.low)} to {text(gap.high)}, {p}"
        )
        if pair.p_holm is None:
            test = "the seeds do not differ, so there is no test"
        elif not pair.significant:
            verdict = "cannot be told from"
    elif len(pair.tasks) == 1:
        verdict, test = _untested(lead), "no test without several seeds"
    else:
        test = f"{ours} wins {pair.wins} and loses {pair.losses}, sign test {p}"
        # A small p speaks for whoever wins more tasks, who may not be the one that leads.
        if not pair.significant:
            verdict = "cannot be told from"
        elif lead * (pair.wins - pair.losses) <= 0:
            verdict = f"{'wins' if pair.wins > pair.losses else 'loses'} most tasks against"
    where = conditions(report, [pair.ours, pair.theirs], pair.tasks)
    if pair.unlike:
        return (
            f"{ours} and {theirs} differ in {listing(pair.unlike)}, so they cannot be ranked:"
            f" {numbers} {where}."
        )
    return (
        f"{ours} {verdict} {theirs} {where}: {numbers} ({_scale(pair.ours)}{test})."
        + _other_view(report, pair, lead if pair.significant else 0)
    )


def _untested(lead: float) -> str:
    return "is level with" if lead == 0 else f"is {'ahead of' if lead > 0 else 'behind'}"


def _other_view(report: ScoreReport, pair: Comparison, found: float) -> str:
    """An IQM or a median does not see a task that fails outright. The mean does."""
    gap = pair.in_mean
    if report.leading not in ("iqm", "median") or gap.low is None or gap.high is None:
        return ""
    if gap.low <= 0 <= gap.high or found * gap.value * pair.ours.sign > 0:
        return ""
    text = even_scores([Value(pair.ours.aggregate("mean", pair.tasks)), gap], tested=True)
    return (
        f" But in the mean, which counts every task, {pair.ours.algorithm} does"
        f" {'better' if gap.value * pair.ours.sign > 0 else 'worse'} (difference"
        f" {text(gap.value)}, 95% interval {text(gap.low)} to {text(gap.high)})."
    )
