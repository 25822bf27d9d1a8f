"""The tables of `progress` that `trend` does not have."""

import math
from collections.abc import Sequence

from rlgauge.analysis.progress.hindsight import MARGINAL_GAIN, STAGNATION_MONTHS
from rlgauge.analysis.progress.scale import SMALL
from rlgauge.analysis.progress.study import Domain, Progress
from rlgauge.analysis.trend.pace import Pace
from rlgauge.catalog.entry import Entry
from rlgauge.model.text import format_count, listing
from rlgauge.views.document import Cell, Table, count_cell, number_cell, p_cell
from rlgauge.views.progress.answer import joined
from rlgauge.views.trend.sentences import result_text
from rlgauge.views.trend.tables import Row, verdict_text
from rlgauge.views.trend.words import (
    factor_text,
    month_name,
    months_text,
    name_cell,
    span_cell,
    span_text,
    value_cell,
)

_MOST_OPEN_ROWS = 8


def factor_cell(factor: float | None) -> Cell:
    """A ratio, to two figures."""
    return Cell("" if factor is None else f"{factor_text(factor)}×", factor)


def percent_cell(share: float, sign: str = "") -> Cell:
    """A share; a CSV file gets it in percent too."""
    return Cell(f"{share:{sign}z.0%}" if math.isfinite(share) else "", 100 * share)


def entry_cell(entry: Entry) -> Cell:
    """A result's name, linked to its source."""
    whole = " (modified environment)" * entry.is_modified(None)
    some = f" (modified {joined(entry.modified)})" * bool(entry.modified)
    return Cell(entry.name + (whole or some), url=entry.url)


def _pace_cell(pace: Pace | None) -> Cell:
    """`31.3 (22.4 to 53.6)`."""
    if pace is None or pace.interval is None:
        return Cell("" if pace is None else "too few papers")
    months = pace.doubling_months
    text = f"{months_text(months)} ({span_text(pace.interval)})"
    return Cell(text, months, interval=span_cell(pace.interval).interval)


def glance_table(study: Progress) -> Table:
    """One row for each main benchmark."""
    rows: list[Row] = [
        [
            domain.benchmark.title,
            verdict_text(domain.pace),
            _pace_cell(domain.pace),
            *map(_pace_cell, domain.pace.periods or (None, None)),
            p_cell(domain.pace.change_p),
            number_cell(len(domain.pace.dates)),
        ]
        for domain in study.domains.values()
    ]
    year = study.paper.until.year
    columns = ["Benchmark", "Verdict", "All years", f"To {year}", "Since", "Change p", "Papers"]
    scored = joined(d.benchmark.title for d in study.domains.values() if d.is_score)
    caption = (
        f"Months for the frames that a typical paper needs to halve (on {scored}, for its score to"
        " double), by ranks, with 95% intervals. Change p tests for another pace after"
        f" {month_name(study.paper.until)}."
    )
    return Table("Doubling times by benchmark", columns, rows, caption)


def checks_table(study: Progress) -> Table:
    """The pace over all years, on other selections of the results."""
    rows: list[Row] = [
        [d.benchmark.title, *map(_pace_cell, (d.higher_pace, d.comparable_pace, d.authors_pace))]
        for d in study.domains.values()
    ]
    columns = ["Benchmark", "At the higher levels", "Reference protocol only", "Without re-runs"]
    caption = "The same doubling times over all years, at other scores or on fewer results."
    return Table("Checks of the pace", columns, rows, caption)


def newer_table(study: Progress) -> Table:
    """One row for each of the other benchmarks."""
    rows: list[Row] = [
        [
            item.benchmark.title,
            verdict_text(item.pace),
            _pace_cell(item.pace),
            number_cell(len(item.pace.dates)),
            number_cell(len(item.entries)),
            str(min(entry.date for entry in item.entries)),
        ]
        for item in study.newer
    ]
    columns = ["Benchmark", "Verdict", "Months to halve", "Papers", "Results", "First result"]
    caption = "By ranks, over every task and standard level, with 95% intervals."
    return Table("The pace on newer benchmarks", columns, rows, caption)


def hindsight_table(domain: Domain) -> Table:
    """The 2020 extrapolation against what happened."""
    rows: list[Row] = [
        [
            item.now.history.label,
            value_cell(item.now.history, item.best),
            name_cell(item.best),
            str(item.best.date),
            result_text(item.now.history, item.standing),
            factor_cell(item.gain),
            factor_cell(item.promised_gain),
            count_cell(item.forecast[0]),
            " to ".join(map(format_count, item.forecast[1:])),
            listing((point.name for point in item.unresolved), most=2),
        ]
        for item in domain.hindsights
    ]
    columns = ["Pair", "Record", "Held by", "Since", "Record in 2020", "Gain"]
    columns += ["At the study's pace", "2020 line", "95% band", "May hide a record"]
    caption = (
        "Each pair is judged at its last result with a reading. The 2020 line is refitted from the"
        " record; the study's pace is its printed doubling time, run on from the record of 2020."
    )
    title = f"The 2020 extrapolation against what happened: {domain.benchmark.title}"
    return Table(title, columns, rows, caption, detail=True)


