"""A report on scores: what the terminal shows, and what the page adds."""

from dataclasses import replace

from rlgauge.analysis.scores.report import ScoreReport
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.scores import VIEWS as VIEWS
from rlgauge.views.document import Document, Plot, Table
from rlgauge.views.scores import plots, tables
from rlgauge.views.scores.claims import brief_pairs, claims
from rlgauge.views.style import Looks

INTERVALS_TITLE = "Aggregates and intervals"
_MOST_CLAIMS = 4
_MOST_PLOTTED_PAIRS = 30


def scores_document(report: ScoreReport, view: str | None, looks: Looks) -> Document:
    """With `view`, that view's table and plot come first, and the terminal shows no other."""
    views = _views(report, view, looks)
    if view is not None and view not in views:
        needs = {
            "curves": "Give learning curves, not final scores.",
            "probability": f"Give a second algorithm, or {option('against')}.",
            "improvement": f"Give a second algorithm, and a {option('reference')}.",
        }
        remedy = needs.get(view, f"Give the tasks one scale with {option('reference')}.")
        raise InputError(f"this result has no {view} to show", remedy, option("view"))
    is_chosen = view is not None or "aggregates" not in views
    shown, plot = views.pop(view or next(iter(views)))
    rest = [
        replace(table, detail=table.detail or is_chosen)
        for own, _ in views.values()
        for table in own
    ]
    every = [
        *(replace(table, detail=table.detail and not is_chosen) for table in shown),
        *sorted(rest, key=lambda table: table.detail),
        tables.intervals_table(report, INTERVALS_TITLE),
    ]
    return Document(
        "Final scores",
        [] if view else claims(report)[:_MOST_CLAIMS],
        [table for table in every if table.rows],
        [item for item in (plot, *(other for _, other in views.values())) if item],
    )


def _views(
    report: ScoreReport, view: str | None, looks: Looks
) -> dict[str, tuple[list[Table], Plot | None]]:
    by_task = [tables.tasks_table(report)], plots.tasks_plot(report, looks)
    if not tables.shown_aggregates(report):
        return {"tasks": by_task}
    views: dict[str, tuple[list[Table], Plot | None]] = {
        "aggregates": (
            [tables.aggregates_table(report), tables.human_table(report)],
            plots.aggregates_plot(report, looks),
        )
    }
    brief, pairs = brief_pairs(report), report.comparisons
    if measured := [pair for pair in brief if pair.improvement]:
        views["improvement"] = (
            [tables.improvement_table(measured)],
            plots.improvement_plot(measured),
        )
    if pairs:
        listed = [tables.comparisons_table(report, pairs, "Comparisons")]
        if not view and len(brief) < len(pairs):
            nearest = tables.comparisons_table(report, brief, "Neighbours in the ranking")
            listed = [nearest, replace(listed[0], detail=True)]
        plot = plots.probability_plot(pairs if len(pairs) <= _MOST_PLOTTED_PAIRS else brief)
        views["probability"] = [*listed, tables.probability_table(pairs)], plot
    views["audit"] = (
        [*_audit_tables(report, whole=bool(view)), tables.sensitivity_table(report)],
        plots.sensitivity_plot(report, looks),
    )
    views["tasks"] = by_task
    named = [(summary.scores.algorithm, summary) for summary in report.summaries]
    # A row for each point is for a file, not for reading; the page has the plot.
    profiles = [(name, summary.profile) for name, summary in named if view == "profile"]
    views["profile"] = (
        [tables.lines_table("Performance profiles", ["score", "share"], profiles)],
        plots.profile_plot(report, looks),
    )
    if curves := [(name, summary.curve) for name, summary in named if summary.curve]:
        points = curves if view == "curves" else []
        views["curves"] = (
            [tables.lines_table("Learning curves", ["x", report.followed], points)],
            plots.curves_plot(report, looks),
        )
    return views


def _audit_tables(report: ScoreReport, whole: bool) -> list[Table]:
    brief = report.findings if whole else tables.brief_findings(report)
    if len(brief) == len(report.findings):
        return [tables.audit_table(brief, "Audit", "", detail=False)]
    caption = f"{option('view', 'audit')} shows {len(report.findings) - len(brief)} more."
    return [
        tables.audit_table(brief, "Audit", caption, detail=False),
        tables.audit_table(report.findings, "Audit, every finding", "", detail=True),
    ]
