"""The tables of `progress` that `trend` does not have."""

import datetime
import math
from collections.abc import Iterable, Sequence

from rlgauge.analysis.progress.atari_scale import SMALL
from rlgauge.analysis.progress.outlook import FIT, MARGINAL_GAIN, STAGNATION_MONTHS, absurdity
from rlgauge.analysis.progress.study import Domain, Progress
from rlgauge.catalog.entry import Entry
from rlgauge.model.text import format_count, listing
from rlgauge.views.document import Cell, Table, count_cell, number_cell, p_cell
from rlgauge.views.trend.words import (
    factor_text,
    month_name,
    months_cell,
    name_cell,
    span_text,
    value_cell,
)

Row = list[Cell | str]
_MOST_OPEN_ROWS = 8


def factor_cell(factor: float | None) -> Cell:
    """A ratio, to two figures."""
    return Cell("" if factor is None else f"{factor_text(factor)}×", factor)


def percent_cell(share: float, sign: str = "") -> Cell:
    """A share; a CSV file gets it in percent too."""
    return Cell(f"{share:{sign}z.0%}" if math.isfinite(share) else "", 100 * share)


def entry_cell(entry: Entry) -> Cell:
    """A result's name, linked to its source."""
    return Cell(entry.name, url=entry.url)


def glance_table(study: Progress) -> Table:
    """One row for each benchmark."""
    rows: list[Row] = []
    for domain in study.domains.values():
        then, now, change = domain.then_pace, domain.now_pace, domain.change
        printed = domain.paper_pace_months
        earlier = then.doubling_months if then else change and change.before_months
        rows.append(
            [
                domain.benchmark.title + " (score)" * (domain.benchmark.name == SMALL),
                months_cell(printed) if printed else "",
                months_cell(earlier) if earlier else "",
                months_cell(change.after_months) if change else "",
                p_cell(change.p_value if change else None),
                months_cell(now.doubling_months if now else math.nan),
                span_text(now.interval if now else None),
                p_cell(now.chance_p if now else None),
            ]
        )
    year = study.paper.until.year
    columns = ["Benchmark", "Paper", f"To {year}", "Since", "Change p", "All years"]
    caption = (
        "Months for the frames needed to halve (on Atari 100k, for the score to double), from the"
        f" mean {FIT} slope over each benchmark's task and score pairs. The interval and chance p"
        " are for all years."
    )
    return Table(
        "Doubling times by benchmark", [*columns, "95% interval", "Chance p"], rows, caption
    )


def hindsight_table(domains: Iterable[Domain], title: str, *, detail: bool = False) -> Table:
    """The 2020 extrapolation against what happened."""
    rows: list[Row] = [
        [
            item.now.history.label,
            value_cell(item.now.history, item.standing),
            month_name(item.date),
            value_cell(item.now.history, item.best),
            name_cell(item.best),
            count_cell(item.forecast[0]),
            " to ".join(map(format_count, item.forecast[1:])),
            factor_cell(item.gain),
            factor_cell(item.promised_gain),
            p_cell(item.change.p_value if item.change else None),
            listing((point.name for point in item.unresolved), most=2),
        ]
        for domain in domains
        for item in domain.hindsights
    ]
    columns = [
        *(
            "Pair",
            "Frames in 2020",
            "Last result",
            "Frames then",
            "Record",
            "2020 line",
            "95% band",
        ),
        *("Gain", "At the paper's pace", "Change p", "May hide a record"),
    ]
    caption = (
        "Each pair is judged at its last result with a reading. The 2020 line is refitted from the"
        " record; the paper's pace is its printed doubling time, run on from the record of 2020."
    )
    return Table(title, columns, rows, caption, detail)


def _date_text(date: datetime.date | None) -> str:
    return f"{date:%Y-%m}" if date else "never"


def absurdity_table(domain: Domain) -> Table:
    """Section 4.5: when each line reaches a single frame."""
    earlier = {trend.history.key: trend for trend in domain.then}
    rows: list[Row] = []
    for now in (trend for trend in domain.now if trend.lines):
        row: Row = [now.history.label]
        for trend in filter(None, (earlier.get(now.history.key), now)):
            found = absurdity(trend.lines[FIT]) if trend.lines else None
            ends = dict.fromkeys(map(_date_text, (found.earliest, found.latest))) if found else ()
            row += [_date_text(found.date) if found else "", " to ".join(ends)]
        rows.append(row)
    columns = ["Pair", *["By the 2020 line", "Its 95% interval"] * bool(earlier)]
    return Table(
        f"When one frame would do: {domain.benchmark.title}",
        [*columns, "By the line of all years", "95% interval"],
        rows,
        "Nothing is learnt from one frame, so each line must break down well before its date.",
        detail=len(rows) > _MOST_OPEN_ROWS,
    )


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
    return Table("Headline scores on Atari", columns, rows, detail=True)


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
            entry.citation,
            entry.run_by,
            ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in entry.protocol.stated().items()),
            "; ".join(f"{r.label} ({r.how})" for r in entry.readings if r.primary),
            ", ".join(entry.unverified).replace("_", " "),
            f"Excluded: {entry.excluded}" if entry.excluded else entry.missing or "",
        ]
        for entry in sorted(entries, key=lambda entry: entry.date)
    ]
    columns = ["Result", "Date", "Publication", "Run by", "Protocol", "Read from", "Unverified"]
    return Table(f"Sources: {title}", [*columns, "Missing or excluded"], rows, detail=True)
