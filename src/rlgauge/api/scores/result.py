"""A report on scores as the rows that `--json` prints."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.analysis.scores.summary import Line, Standing
from rlgauge.api.result import Result
from rlgauge.stats.aggregates import capped
from rlgauge.storage.files import PathLike
from rlgauge.views.scores.claims import claim
from rlgauge.views.scores.document import INTERVALS_TITLE, scores_document
from rlgauge.views.style import Looks


class AggregateRow(TypedDict):
    """One algorithm's aggregate. Tasks that have no common scale each get a row with `task`."""

    algorithm: str
    aggregate: str
    task: NotRequired[str]
    value: float
    low: float | None
    high: float | None
    tasks: int
    runs: int
    budget: float | None
    reference: str | None


class ComparisonRow(TypedDict):
    """One pair. `low` and `high` agree with `p_value`, and those of Holm with `p_holm`."""

    algorithm: str
    against: str
    claim: str
    tasks: int
    reference: str | None
    aggregate: str
    difference: float
    low: float | None
    high: float | None
    low_holm: float | None
    high_holm: float | None
    mean_gain_percent: float | None
    median_gain_percent: float | None
    probability_of_improvement: float
    probability_low: float | None
    probability_high: float | None
    wins: int
    losses: int
    test: str
    p_value: float | None
    p_holm: float | None
    runs_needed: int | None
    more_runs: int | None
    improvement_percent: dict[str, float]
    comparable: str
    differences: list[str]
    unstated: list[str]


class TaskRow(TypedDict):
    """One algorithm on one task. The interval and `sd` are of `score`, or else of `normalised`."""

    algorithm: str
    task: str
    score: float | None
    normalised: float | None
    capped: float | None
    low: float | None
    high: float | None
    best: bool
    sd: float | None
    sem: float | None
    count: int | None
    over: str | None


class FindingRow(TypedDict):
    """One finding of the audit. The numbers in its text are further keys."""

    check: str
    algorithm: str
    against: str | None
    flagged: bool
    text: str


class ScoresResult(Result[AggregateRow]):
    """What `scores` returns. docs/scores.md gives the keys of each list."""

    algorithms: list[dict[str, Any]]
    comparisons: list[ComparisonRow]
    audit: list[FindingRow]
    sensitivity: list[dict[str, Any]]
    tasks: list[TaskRow]
    profiles: list[dict[str, Any]]
    curves: list[dict[str, Any]]

    def __init__(self, report: ScoreReport, view: str | None, looks: Looks, **about: Any) -> None:
        if view:
            scores_document(report, view, looks)  # refuses what is not there, before any output
        summaries = report.summaries
        best = {task: report.best_on(task) for task in summaries[0].scores.scope.tasks}
        extra = {
            "algorithms": list(map(_algorithm, summaries)),
            "comparisons": [_comparison(report, pair) for pair in report.comparisons],
            "audit": [
                {key: getattr(found, key) for key in FindingRow.__annotations__} | {**found.facts}
                for found in report.findings
            ],
            "sensitivity": list(map(asdict, report.variants)),
            "tasks": [_task(s, task, best[task]) for s in summaries for task in s.tasks],
            "profiles": [_line(s, s.profile, "score", "share") for s in summaries if s.aggregates],
            "curves": [
                {"aggregate": report.followed, "unit": s.curve.unit}
                | _line(s, s.curve, "x", "value")
                for s in summaries
                if s.curve
            ],
        }
        super().__init__(
            "scores",
            (row for summary in summaries for row in _aggregates(summary)),
            lambda: scores_document(report, view, looks),
            seed=report.how.seed,
            extra=extra,
            **about,
        )
        self._shows_aggregates = view in (None, "aggregates") and bool(summaries[0].aggregates)

    def save(self, path: PathLike, *, name: str | None = None) -> None:
        """As `Result.save`. In a CSV file, the aggregates have a row each."""
        is_tidy = Path(path).suffix.lower() == ".csv" and self._shows_aggregates
        super().save(path, name=name or (INTERVALS_TITLE if is_tidy else None))


def _aggregates(summary: Standing) -> Iterator[AggregateRow]:
    scores = summary.scores
    runs = dict(zip(summary.tasks, scores.whole.sizes.tolist(), strict=True))
    pooled = [(name, value, list(runs)) for name, value in summary.aggregates.items()]
    for name, value, tasks in pooled or [("mean", t.mean, [k]) for k, t in summary.tasks.items()]:
        row = AggregateRow(
            algorithm=scores.algorithm,
            aggregate=name,
            value=value.value,
            low=value.low,
            high=value.high,
            tasks=len(tasks),
            runs=sum(runs[task] for task in tasks),
            budget=max(scores.budgets.get(task, 0) for task in tasks) or None,
            reference=scores.reference,
        )
        yield row if pooled else row | {"task": tasks[0]}


def _algorithm(summary: Standing) -> dict[str, Any]:
    scores = summary.scores
    return {
        "algorithm": scores.algorithm,
        "above_human": summary.above_human,
        "capped_mean": summary.capped_mean,
        "atari_5": summary.atari_5,
        "training_frames": scores.frames,
        "protocol": scores.protocol,
        "citation": scores.citation,
    }


def _comparison(report: ScoreReport, pair: Comparison) -> ComparisonRow:
    return ComparisonRow(
        algorithm=pair.ours.algorithm,
        against=pair.theirs.algorithm,
        claim=claim(report, pair),
        tasks=len(pair.tasks),
        reference=pair.ours.reference,
        aggregate=report.leading,
        difference=pair.difference.value,
        low=pair.difference.low,
        high=pair.difference.high,
        low_holm=pair.corrected.low,
        high_holm=pair.corrected.high,
        mean_gain_percent=pair.gain_percent("mean"),
        median_gain_percent=pair.gain_percent("median") if len(pair.tasks) > 1 else None,
        probability_of_improvement=pair.probability.value,
        probability_low=pair.probability.low,
        probability_high=pair.probability.high,
        wins=pair.wins,
        losses=pair.losses,
        test=pair.test,
        p_value=pair.p_value,
        p_holm=pair.p_holm,
        runs_needed=pair.runs_needed,
        more_runs=pair.more_runs,
        improvement_percent=dict(pair.improvement),
        comparable=pair.verdict.comparable,
        differences=[difference.field for difference in pair.verdict.differences],
        unstated=list(pair.verdict.unstated),
    )


def _task(summary: Standing, task: str, best: set[str]) -> TaskRow:
    scores, mean, spread = summary.scores, summary.tasks[task].mean, summary.tasks[task].spread
    percent = scores.means[task] if scores.reference else None
    return TaskRow(
        algorithm=scores.algorithm,
        task=task,
        score=None if scores.given_in else mean.value,
        normalised=percent,
        capped=None if percent is None else float(capped(np.array(percent))),
        low=mean.low,
        high=mean.high,
        best=scores.algorithm in best,
        sd=spread.sd if spread else None,
        sem=spread.sem if spread else None,
        count=spread.count if spread else None,
        over=spread.over if spread else None,
    )


def _line(summary: Standing, line: Line, x_name: str, y_name: str) -> dict[str, Any]:
    low, high = line.band or (None, None)
    name = summary.scores.algorithm
    return {"algorithm": name, x_name: line.x, y_name: line.y, "low": low, "high": high}
