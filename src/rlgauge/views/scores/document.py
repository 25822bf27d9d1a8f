"""A report on scores: what the terminal shows, and what the page adds."""

from dataclasses import replace

from rlgauge.analysis.scores.findings import score_text
from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.model.errors import InputError
from rlgauge.suites.references import top_name
from rlgauge.views.document import Document, Plot, Table
from rlgauge.views.scores import plots, tables

INTERVALS_TITLE = "Aggregates and intervals"
VIEWS = {
    "aggregates": "",
    "tasks": "",
    "profile": "",
    "probability": "Give a second algorithm, or --against.",
    "improvement": "Give a second algorithm or --against, and a --reference.",
    "curves": "Give learning curves, not final scores.",
    "audit": "",
}
"""Each view, with what to do where a result lacks it."""
_MOST_IN_SENTENCES = 3


def scores_document(report: ScoreReport, view: str | None) -> Document:
    """With `view`, that view's table and plot come first, and the terminal shows no other."""
    views = _views(report, view)
    if view is not None and view not in views:
        raise InputError(f"this result has no {view} to show", VIEWS[view], "--view")
    chosen = views.pop(view or "aggregates")
    shown = [replace(table, detail=False) for table in chosen[0]] if view else chosen[0]
    rest = [table for own, _ in views.values() for table in own]
    if view:
        rest = [replace(table, detail=True) for table in rest]
    else:
        rest = sorted(rest, key=lambda table: table.detail)
    return Document(
        "Final scores",
        [] if view else _sentences(report),
        [
            table
            for table in (*shown, *rest, tables.intervals_table(report, INTERVALS_TITLE))
            if table.rows
        ],
        [plot for _, plot in (chosen, *views.values()) if plot],
    )


def _views(report: ScoreReport, view: str | None) -> dict[str, tuple[list[Table], Plot | None]]:
    views: dict[str, tuple[list[Table], Plot | None]] = {
        "aggregates": (
            [tables.aggregates_table(report), tables.human_table(report)],
            plots.aggregates_plot(report),
        )
    }
    brief = tables.brief_pairs(report)
    if measured := [pair for pair in brief if pair.improvement]:
        views["improvement"] = (
            [tables.improvement_table(measured)],
            plots.improvement_plot(measured),
        )
    if report.comparisons:
        every = tables.comparisons_table(report, report.comparisons, "Comparisons")
        if view or len(brief) == len(report.comparisons):
            listed = [every]
        else:
            neighbours = tables.comparisons_table(report, brief, "Neighbours in the ranking")
            listed = [neighbours, replace(every, detail=True)]
        pairs = report.comparisons if len(report.comparisons) <= 30 else brief
        views["probability"] = listed, plots.probability_plot(pairs)
    views["audit"] = (
        [*_audit_tables(report, whole=bool(view)), tables.sensitivity_table(report)],
        plots.sensitivity_plot(report) if len({v.name for v in report.variants}) > 1 else None,
    )
    views["tasks"] = [tables.tasks_table(report)], plots.tasks_plot(report)
    named = [(summary.scores.algorithm, summary) for summary in report.summaries]
    # A row for each point is for a file, not for reading; the page has the plot.
    profiles = [(name, summary.profile) for name, summary in named if view == "profile"]
    views["profile"] = (
        [tables.lines_table("Performance profiles", ["score", "share"], profiles)],
        plots.profile_plot(report),
    )
    if curves := [(name, summary.curve) for name, summary in named if summary.curve]:
        points = curves if view == "curves" else []
        views["curves"] = (
            [tables.lines_table("Learning curves", ["x", report.leading], points)],
            plots.curves_plot(report),
        )
    return views


def _audit_tables(report: ScoreReport, whole: bool) -> list[Table]:
    brief = report.findings if whole else tables.brief_findings(report)
    if len(brief) == len(report.findings):
        return [tables.audit_table(brief, "Audit", "", detail=False)]
    flagged = sum(f.flagged for f in report.findings) - sum(f.flagged for f in brief)
    caption = f"--view audit shows {len(report.findings) - len(brief)} more ({flagged} flagged)."
    return [
        tables.audit_table(brief, "Audit", caption, detail=False),
        tables.audit_table(report.findings, "Every finding", "", detail=True),
    ]


def _sentences(report: ScoreReport) -> list[str]:
    sentences = []
    for summary in report.ranking if len(report.summaries) <= _MOST_IN_SENTENCES else ():
        if summary.capped_mean is not None and len(summary.tasks) > 1:
            five = "" if summary.atari_5 is None else f", Atari-5 {score_text(summary.atari_5)}"
            top = top_name(summary.scores.reference)
            level = f"{top} level" if summary.scores.family == "atari" else "100%"
            sentences.append(
                f"{summary.scores.algorithm}: {level} on {summary.above_human} of"
                f" {len(summary.tasks)}, capped mean {score_text(summary.capped_mean)}{five}."
            )
    return sentences
