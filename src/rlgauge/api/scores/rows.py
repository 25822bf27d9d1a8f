"""A report on scores as the rows that `--json` prints."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rlgauge.analysis.scores.comparison import Comparison
from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.analysis.scores.summary import Line, Standing

Row = dict[str, Any]


def result_rows(report: ScoreReport) -> list[Row]:
    """One row for each algorithm and aggregate."""
    return [
        {
            "algorithm": summary.scores.algorithm,
            "aggregate": aggregate,
            **asdict(value),
            "tasks": len(summary.scores.runs),
            "runs": summary.scores.total_runs,
            "reference": summary.scores.reference,
        }
        for summary in report.summaries
        for aggregate, value in summary.aggregates.items()
    ]


def extra_rows(report: ScoreReport) -> dict[str, list[Row]]:
    """The lists that stand beside `results`."""
    summaries = report.summaries
    return {
        "algorithms": [_algorithm(summary) for summary in summaries],
        "comparisons": [_comparison(pair, report.leading) for pair in report.comparisons],
        "audit": [
            {
                "check": found.check,
                "algorithm": found.algorithm,
                "against": found.against,
                "flagged": found.flagged,
                "text": found.text,
                **found.facts,
            }
            for found in report.findings
        ],
        "sensitivity": [asdict(variant) for variant in report.variants],
        "tasks": [row for summary in summaries for row in _tasks(summary)],
        "profiles": [_line(summary, summary.profile, "score", "share") for summary in summaries],
        "curves": [
            {"aggregate": report.leading, "unit": s.curve.unit, **_line(s, s.curve, "x", "value")}
            for s in summaries
            if s.curve
        ],
    }


def _algorithm(summary: Standing) -> Row:
    source = summary.scores.source
    return {
        "algorithm": source.algorithm,
        "above_human": summary.above_human,
        "capped_mean": summary.capped_mean,
        "atari_5": summary.atari_5,
        "training_frames": source.frames,
        "protocol": source.protocol,
        "citation": source.citation,
    }


def _comparison(pair: Comparison, aggregate: str) -> Row:
    return {
        "algorithm": pair.ours.algorithm,
        "against": pair.theirs.algorithm,
        "tasks": len(pair.tasks),
        "reference": pair.ours.reference,
        "aggregate": aggregate,
        "difference": pair.difference.value,
        "low": pair.difference.low,
        "high": pair.difference.high,
        "mean_gain_percent": pair.gain_percent("mean"),
        "median_gain_percent": pair.gain_percent("median"),
        "probability_of_improvement": pair.probability.value,
        "probability_low": pair.probability.low,
        "probability_high": pair.probability.high,
        "wins": pair.wins,
        "losses": pair.losses,
        "test": pair.test,
        "p_value": pair.p_value,
        "p_holm": pair.p_holm,
        "runs_needed": pair.runs_needed,
        "more_runs": pair.more_runs,
        "improvement_percent": pair.improvement,
        "comparable": pair.verdict.comparable,
        "differences": [difference.field for difference in pair.verdict.differences],
        "unstated": pair.verdict.unstated,
    }


def _tasks(summary: Standing) -> Iterator[Row]:
    for task in summary.tasks:
        yield {"algorithm": summary.scores.algorithm, **asdict(task)}


def _line(summary: Standing, line: Line, x_name: str, y_name: str) -> Row:
    low, high = line.band or (None, None)
    name = summary.scores.algorithm
    return {"algorithm": name, x_name: line.x, y_name: line.y, "low": low, "high": high}