def stagnation_table(domain: Domain) -> Table:
    """Section 4.4."""
    rows: list[Row] = [
        [
            spell.history.label,
            name_cell(spell.start),
            month_name(spell.start.date),
            name_cell(spell.ended_by) if spell.ended_by else "(still lasts)",
            number_cell(round(spell.months)),
            number_cell(spell.publications),
        ]
        for spell in domain.spells
    ]
    return Table(
        f"Stagnation: {domain.benchmark.title}",
        ["Pair", "After", "From", "Ended by", "Months", "Results in that time"],
        rows,
        f"Spells of {STAGNATION_MONTHS} months or more in which the record improved by less than a"
        f" factor of {MARGINAL_GAIN}. A spell with few results may be a gap in the record.",
        detail=len(rows) > _MOST_OPEN_ROWS,
    )


def shares_table(domain: Domain) -> Table:
    """Section 5."""
    rows: list[Row] = [[s.kind, percent_cell(s.share), listing(s.names)] for s in domain.shares]
    return Table(
        f"Kinds of advance: {domain.benchmark.title}",
        ["Kind", "Share of the gain", "Records, largest gain first"],
        rows,
        "Each record's gain, in doublings, is split equally among its kinds. Kinds are"
        " model-labelled, and say what a paper proposed, not what caused its gain.",
    )


def efforts_table(domain: Domain) -> Table:
    """Section 5.5."""
    rows: list[Row] = [
        [
            entry_cell(effort.entry),
            number_cell(effort.updates_per_step),
            "no" if "updates_per_step" in effort.entry.unverified else "yes",
            count_cell(effort.entry.parameters),
            number_cell(effort.efficiency, 3),
            number_cell(effort.levels),
        ]
        for effort in domain.efforts
    ]
    columns = [
        "Result",
        "Updates per step",
        "Verified",
        "Parameters",
        "Efficiency",
        "Levels reached",
    ]
    return Table(f"Updates per step: {domain.benchmark.title}", columns, rows, detail=True)


def speed_table(study: Progress) -> Table:
    """Table 1."""
    runs = [run for run in study.now_scale.runs if run.hours]
    rows: list[Row] = [
        [
            entry_cell(run.entry),
            month_name(run.entry.date),
            count_cell(run.frames),
            number_cell(run.game_years, 3),
            number_cell(run.hours),
            number_cell(run.frames_per_second, 3),
            number_cell(run.frames_per_second / runs[0].frames_per_second, 3),
            number_cell(study.paper.speed_factors.get(run.entry.name)),
        ]
        for run in runs
    ]
    columns = ["Result", "Date", "Frames", "Game years", "Hours of training", "Frames per second"]
    caption = "Table 1 of the paper. Game time is at 60 frames a second."
    return Table("Speed of training", [*columns, "Speed factor", "Paper"], rows, caption)


def headlines_table(study: Progress) -> Table:
    """The points of figure 1."""
    rows: list[Row] = [
        [
            entry_cell(run.entry),
            str(run.entry.date),
            count_cell(run.frames),
            number_cell(run.game_days, 3),
            number_cell(run.score),
            "yes" if run.verified else "no",
        ]
        for run in study.now_scale.runs
    ]
    columns = ["Result", "Date", "Frames", "Game days", "Median (%)", "Score verified"]
    return Table("Headline scores", columns, rows, detail=True)


def pareto_table(study: Progress) -> Table:
    """The points of figure 2b."""
    rows: list[Row] = [
        [
            str(year),
            entry_cell(run.entry),
            count_cell(run.frames),
            number_cell(run.score),
            "26 games" if run.entry.benchmark == SMALL else "full suite",
            "curve" if run.from_curve else "headline",
        ]
        for year, front in study.fronts.items()
        for run in front
    ]
    columns = ["Year", "Result", "Frames", "Median (%)", "Games", "From"]
    return Table("Points of the Pareto front", columns, rows, detail=True)


def gaps_table(study: Progress) -> Table:
    """Section 6.1."""
    rows: list[Row] = [
        [
            entry_cell(g.entry),
            number_cell(g.headline),
            number_cell(g.peak),
            percent_cell(g.shortfall),
        ]
        for g in study.gaps
    ]
    return Table(
        "Headline against the curve's peak",
        ["Result", "Headline (%)", "Peak (%)", "Shortfall"],
        rows,
        "An older headline takes each game's best snapshot, so the median curve never gets there."
        " This is why a level is the peak of a curve.",
    )


def sources_table(title: str, entries: Sequence[Entry]) -> Table:
    """Where each result comes from, and what is unverified or missing."""
    rows: list[Row] = [
        [
            entry_cell(entry),
            str(entry.date),
            entry.date_evidence or "",
            ", ".join(entry.aliases),
            entry.citation,
            entry.run_by,
            ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in entry.protocol.stated().items()),
            "; ".join(f"{r.label} ({r.how})" for r in entry.readings if r.primary),
            ", ".join(entry.unverified).replace("_", " "),
            f"Excluded: {entry.excluded}" if entry.excluded else entry.missing or "",
        ]
        for entry in sorted(entries, key=lambda entry: entry.date)
    ]
    columns = [
        "Result",
        "Date",
        "Date known from",
        "Also called",
        "Publication",
        "Run by",
        "Protocol",
    ]
    columns += ["Read from", "Unverified", "Missing or excluded"]
    return Table(f"Sources: {title}", columns, rows, detail=True)
